"""Draft a study file from a download: the adapter that reads it, and a mapping from its headers and values."""
