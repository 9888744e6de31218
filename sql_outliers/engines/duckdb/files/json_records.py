"""Has DuckDB read JSON records, with a column for each key."""

import re
from pathlib import Path
from typing import Any

import duckdb

from ....errors import OutlierError
from ....planner.quoting import file_literal, identifier
from .text import START_BYTES, first_bytes, utf8_copy

_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_MOST_KEYS = 2000  # An object with more is a look-up table, not a record.
_USUAL_OBJECT_BYTES = 2**24
_MOST_OBJECT_BYTES = 2**31


def is_json(path: Path) -> bool:
    is_named_so = not _SUFFIXES.isdisjoint(suffix.lower() for suffix in path.suffixes)
    return is_named_so or bool(re.match(rb"(\xef\xbb\xbf)?\s*(\[\s*)?\{", first_bytes(path)))


def read_json(con: Any, table: str, paths: list[Path], name: str, folder: Path) -> tuple[str | None, set[str]]:
    """Makes the table.

    Returns a query for the same rows of the files themselves, if there is one, and the columns of text in which some
    fractions were stored as numbers.
    """
    if all(
        re.fullmatch(rb"\s*(\[\s*]\s*)?", first_bytes(path)) and path.stat().st_size <= START_BYTES for path in paths
    ):
        raise OutlierError(f"{name} is empty.")
    copies = []
    try:
        rows = _records(con, paths, _USUAL_OBJECT_BYTES)
    except duckdb.InvalidInputException:  # DuckDB refuses a byte-order mark, and an object larger than it was told.
        copies = [utf8_copy(path, name, folder / f"{number}.json") for number, path in enumerate(paths)]
        largest = max(_USUAL_OBJECT_BYTES, *(copy.stat().st_size for copy in copies))
        try:
            rows = _records(con, copies, min(largest, _MOST_OBJECT_BYTES))
        except duckdb.InvalidInputException as error:
            message = str(error).partition("Error: ")[2].partition("\n")[0]
            for copy, path in zip(copies, paths, strict=True):
                message = message.replace(str(copy), name if len(paths) == 1 else str(path))
            raise OutlierError(message) from None
    if all(kind.id == "map" for kind in rows.types):
        raise OutlierError(f"{name} has objects of over {_MOST_KEYS:,} keys. Save it as a list of records.")
    # Nested values may hide numbers.
    nested = {column for column, kind in zip(rows.columns, rows.types, strict=True) if kind.id == "struct"}
    columns = (
        f"unnest({identifier(key)}, recursive := true)" if key in nested else identifier(key) for key in rows.columns
    )
    rows = rows.select(", ".join(columns))
    mixed = [key for key, kind in zip(rows.columns, rows.types, strict=True) if str(kind) == "JSON"]
    with_fractions = {
        key for key in mixed if rows.filter(f"json_type({identifier(key)}) = 'DOUBLE'").limit(1).fetchall()
    }
    as_text = (
        f"({identifier(key)} ->> '$') AS {identifier(key)}" if key in mixed else identifier(key) for key in rows.columns
    )
    query: str = rows.select(", ".join(as_text)).sql_query()
    con.execute(f"CREATE TEMP TABLE {table} AS {query}")
    return None if copies else query, with_fractions


def _records(con: Any, paths: list[Path], object_bytes: int) -> Any:
    # The formats keep it from guessing at dates, as it would at 01-02-2024.
    rows = con.sql(
        f"FROM read_json([{', '.join(map(file_literal, paths))}], sample_size = -1, union_by_name = true, "
        f"hive_partitioning = false, dateformat = 'iso', timestampformat = 'iso', "
        f"maximum_object_size = {object_bytes}, map_inference_threshold = {_MOST_KEYS}, field_appearance_threshold = 0)"
    )
    lists = [
        column for column, kind in zip(rows.columns, rows.types, strict=True) if re.fullmatch(r"STRUCT.*\[]", str(kind))
    ]
    if len(lists) == 1 and len(rows) == len(paths):  # {"data": [...]}
        return rows.select(f"unnest({identifier(lists[0])}, max_depth := 2)")
    return rows
