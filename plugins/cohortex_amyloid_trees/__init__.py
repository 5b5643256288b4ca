"""Amyloid probability trees."""
