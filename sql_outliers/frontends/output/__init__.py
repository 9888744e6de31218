"""A result as text, HTML or a file."""
