"""Statistics of groups of values."""
