"""The files that a call names without a connection: finds, converts and loads them."""
