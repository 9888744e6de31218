"""Adapters that register the functions with a database and move data to the kernels."""
