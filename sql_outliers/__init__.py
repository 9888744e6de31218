from .engines.duckdb import connect, register
