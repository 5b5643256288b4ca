"""NACC."""
