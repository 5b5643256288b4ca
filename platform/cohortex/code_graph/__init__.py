"""Find the code and data files that some functions and classes can run, by reading their source."""
