"""The CAIDE score."""
