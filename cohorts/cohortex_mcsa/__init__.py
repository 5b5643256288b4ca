"""The Mayo Clinic Study of Aging."""
