"""The built-in analyses. Each keeps its settings, its rows and its section together."""
