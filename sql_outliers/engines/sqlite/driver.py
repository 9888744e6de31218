"""The differences between the drivers sqlite3 and APSW."""

import re
import sqlite3
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ...errors import OutlierError
from .interrupts import interruptible

INTERRUPTED = "Stopped by Ctrl-C."

# The dialect's `fail` gets its message quoted, as a bad JSON path.
_OUR_MESSAGE = re.compile(r"'sql_outliers: (.*)'\Z", re.DOTALL)
_TOO_WIDE = re.compile("Expression tree is too large|too many columns in result set")


def is_apsw(con: Any) -> bool:
    return not isinstance(con, sqlite3.Connection)


def connect(uri: str) -> Any:
    """With APSW if it is installed, since it reads faster and has virtual tables."""
    with _clear_errors():
        if not find_spec("apsw"):
            return sqlite3.connect(uri, uri=True)
        apsw = import_module("apsw")
        con = apsw.Connection(uri, flags=apsw.SQLITE_OPEN_URI | apsw.SQLITE_OPEN_READWRITE)
        con.set_busy_timeout(5000)  # as sqlite3 has it
        return con


def fetch(con: Any, query: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    """For a statement that is quick."""
    return _execute(con, query, parameters)[1]


def fetch_named(con: Any, query: str) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The columns' names and the rows of a query that Ctrl-C can stop."""
    with interruptible(con):
        return _execute(con, query, ())


def _execute(con: Any, query: str, parameters: Sequence[Any]) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The rows are plain tuples, whatever the user has set up on the connection."""
    with _clear_errors(), closing(con.cursor()) as cursor:
        if is_apsw(con):
            description = _catch_description(cursor, then_run=True)
            if con.row_trace:
                cursor.row_trace = lambda _, row: row
            rows = cursor.execute(query, parameters).fetchall()
        else:
            cursor.row_factory, text_factory, con.text_factory = None, con.text_factory, str
            try:
                rows = cursor.execute(query, parameters).fetchall()
            finally:
                con.text_factory = text_factory
            description = cursor.description or []
    return [column[0] for column in description], rows


def describe(con: Any, query: str) -> list[tuple[str, str | None]]:
    """The names and declared types of an APSW query's columns, without running it."""
    with _clear_errors(), closing(con.cursor()) as cursor:
        description = _catch_description(cursor, then_run=False)
        try:
            cursor.execute(query)
        except sys.modules["apsw"].ExecTraceAbort:
            return description
    raise AssertionError("The tracer stops every query.")


def add_function(con: Any, name: str, function: Callable[..., Any], deterministic: bool = False) -> None:
    if is_apsw(con):
        con.create_scalar_function(name, function, deterministic=deterministic)
    else:
        con.create_function(name, -1, function, deterministic=deterministic)


def add_aggregate(con: Any, name: str, make: Callable[[], object]) -> None:
    if is_apsw(con):
        con.create_aggregate_function(name, make)
    else:
        con.create_aggregate(name, -1, make)


def _catch_description(cursor: Any, then_run: bool) -> list[tuple[str, str | None]]:
    """APSW describes a query only while it runs, so one without rows must be caught as it starts."""
    description: list[tuple[str, str | None]] = []

    def trace(*_: object) -> bool:
        description[:] = cursor.get_description()
        return then_run

    cursor.exec_trace = trace
    return description


@contextmanager
def _clear_errors() -> Iterator[None]:
    apsw_error: type[Exception] = getattr(sys.modules.get("apsw"), "Error", sqlite3.Error)
    try:
        yield
    except (sqlite3.Error, apsw_error) as error:
        ours = _OUR_MESSAGE.search(str(error))
        if ours and ours[1] == INTERRUPTED:
            raise KeyboardInterrupt from None
        remedy = ". Use a view of fewer columns, or DuckDB." if _TOO_WIDE.search(str(error)) else ""
        raise OutlierError(ours[1].replace("''", "'") if ours else f"SQLite: {error}{remedy}") from None
