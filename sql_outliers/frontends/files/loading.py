"""Loads a data file, or several alike, into a temporary table of a DuckDB connection."""

import csv
import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from ...engines.duckdb.calls import clear_errors
from ...errors import OutlierError, choose_one
from ...planner.quoting import file_literal, identifier
from ..extras import need
from . import delimited
from .column_types import typed_columns
from .settings import Settings

_TEXT_TABLE = "temp._outlier_text"
_START_BYTES = 256
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}


def load(con: Any, table: str, paths: list[Path], name: str, settings: Settings) -> list[str]:
    """Returns what the user should know about how it was read. `name` is for messages."""
    with clear_errors(), tempfile.TemporaryDirectory() as folder:
        if _start(paths[0]).startswith(b"PAR1"):
            files = ", ".join(map(file_literal, paths))
            con.execute(f"CREATE TEMP VIEW {identifier(table)} AS FROM read_parquet([{files}], union_by_name = true)")
            return []
        names = [name] if len(paths) == 1 else list(map(str, paths))
        copies = (Path(folder, str(number)) for number in range(len(paths)))
        paths = [_as_utf8(*file, settings) for file in zip(paths, names, copies, strict=True)]
        layouts = []
        if _JSON_SUFFIXES & {suffix.lower() for suffix in paths[0].suffixes} or re.match(
            rb"(\xef\xbb\xbf)?\s*(\[\s*)?\{", _start(paths[0])
        ):
            _read_json(con, paths, Path(folder), name)
        else:
            layouts = [delimited.find_layout(*file, settings) for file in zip(paths, names, strict=True)]
            _read_delimited(con, paths, layouts, Path(folder), name)
            _drop_blank_columns(con, layouts)
        columns = typed_columns(con, _TEXT_TABLE, name, settings, any(layout.delimiter == ";" for layout in layouts))
        con.execute(f"CREATE TEMP TABLE {identifier(table)} AS SELECT {columns} FROM {_TEXT_TABLE}")
        con.execute(f"DROP TABLE {_TEXT_TABLE}")
    return [layout.note for layout in layouts if layout.note]


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START_BYTES)


def _as_utf8(path: Path, name: str, copy: Path, settings: Settings) -> Path:
    """A workbook's sheet becomes CSV, so that titles, NA cells and numbers typed as text are treated alike."""
    if _start(path).startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        with copy.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t").writerows(_sheet_rows(path, name, settings.table))
        return copy
    return _recoded(path, name, copy, settings.encoding) if settings.encoding else path


def _recoded(path: Path, name: str, copy: Path, encoding: str = "utf-8-sig") -> Path:
    """A copy in UTF-8, with no byte-order mark and one kind of line end."""
    try:
        with (
            io.TextIOWrapper(pa.input_stream(path), encoding) as old,
            copy.open("w", encoding="utf-8", newline="") as new,
        ):
            shutil.copyfileobj(old, new)
    except UnicodeError:
        raise OutlierError(delimited.not_text(name, encoding)) from None
    return copy


def _sheet_rows(path: Path, name: str, sheet: str | None) -> Iterator[list[Any]]:
    calamine = need("python_calamine", "xlsx", "Reading a workbook")
    try:
        with path.open("rb") as file:
            workbook = calamine.CalamineWorkbook.from_filelike(file)
        read = partial(workbook.get_sheet_by_name, load_merged_cells=False)
        sheets = [title for title in workbook.sheet_names if sheet or read(title).height]
        rows = read(choose_one(sheet, sheets, name, "sheet")).to_python(skip_empty_area=False)
    except calamine.CalamineError as error:
        raise OutlierError(f"Could not read {name} as a workbook: {error}.") from None
    used = [any(cell != "" for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell for cell, is_used in zip(row, used, strict=True) if is_used)
        yield [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells]


def _read_delimited(con: Any, paths: list[Path], layouts: list[delimited.Layout], folder: Path, name: str) -> None:
    for pad in (False, True):
        if pad:  # DuckDB also refuses mixed line ends.
            paths = [_recoded(path, name, folder / f"{number}.csv") for number, path in enumerate(paths)]
        files = (delimited.as_text(path, layout, pad) for path, layout in zip(paths, layouts, strict=True))
        rows = " UNION ALL BY NAME ".join(f"FROM {file}" for file in files)
        try:
            con.execute(f"CREATE TEMP TABLE {_TEXT_TABLE} AS FROM ({rows}) WHERE ltrim(concat(*COLUMNS(*))) <> ''")
            return
        except duckdb.InvalidInputException as error:
            message = str(error)
    line = re.search(r"on Line: (\d+)", message)
    if line and (counts := re.search(r"Expected Number of Columns: (\d+) Found", message)):
        raise OutlierError(
            f"Line {line[1]} of {name} has more than the header's {counts[1]} cells. Put quotes round a cell that "
            "holds the delimiter, or give --delimiter or --header."
        )
    raise OutlierError(f"Could not read {name}: {message.partition('Error: ')[2].split('Possible ')[0].strip()}")


def _drop_blank_columns(con: Any, layouts: list[delimited.Layout]) -> None:
    """Those with neither a name nor a value, such as the one after a delimiter that ends each row."""
    named = {name for layout in layouts for name in layout.names if name not in layout.unnamed}
    for column in map(identifier, {name for layout in layouts for name in layout.unnamed} - named):
        is_last = len(con.table(_TEXT_TABLE).columns) == 1
        if (
            not is_last
            and not con.execute(f"SELECT 1 FROM {_TEXT_TABLE} WHERE trim({column}) <> '' LIMIT 1").fetchall()
        ):
            con.execute(f"ALTER TABLE {_TEXT_TABLE} DROP COLUMN {column}")


def _read_json(con: Any, paths: list[Path], folder: Path, name: str) -> None:
    for number, path in enumerate(paths):
        if _start(path).startswith(b"\xef\xbb\xbf"):  # DuckDB's JSON reader refuses a byte-order mark.
            paths[number] = _recoded(path, name, folder / f"{number}.json")
    if all(re.fullmatch(rb"\s*(\[\s*]\s*)?", _start(path)) and path.stat().st_size <= _START_BYTES for path in paths):
        raise OutlierError(f"{name} is empty.")
    # The last two settings keep it from guessing at dates, as it would at 01-02-2024.
    rows = con.sql(
        f"FROM read_json([{', '.join(map(file_literal, paths))}], sample_size = -1, union_by_name = true, "
        "hive_partitioning = false, dateformat = 'iso', timestampformat = 'iso')"
    )
    lists = [
        column for column, kind in zip(rows.columns, rows.types, strict=True) if re.fullmatch(r"STRUCT.*\[]", str(kind))
    ]
    if len(lists) == 1 and len(rows) == len(paths):  # {"data": [...]}
        rows = rows.select(f"unnest({identifier(lists[0])}, max_depth := 2)")
    # A column of mixed values, or of nested ones that may hide numbers.
    forms = {"json": "{0} ->> '$' AS {0}", "struct": "unnest({0}, recursive := true)"}
    kinds = ("json" if str(kind) == "JSON" else kind.id for kind in rows.types)
    columns = (
        forms.get(kind, "{0}").format(identifier(column)) for column, kind in zip(rows.columns, kinds, strict=True)
    )
    con.execute(f"CREATE TEMP TABLE {_TEXT_TABLE} AS {rows.select(', '.join(columns)).sql_query()}")
