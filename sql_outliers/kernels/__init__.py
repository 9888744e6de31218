"""Searches on NumPy arrays. Nothing here knows SQL or an engine."""
