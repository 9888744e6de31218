"""Registers the functions with a DuckDB database."""

import threading
from functools import cache
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from ...errors import OutlierError
from ...planner.quoting import identifier
from ...planner.render import DEFAULT_NAMESPACE, render
from . import udfs

_registering = threading.Lock()

# name, function, parameters, result, type. Kernels claim side effects, or a filter could run them twice.
_UDFS: tuple[tuple[str, Any, Any, str, Any], ...] = (
    ("_sql_outliers_plan", udfs.plan_call, ["VARCHAR"] * 3, "VARCHAR", "native"),
    ("_sql_outliers_kernel", udfs.call_kernel, None, udfs.FINDINGS_TYPE, "arrow"),
    ("_sql_outliers_table", udfs.call_table_kernel, None, udfs.TABLE_FINDINGS_TYPE, "arrow"),
    ("_sql_outliers_compute", udfs.call_compute, None, "DOUBLE[]", "arrow"),
    ("_sql_outliers_reasons", udfs.call_reasons, None, "VARCHAR", "arrow"),
)


class NamespaceTaken(OutlierError):
    pass


def connect(database: Any = ":memory:", **settings: Any) -> DuckDBPyConnection:
    """`duckdb.connect`, with the functions registered."""
    return register(duckdb.connect(database, **settings))


def register(con: DuckDBPyConnection, namespace: str = DEFAULT_NAMESPACE) -> DuckDBPyConnection:
    # A cursor has its own transaction, so the user's transaction and unfetched result are left alone.
    with _registering, con.cursor() as cursor:
        if _succeeds(cursor, f"SELECT {identifier(namespace)}._sql_outliers_ready()"):
            return con
        _refuse_collision(cursor, namespace)
        for name, function, parameters, result, kind in _UDFS:
            if not _has_function(cursor, name):
                special: Any = "special"
                options = {
                    "type": kind,
                    "null_handling": special,
                    "side_effects": function in (udfs.call_kernel, udfs.call_table_kernel),
                }
                cursor.create_function(name, function, parameters, duckdb.sqltype(result), **options)
        cursor.execute(_macros(namespace))
    return con


@cache
def _macros(namespace: str) -> str:
    return render("dialects/duckdb/macros.sql", namespace=namespace, error_mark=udfs.ERROR_MARK)


def _succeeds(cursor: DuckDBPyConnection, query: str) -> bool:
    try:
        cursor.execute(query)
    except (duckdb.CatalogException, duckdb.BinderException):
        return False
    return True


def _has_function(cursor: DuckDBPyConnection, name: str) -> bool:
    try:
        cursor.execute(f"SELECT {name}() WHERE false")
    except duckdb.CatalogException:
        return False
    except duckdb.BinderException:  # It exists, and wants arguments.
        pass
    return True


def _refuse_collision(cursor: DuckDBPyConnection, namespace: str) -> None:
    names = cursor.execute("SELECT database_name, schema_name FROM duckdb_schemas()").fetchall()
    if any(name.lower() == namespace.lower() for pair in names for name in pair):
        raise NamespaceTaken(
            f"You have a database or schema called {namespace!r}, which is where the functions would go. "
            "Choose another name for them: register(con, namespace='odd')."
        )
