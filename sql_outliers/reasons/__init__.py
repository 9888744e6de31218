"""Turns findings into sentences."""
