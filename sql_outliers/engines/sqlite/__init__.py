"""The SQLite engine, for the drivers sqlite3 and APSW."""
