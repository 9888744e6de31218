"""Check files and assertions."""
