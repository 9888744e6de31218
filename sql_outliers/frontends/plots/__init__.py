"""Pictures of results, with Altair."""
