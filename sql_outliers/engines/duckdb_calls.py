"""Runs a call from Python on a DuckDB connection."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from ..errors import OutlierError
from ..planner.call import Call
from ..planner.quoting import relation
from ..planner.render import DEFAULT_NAMESPACE, plan
from .duckdb import NamespaceTaken, register

_SPARE_NAMESPACE = "_sql_outliers"
_TALLY = ["_outlier_judged", "_outlier_unjudged"]
_BAD_INPUT = (duckdb.ProgrammingError, duckdb.DataError, duckdb.IOException)


def run_call(con: Any, call: Call, variables: Mapping[str, Any]) -> tuple[pa.Table, int | None, int | None]:
    """The result, and how many rows were and were not judged."""
    try:
        register(con, namespace := DEFAULT_NAMESPACE)
    except NamespaceTaken:
        register(con, namespace := _SPARE_NAMESPACE)
    query = plan(call, namespace=namespace, with_tally=call.method.judges_rows)
    try:
        con.execute("SELECT 1").fetchall()  # DuckDB 2 refuses con.sql while a result is only partly fetched.
        # DuckDB looks for data frames among the variables of the code that calls it, so that code gets these.
        table = eval("_con.sql(_query).to_arrow_table()", {**variables, "_con": con, "_query": query})
    except _BAD_INPUT as error:
        raise OutlierError(_without_noise(str(error))) from None
    if not call.method.judges_rows:
        return table, None, None
    judged, unjudged = (table[name][-1].as_py() for name in _TALLY)
    return table.slice(0, len(table) - 1).drop_columns(_TALLY), judged, unjudged


def open_database(path: Path | None, read_only: bool) -> duckdb.DuckDBPyConnection:
    """A database that exists, or an empty one in memory."""
    if path and not path.is_file():
        raise OutlierError(f"There is no database {path}.")
    try:
        return duckdb.connect(path, read_only=read_only) if path else duckdb.connect()
    except duckdb.Error as error:
        raise OutlierError(_without_noise(str(error))) from None


def append_rows(con: Any, name: str, rows: pa.Table) -> None:
    """Add the rows to a table, which is made if need be. They arrive all together or not at all."""
    table, variables = relation(name), {"_con": con, "_outlier_rows": rows}
    try:
        for statement in (
            f"CREATE TABLE IF NOT EXISTS {table} AS FROM _outlier_rows LIMIT 0",
            f"INSERT INTO {table} BY NAME FROM _outlier_rows",
        ):
            eval("_con.execute(_query).fetchall()", {**variables, "_query": statement})
    except duckdb.Error as error:
        raise OutlierError(_without_noise(str(error))) from None


def _without_noise(message: str) -> str:
    """DuckDB's message, without its error class or its quotation of SQL that the user never wrote."""
    if re.search(r"_sql_outliers_\w+ does not exist", message):
        return "This transaction began before the functions were registered. Commit it, or call register(con) first."
    return re.sub(r"\A[\w ]+ Error: |\s*\nLINE \d+:.*", "", message, flags=re.DOTALL)
