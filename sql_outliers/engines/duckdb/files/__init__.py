"""Reads files as people save them, with DuckDB's readers."""
