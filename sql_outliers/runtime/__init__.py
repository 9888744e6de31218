"""The state of the process: threads, Ctrl-C and file-backed arrays."""
