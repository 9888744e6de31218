"""Searches for how the columns of a table hang together, which several checks share."""
