"""Judge a score in a sample of people. Results hold figures and binned counts, never a person."""
