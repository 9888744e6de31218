"""Runs a call from Python on a DuckDB connection."""

import re
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from ...errors import OutlierError
from ...planner.call import Call
from ...planner.quoting import identifier, literal, relation
from ...planner.render import DEFAULT_NAMESPACE, plan
from ...runtime.interrupts import expect_call
from ..engine import Answer
from .planning import forget_spools
from .registration import NamespaceTaken, database_of, register
from .sizing import size_up

__all__ = ["append_rows", "create_view", "open_file", "register", "run_call", "run_sql", "table_names"]

_SPARE_NAMESPACE = "_sql_outliers"
_TALLY = ["_outlier_judged", "_outlier_unjudged", "_outlier_profile"]

_homes: "weakref.WeakKeyDictionary[Any, tuple[str, str]]" = weakref.WeakKeyDictionary()


def run_call(con: Any, call: Call, variables: Mapping[str, Any]) -> Answer:
    namespace, database = _namespace(con)
    expect_call()
    with clear_errors():
        # This also ends any result that is only partly fetched, with which DuckDB 2 would refuse con.sql.
        [(connection, transaction)] = con.execute("SELECT current_connection_id(), current_transaction_id()").fetchall()
        in_transaction = con.execute("SELECT current_transaction_id()").fetchall() == [(transaction,)]
        sizing = size_up(con, call, database, variables)
        query = plan(call, namespace=namespace, with_tally=call.judges_rows, sizing=sizing)
        # A CALL is bound once and not twice, but its rows are copied, and a misspelt name aborts its transaction.
        if not (call.options.get("all_rows") or in_transaction):
            query = f"CALL query({literal(query)})"
        try:
            # DuckDB looks for data frames among the variables of the code that calls it, so that code gets these.
            table = eval("_con.sql(_query).to_arrow_table()", {**variables, "_con": con, "_query": query})
        finally:
            forget_spools(database, connection)
    if not call.judges_rows:
        return Answer(table)
    if call.options["all_rows"]:
        unjudged = table["is_outlier"].null_count
        return Answer(table, len(table) - unjudged, unjudged)
    tally = _TALLY if call.method.table_kernel else _TALLY[:2]
    return Answer(table.slice(0, len(table) - 1).drop_columns(tally), *(table[name][-1].as_py() for name in tally))


def run_sql(con: Any, statements: str) -> Answer:
    _namespace(con)
    with clear_errors(keep_line=True):
        rows = con.sql(statements)
        return Answer(pa.table({"result": pa.nulls(0)}) if rows is None else rows.to_arrow_table())


def create_view(con: Any, name: str, call: Call) -> None:
    plan(call)  # Its errors should not wait for the first read.
    defaults = {option.name: option.default for option in call.method.parameters}
    given = [f"{identifier(key)} := {literal(value)}" for key, value in call.arguments if value != defaults[key]]
    query = f"FROM {identifier(_namespace(con)[0])}.{call.name}({', '.join(given)})"
    with clear_errors():
        con.execute(f"CREATE OR REPLACE TEMP VIEW {identifier(name)} AS\n{query}")


def append_rows(con: Any, name: str, rows: pa.Table) -> None:
    table, variables = relation(name), {"_con": con, "_outlier_rows": rows}
    with clear_errors():
        for statement in (
            f"CREATE TABLE IF NOT EXISTS {table} AS FROM _outlier_rows LIMIT 0",
            f"INSERT INTO {table} BY NAME FROM _outlier_rows",
        ):
            eval("_con.execute(_query).fetchall()", {**variables, "_query": statement})


def open_file(path: Path, read_only: bool) -> duckdb.DuckDBPyConnection:
    with clear_errors():
        return duckdb.connect(path, read_only=read_only)


def table_names(con: Any) -> list[str]:
    listing = "SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = current_database()"
    paths = (path[1:] if path[0] == "main" else path for path in con.execute(listing).fetchall())
    return [".".join(part if part.isidentifier() else identifier(part) for part in path) for path in paths]


def _namespace(con: Any) -> tuple[str, str]:
    """Where the functions are, and the database's number."""
    if con not in _homes:
        try:
            _homes[con] = DEFAULT_NAMESPACE, database_of(con, DEFAULT_NAMESPACE)
        except NamespaceTaken:
            _homes[con] = _SPARE_NAMESPACE, database_of(con, _SPARE_NAMESPACE)
    return _homes[con]


@contextmanager
def clear_errors(keep_line: bool = False) -> Iterator[None]:
    """Raise DuckDB's message without its error class, or its quotation of SQL that the user never wrote."""
    try:
        yield
    except (duckdb.InterruptException, duckdb.InternalError):
        raise
    except RuntimeError as error:  # How DuckDB reports Ctrl-C.
        raise KeyboardInterrupt if str(error) == "Query interrupted" else error from None
    except duckdb.Error as error:
        if "the UDF: KeyboardInterrupt" in str(error):
            raise KeyboardInterrupt from None
        message = re.sub(r"\A[\w ]+ Error: " + r"|\s*\nLINE \d+:.*" * (not keep_line), "", str(error), flags=re.DOTALL)
        if ours := re.search(r"OutlierError: (.*)", message):  # raised inside a function
            message = ours[1]
        if re.search(r"_sql_outliers_\w+ does not exist", message):
            message = (
                "This transaction began before the functions were registered. Commit it, or call register(con) first."
            )
        raise OutlierError(message) from None
