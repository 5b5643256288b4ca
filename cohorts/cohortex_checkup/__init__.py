"""Check-up records."""
