"""Loads a data file, or several alike, into a temporary table of a DuckDB connection."""

import tempfile
from pathlib import Path
from typing import Any

from ...engines.duckdb.calls import clear_errors
from ...engines.duckdb.files.reading import TextFile, parquet_table, text_rows
from ...engines.duckdb.files.settings import Settings
from ...engines.duckdb.files.text import first_bytes, utf8_copy
from ...planner.layout import Table
from ...planner.quoting import identifier
from .workbook import is_workbook, save_sheet


def is_parquet(path: Path) -> bool:
    return first_bytes(path).startswith(b"PAR1")


def view_parquet(con: Any, view: str, paths: list[Path]) -> Table:
    """Returns what the view stands for, since a call can read that by key, which it cannot do through a view."""
    with clear_errors():
        table = parquet_table(con, paths)
        con.execute(f"CREATE TEMP VIEW {identifier(view)} AS FROM {table.relation}")
    return table


def load(con: Any, table: str, paths: list[Path], name: str, settings: Settings) -> list[str]:
    """Returns what the user should know about how it was read. `name` is for messages."""
    with clear_errors(), tempfile.TemporaryDirectory() as folder:
        files = [
            _as_text(path, name if len(paths) == 1 else str(path), settings, Path(folder, str(number)))
            for number, path in enumerate(paths)
        ]
        with text_rows(con, files, name, settings) as rows:
            con.execute(f"CREATE TEMP TABLE {identifier(table)} AS {rows.loaded}")
        return rows.notes


def _as_text(path: Path, name: str, settings: Settings, copy: Path) -> TextFile:
    if is_workbook(path):
        fractions = save_sheet(path, name, settings.table, copy)
        return TextFile(copy, name, settings._replace(delimiter="tab", quote='"'), fractions)
    return TextFile(utf8_copy(path, name, copy, settings.encoding) if settings.encoding else path, name, settings)
