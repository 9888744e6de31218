"""Finds out what a source's name stands for. Every plan is right for any source, so this decides only speed."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import duckdb

from ...planner.layout import Table
from ...planner.quoting import relation

FRAME_KEY = "row_number() OVER ()"

_LIKELY_LIST = 1_024  # items, where the type does not say
_STEADY_FRAMES = ("DataFrame", "Table", "RecordBatch")  # A stream or a query may give other rows on a second read.


class Source(NamedTuple):
    table: Table
    rows: int | None = None  # known only for one that has a key
    widths: Mapping[str, int] = {}  # how many values each column holds, by its name in lower case


def find_source(con: Any, name: str, frames: Mapping[str, Any]) -> Source:
    """A stored table, a Parquet file and a data frame have keys. Anything else is read once."""
    table = relation(name)
    with suppress(duckdb.Error):  # `con.sql` only binds, so a failure aborts no transaction.
        columns = bind(con, f"FROM {table}", frames)
        widths: dict[str, Any] = {
            column.lower(): dict(kind.children).get("size", _LIKELY_LIST) if kind.id in ("list", "array") else 1
            for column, kind in zip(columns.columns, columns.types, strict=True)
        }
        if name in frames:
            if type(frames[name]).__name__ in _STEADY_FRAMES:
                return Source(Table(table, FRAME_KEY), len(frames[name]), widths)
            return Source(Table(table))
        key = "file_row_number" if name.lower().endswith(".parquet") and not set(name) & set("*?[") else "rowid"
        if key not in widths:
            [(rows,)] = con.sql(f"SELECT count(*) FROM {table} WHERE typeof({key}) = 'BIGINT'").fetchall()
            return Source(Table(table, key), rows, widths)
    return Source(Table(table))


def bind(con: Any, query: str, frames: Mapping[str, Any]) -> duckdb.DuckDBPyRelation:
    """DuckDB looks for data frames among the variables of the code that calls it, so that code gets these alone."""
    found: duckdb.DuckDBPyRelation = eval("_con.sql(_query)", {**frames, "_con": con, "_query": query})
    return found
