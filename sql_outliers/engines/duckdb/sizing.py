"""Decides, before a call is planned, whether its rows fit in memory or must go through temporary files."""

import json
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from ...errors import OutlierError
from ...planner.call import Call
from ...planner.quoting import relation
from ...planner.render import Spooling

# Bytes at the peak, for each value that Python is sent and each row that it sends back.
_A_VALUE, _A_VALUE_OF_A_WHOLE_TABLE, _A_FINDING, _A_VALUE_ON_DISK = 48, 64, 300, 32
_MOST_ROWS = 2_000_000_000  # Kernels number them in 32 bits.
_UNITS = {"bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40, "PiB": 2**50}

folders: list[str] = []  # A query names one by its place here, which is cheaper to send with every row.


class Extent(NamedTuple):
    rows: int  # an estimate that errs high
    columns: int
    is_known: bool


def spooling_for(con: Any, call: Call, owner: str, frames: Mapping[str, Any]) -> Spooling | None:
    """None if it fits. `owner` names the database."""
    options = dict(call.arguments)
    options |= call.method.prepare(options)
    is_kernel = bool(call.method.table_kernel or (call.method.kernel and options.get("uses_kernel", True)))
    if not is_kernel and "direction" not in options:
        return None
    names = [options[role] for role in ("source", "reference") if options.get(role)]
    limit_text, folder = con.execute(
        "SELECT current_setting('memory_limit'), current_setting('temp_directory')"
    ).fetchall()[0]
    limit = float(limit_text.split()[0]) * _UNITS.get(limit_text.split()[-1], 2**60)
    extents = [_extent(con, name, frames, wants_columns=bool(call.method.table_kernel)) for name in names]
    width = max(extent.columns for extent in extents) or len(options["columns"]) + bool(options["group_by"])
    answers_all = is_kernel and bool(options.get("all_rows"))
    a_row = width * (_A_VALUE_OF_A_WHOLE_TABLE if call.method.table_kernel else _A_VALUE) + _A_FINDING * answers_all
    if sum(extent.rows for extent in extents) * a_row <= limit:
        return None
    if (
        is_kernel
        and extents[0].is_known
        and extents[0].rows > _MOST_ROWS
        and _count(con, names[0], frames) > _MOST_ROWS
    ):
        raise OutlierError(f"{call.name} takes up to {_MOST_ROWS:,} rows. Filter the source, or use Spark.")
    place = next(path for path in (Path(folder).absolute(), *Path(folder).absolute().parents) if path.is_dir())
    free, can_spool = shutil.disk_usage(place).free, bool(folder) and not answers_all
    if can_spool and sum(extent.rows for extent in extents) * width * _A_VALUE_ON_DISK < free:
        return _spooling(str(place), owner)
    if not all(extent.is_known for extent in extents):
        return _spooling(str(place), owner) if can_spool else None
    rows = sum(_count(con, name, frames) for name in names)
    if rows * a_row <= limit or call.name in ("zscore", "grubbs"):
        return None
    needs = (
        f"{call.name} on {rows:,} rows needs about {_size(rows * a_row)} of memory, but memory_limit is {limit_text}"
    )
    if answers_all:
        raise OutlierError(f"{needs}. Raise it, or ask only for the outliers, which can go through temporary files.")
    if not folder:
        raise OutlierError(f"{needs}. Raise it, or SET temp_directory.")
    if rows * width * _A_VALUE_ON_DISK > free:
        disk = (
            f"Temporary files would need {_size(rows * width * _A_VALUE_ON_DISK)}, but {place} has {_size(free)} free"
        )
        raise OutlierError(f"{needs}. {disk}. Make room, or SET temp_directory.")
    return _spooling(str(place), owner)


def _spooling(folder: str, owner: str) -> Spooling:
    if folder not in folders:
        folders.append(folder)
    return Spooling(secrets.token_hex(8), owner, folders.index(folder))


def _extent(con: Any, name: str, frames: Mapping[str, Any], wants_columns: bool) -> Extent:
    if name in frames:
        rows, columns = getattr(frames[name], "shape", (0, 0)) if hasattr(type(frames[name]), "__len__") else (0, 0)
        return Extent(rows, columns * wants_columns, True)
    table = relation(name)
    try:
        [(_, plan)] = con.execute(f"EXPLAIN (FORMAT json) FROM {table}").fetchall()
        columns = len(con.execute(f"DESCRIBE {table}").fetchall()) if wants_columns else 0
        return Extent(max(_estimates(con, json.loads(plan)), default=0), columns, True)
    except duckdb.Error:  # A CTE, or something else that only the query can see, may hold the largest table's rows.
        largest = "SELECT estimated_size, column_count FROM duckdb_tables() ORDER BY estimated_size DESC LIMIT 1"
        rows, columns = max(con.execute(largest).fetchall(), default=(0, 0))
        return Extent(rows or 0, columns * wants_columns, False)


def _estimates(con: Any, steps: list[dict[str, Any]]) -> Iterator[int]:
    """A filter's own estimate may be far too low, so a filtered table counts in full."""
    for step in steps:
        facts = step["extra_info"]
        estimate = int(re.sub(r"\D", "", str(facts.get("Estimated Cardinality", ""))) or 0)
        if "Filters" in facts and "Table" in facts:
            sizes = "SELECT max(estimated_size) FROM duckdb_tables() WHERE ends_with(?, table_name)"
            estimate = con.execute(sizes, [facts["Table"]]).fetchall()[0][0] or estimate
        yield estimate * (5 if "Filters" in facts and "Table" not in facts else 1)
        yield from _estimates(con, step["children"])


def _count(con: Any, name: str, frames: Mapping[str, Any]) -> int:
    if name in frames:
        return _extent(con, name, frames, wants_columns=False).rows
    return int(con.execute(f"SELECT count(*) FROM {relation(name)}").fetchall()[0][0])


def _size(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{size / 2**20:,.0f} MiB"
