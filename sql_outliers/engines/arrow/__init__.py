"""Between the Arrow tables that engines send and the core's arrays."""
