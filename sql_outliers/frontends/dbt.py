"""The dbt-duckdb plugin. In profiles.yml: `plugins: [{module: sql_outliers.frontends.dbt}]`."""

from dbt.adapters.duckdb.plugins import BasePlugin
from duckdb import DuckDBPyConnection

from ..engines.duckdb.registration import register


class Plugin(BasePlugin):  # type: ignore[misc]
    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        register(conn)
