"""Turns a call into SQL text."""
