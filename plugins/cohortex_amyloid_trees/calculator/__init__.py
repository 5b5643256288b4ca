"""One person's probability: at the command line, and as a page."""
