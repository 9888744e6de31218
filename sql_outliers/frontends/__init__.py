"""What users call: the Python functions and the command line."""
