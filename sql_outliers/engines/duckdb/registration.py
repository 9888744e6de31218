"""Registers the functions with a DuckDB database."""

import secrets
import threading
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from ...errors import OutlierError
from ...planner.dialect import macros
from ...planner.quoting import identifier
from ...planner.render import DEFAULT_NAMESPACE, render
from ...runtime.interrupts import heartbeat
from . import planning, udfs

_registering = threading.Lock()

# name, function, parameters, result, type. Kernels claim side effects, or a filter could run them twice.
_UDFS: tuple[tuple[str, Any, Any, str, Any], ...] = (
    ("_sql_outliers_plan", planning.plan_call, ["VARCHAR", "UBIGINT", *["VARCHAR"] * 4], "VARCHAR", "native"),
    ("_sql_outliers_heartbeat", heartbeat, [], "DOUBLE", "native"),
    ("_sql_outliers_kernel", udfs.call_kernel, None, udfs.FINDINGS_TYPE, "arrow"),
    ("_sql_outliers_ranking_kernel", udfs.call_ranking_kernel, None, udfs.RANKED_FINDINGS_TYPE, "arrow"),
    ("_sql_outliers_table", udfs.call_table_kernel, None, udfs.TABLE_FINDINGS_TYPE, "arrow"),
    ("_sql_outliers_compute", udfs.call_compute, None, "DOUBLE[]", "arrow"),
    ("_sql_outliers_reasons", udfs.call_reasons, None, "VARCHAR", "arrow"),
    ("_sql_outliers_spool", udfs.call_spool, None, "BOOLEAN", "arrow"),
    ("_sql_outliers_spooled_kernel", udfs.call_spooled_kernel, None, udfs.FINDINGS_TYPE, "arrow"),
    ("_sql_outliers_spooled_table", udfs.call_spooled_table, None, udfs.TABLE_FINDINGS_TYPE, "arrow"),
    ("_sql_outliers_spooled_compute", udfs.call_spooled_compute, None, udfs.COMPUTED_TYPE, "arrow"),
)
_PURE = (planning.plan_call, udfs.call_compute, udfs.call_reasons)


class NamespaceTaken(OutlierError):
    pass


def connect(database: Any = ":memory:", **settings: Any) -> DuckDBPyConnection:
    """`duckdb.connect`, with the functions registered."""
    return register(duckdb.connect(database, **settings))


def register(con: DuckDBPyConnection, namespace: str = DEFAULT_NAMESPACE) -> DuckDBPyConnection:
    database_of(con, namespace)
    return con


def database_of(con: DuckDBPyConnection, namespace: str) -> str:
    """A number that stands for the database, which is registered if need be."""
    # A cursor has its own transaction, so the user's transaction and unfetched result are left alone.
    with _registering, con.cursor() as cursor:
        try:
            [(database,)] = cursor.execute(f"SELECT {identifier(namespace)}._sql_outliers_ready()").fetchall()
        except (duckdb.CatalogException, duckdb.BinderException):
            database = _install(cursor, namespace)
        planning.keep_spare(con, database)
    return str(database)


def _install(cursor: DuckDBPyConnection, namespace: str) -> str:
    _refuse_collision(cursor, namespace)
    special: Any = "special"
    is_first = not _has_function(cursor, _UDFS[-1][0])
    for name, function, parameters, result, kind in _UDFS if is_first else ():
        options = {"type": kind, "null_handling": special, "side_effects": function not in _PURE}
        cursor.create_function(name, function, parameters, duckdb.sqltype(result), **options)
    database = str(secrets.randbits(62))
    values = {"error_mark": planning.ERROR_MARK, "database": database}
    cursor.execute(render("dialects/duckdb/macros.sql", macros("duckdb", namespace), **values))
    return database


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
