"""AIBL."""
