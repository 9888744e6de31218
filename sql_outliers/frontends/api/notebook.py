"""`%load_ext sql_outliers`: the functions in JupySQL's cells, and their results as our table."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from itertools import islice
from typing import Any

import duckdb

from ...engines.duckdb.registration import NamespaceTaken
from ...engines.engine import is_connection
from ..extras import need
from ..output.html import NOTEBOOK_ROWS, as_html
from .functions import register


def load_ipython_extension(shell: Any) -> None:
    need("sql", "notebook", "%load_ext sql_outliers")
    shell.extension_manager.load_extension("sql")
    from sql.connection import DBAPIConnection, SQLAlchemyConnection
    from sql.run.resultset import ResultSet

    # JupySQL has no hook between opening a connection and using it, which one cell may do.
    for kind in (DBAPIConnection, SQLAlchemyConnection):
        if not hasattr(kind.raw_execute, "__wrapped__"):
            kind.raw_execute = _registering(kind.raw_execute)
    shell.display_formatter.formatters["text/html"].for_type(ResultSet, _show)


def _registering(execute: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(execute)
    def registered_first(_jupysql: Any, _query: Any, *_arguments: Any, **_options: Any) -> Any:
        # DuckDB looks for data frames among these variables too, so they are named as no user's would be.
        _con = (
            _jupysql._connection if _jupysql.is_dbapi_connection else _jupysql._connection.connection.driver_connection
        )
        _con = getattr(_con, "_ConnectionWrapper__c", _con)  # duckdb-engine's
        if "outlier" in str(_query).lower() and is_connection(_con):
            _register_quietly(_con)
        return execute(_jupysql, _query, *_arguments, **_options)

    return registered_first


def _register_quietly(con: Any) -> None:
    try:
        register(con)
    except NamespaceTaken:  # The query is about the user's own schema.
        return
    if isinstance(con, duckdb.DuckDBPyConnection):  # JupySQL sets this only for DuckDB 1.
        with suppress(duckdb.InvalidInputException):  # The user has set lock_configuration.
            con.cursor().execute("SET GLOBAL python_scan_all_frames = true")


def _show(result: Any) -> str:
    names = list(result.keys)
    if not any(name.startswith("outlier_") for name in names):
        return str(result._repr_html_())
    rows = list(islice(result, NOTEBOOK_ROWS + 1))
    more = f"The first {NOTEBOOK_ROWS} rows are shown." * (len(rows) > NOTEBOOK_ROWS)
    return as_html(names, rows[:NOTEBOOK_ROWS], more)
