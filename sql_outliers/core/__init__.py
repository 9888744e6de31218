"""What every method shares: how it is declared, and the way from rows to findings."""
