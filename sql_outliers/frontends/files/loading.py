"""Loads a data file, or several alike, into a temporary table of a DuckDB connection."""

import tempfile
from pathlib import Path
from typing import Any

from ...engines.duckdb.calls import clear_errors
from ...planner.quoting import file_literal, identifier
from .column_types import typed_columns
from .delimited import read_delimited, refuse_merged_rows
from .json_records import is_json, read_json
from .layout import Layout, find_layout
from .settings import Settings
from .text import first_bytes, utf8_copy
from .workbook import is_workbook, save_sheet

_TEXT = "_outlier_text"


def load(con: Any, table: str, paths: list[Path], name: str, settings: Settings) -> list[str]:
    """Returns what the user should know about how it was read. `name` is for messages."""
    with clear_errors(), tempfile.TemporaryDirectory() as folder:
        if first_bytes(paths[0]).startswith(b"PAR1"):
            con.execute(f"CREATE TEMP VIEW {identifier(table)} AS {_parquet_rows(con, paths)}")
            return []
        names = [name] if len(paths) == 1 else list(map(str, paths))
        if settings.encoding and not is_workbook(paths[0]):
            paths = [
                utf8_copy(path, names[number], Path(folder, str(number)), settings.encoding)
                for number, path in enumerate(paths)
            ]
        if is_json(paths[0]):
            with_points = read_json(con, _TEXT, paths, name, Path(folder))
            columns = typed_columns(con, _TEXT, name, settings, with_points, expects_commas=False)
            con.execute(f"CREATE TEMP TABLE {identifier(table)} AS SELECT {columns} FROM {_TEXT}; DROP TABLE {_TEXT}")
            return []
        return _load_delimited(con, table, dict(zip(names, paths, strict=True)), name, settings, Path(folder))


def _parquet_rows(con: Any, paths: list[Path]) -> str:
    """A folder named like day=7 adds a column, unless it would replace one of the files' own."""
    files = f"[{', '.join(map(file_literal, paths))}], union_by_name = true"
    own = f"FROM read_parquet({files}, hive_partitioning = false)"
    keys = {part.partition("=")[0].lower() for part in paths[0].absolute().parent.parts if "=" in part}
    if keys and keys.isdisjoint(map(str.lower, con.sql(own).columns)):
        return f"FROM read_parquet({files})"
    return own


def _load_delimited(
    con: Any, table: str, files: dict[str, Path], name: str, settings: Settings, folder: Path
) -> list[str]:
    layouts: dict[str, Layout] = {}  # by the table that holds the file's text
    notes, with_points = [], set()
    for number, (file_name, path) in enumerate(files.items()):
        part, own_settings, fractions = f"{_TEXT}_{number}", settings, set()
        if is_workbook(path):
            fractions = save_sheet(path, file_name, settings.table, folder / "sheet")
            path, own_settings = folder / "sheet", settings._replace(delimiter="tab", quote='"')
        layout = layouts[part] = find_layout(path, file_name, own_settings)
        notes += layout.notes + read_delimited(con, part, path, file_name, layout, folder / "padded")
        if not own_settings.quote:
            refuse_merged_rows(con, part, file_name, layout)
        with_points |= {column for position, column in enumerate(layout.names) if position in fractions}
    parts = (f"SELECT {_named_columns(con, part, layout)} FROM {part}" for part, layout in layouts.items())
    con.execute(f"CREATE TEMP VIEW {_TEXT} AS {' UNION ALL BY NAME '.join(parts)}")
    expects_commas = any(layout.delimiter == ";" for layout in layouts.values())
    columns = typed_columns(con, _TEXT, name, settings, with_points, expects_commas)
    con.execute(f"CREATE TEMP TABLE {identifier(table)} AS SELECT {columns} FROM {_TEXT}; DROP VIEW {_TEXT}")
    for part in layouts:
        con.execute(f"DROP TABLE {part}")
    return notes


def _named_columns(con: Any, table: str, layout: Layout) -> str:
    """A select list, less any column with neither a name nor a value, as after a delimiter that ends each row."""
    cell = "nullif(ltrim(c{}), '')" if layout.is_spaced and len(layout.names) > 1 else "c{}"
    columns = [
        f"{cell.format(position)} AS {identifier(column)}"
        for position, column in enumerate(layout.names)
        if column not in layout.unnamed
        or con.execute(f"SELECT 1 FROM {table} WHERE trim(c{position}) <> '' LIMIT 1").fetchall()
    ]
    return ", ".join(columns) or f"c0 AS {identifier(layout.names[0])}"
