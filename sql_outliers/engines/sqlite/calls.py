"""Runs a call from Python on a SQLite connection."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from ...errors import OutlierError
from ...planner.call import Call
from ...planner.quoting import identifier, relation
from ..engine import Answer
from .driver import connect, fetch, fetch_named
from .query import query_for
from .registration import register
from .schema import relations
from .values import as_table

__all__ = ["append_rows", "create_view", "open_file", "register", "run_call", "run_sql", "table_names"]

_JSON_COLUMNS = {"pairs": ("a", "b"), "cells": ("columns", "cell")}


def run_call(con: Any, call: Call, variables: Mapping[str, Any]) -> Answer:
    register(con)
    try:
        names, rows = fetch_named(con, query_for(con, call, with_tally=call.judges_rows))
    finally:
        with suppress(OutlierError):  # An interrupt lasts until the user's own cursors are closed.
            fetch(con, "SELECT _sql_outliers_forget()")
    tally = (None, None, None)
    if call.judges_rows:
        names, tally, verdict = names[:-3], rows.pop()[-3:], names.index("is_outlier")
        truth = {0: False, 1: True, None: None}
        rows = [(*row[:verdict], truth[row[verdict]], *row[verdict + 1 : -3]) for row in rows]
    if packed := _JSON_COLUMNS.get(call.name):
        rows = [
            tuple(json.loads(value) if name in packed else value for name, value in zip(names, row, strict=True))
            for row in rows
        ]
    return Answer(as_table(names, rows), *tally, rows)


def run_sql(con: Any, statements: str) -> Answer:
    names, rows = fetch_named(register(con), statements)
    return Answer(as_table(names or ["result"], rows), rows=rows)


def create_view(con: Any, name: str, call: Call) -> None:
    register(con)
    query = query_for(con, call)
    fetch(con, f"DROP VIEW IF EXISTS temp.{identifier(name)}")
    fetch(con, f"CREATE TEMP VIEW {identifier(name)} AS\n{query}")


def append_rows(con: Any, name: str, rows: pa.Table) -> None:
    table, columns = relation(name), ", ".join(map(identifier, rows.column_names))
    insert = f"INSERT INTO {table} ({columns}) VALUES ({', '.join('?' * rows.num_columns)})"
    # Releasing a savepoint commits only where the user has no transaction open.
    fetch(con, "SAVEPOINT sql_outliers")
    try:
        fetch(con, f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        for row in rows.to_pylist():
            fetch(con, insert, [str(value) for value in row.values()])
    except BaseException:
        fetch(con, "ROLLBACK TO sql_outliers")
        raise
    finally:
        fetch(con, "RELEASE sql_outliers")


def open_file(path: Path, read_only: bool) -> Any:
    return connect(f"{file_uri(path.absolute())}?mode={'ro' if read_only else 'rw'}")


def file_uri(path: PurePath) -> str:
    """SQLite refuses a URI with a host, so a Windows share's server goes in the path."""
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"


def table_names(con: Any) -> list[str]:
    names = (found.name for found in relations(con) if found.schema != "temp" and not found.name.startswith("sqlite_"))
    return [name if name.isidentifier() else identifier(name) for name in names]
