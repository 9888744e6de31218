"""Exact searches for a point's nearest neighbours."""
