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
from ...methods.one_column import DIRECTION
from ...planner.call import Call
from ...planner.quoting import relation
from ...planner.render import Sizing, Spooling

# Bytes at the peak, for each value that Python is sent and each row that it sends back.
_A_VALUE, _A_VALUE_OF_A_WHOLE_TABLE, _A_FINDING, _A_VALUE_ON_DISK = 48, 64, 300, 32
_ALWAYS_FITS = 2**24  # bytes. A small call need not wait to ask for the limit.
_CELLS_WORTH_A_COLUMN = 200_000  # Storing so many takes as long as planning to read one more column twice.
_LIKELY_LIST = 1_024  # items, where the type does not say
_MOST_ROWS = 2_000_000_000  # Kernels number them in 32 bits.
_UNITS = {"bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40, "PiB": 2**50}

folders: list[str] = []  # A query names one by its place here, which is cheaper to send with every row.


class Extent(NamedTuple):
    rows: int  # an estimate that errs high
    widths: Mapping[str, int]  # how many values each column holds, by its name in lower case
    is_known: bool


class Needs(NamedTuple):
    """What a call takes for each row, in bytes."""

    memory: int
    disk: int | None  # None if its answer is what does not fit


def size_up(con: Any, call: Call, owner: str, frames: Mapping[str, Any]) -> Sizing:
    """`owner` names the database."""
    options, is_kernel = call.options, _is_kernel(call, call.options)
    if not is_kernel and DIRECTION.name not in options:
        return Sizing()
    extents = [_extent(con, name, frames) for name in call.tables.values()]
    widths = extents[0].widths
    width = sum(widths.get(name.lower(), 1) for name in options.get("columns", ())) + bool(options.get("group_by"))
    if call.method.table_kernel:
        width = max(len(extent.widths) for extent in extents)
    spooling = _spooling(con, call, owner, frames, extents, _needs(call, options, max(width, 1)))
    chosen, cells = options.get("columns", ()), extents[0].rows * sum(widths.values())
    has_lists = any(widths.get(name.lower(), 1) > 1 for name in chosen)  # which are slow to join on
    is_small = 0 < cells <= _CELLS_WORTH_A_COLUMN * (len(chosen) if is_kernel else 0.1)
    order = "SELECT current_setting('preserve_insertion_order')"
    keeps_order = bool(options.get("all_rows") and con.execute(order).fetchall()[0][0])
    return Sizing(spooling, not spooling and extents[0].is_known and (is_small or has_lists), keeps_order)


def _spooling(
    con: Any, call: Call, owner: str, frames: Mapping[str, Any], extents: list[Extent], needs: Needs
) -> Spooling | None:
    """None if it fits."""
    rows, names = sum(extent.rows for extent in extents), call.tables.values()
    if rows * needs.memory <= _ALWAYS_FITS:
        return None
    [(limit, folder)] = con.execute(
        "SELECT current_setting('memory_limit'), current_setting('temp_directory')"
    ).fetchall()
    room = float(limit.split()[0]) * _UNITS.get(limit.split()[-1], 2**60)
    if rows * needs.memory <= room:
        return None
    place = str(next(path for path in (Path(folder).absolute(), *Path(folder).absolute().parents) if path.is_dir()))
    if _obstacle(rows, needs, folder and place) and all(extent.is_known for extent in extents):
        rows = sum(_count(con, name, frames) for name in names)  # No call is refused on an estimate.
        if rows * needs.memory <= room:
            return None
        if obstacle := _obstacle(rows, needs, folder and place):
            wanted = f"{call.name} on {rows:,} rows needs about {_size(rows * needs.memory)} of memory"
            raise OutlierError(f"{wanted}, but memory_limit is {limit}. {obstacle}")
    if needs.disk is None or not folder:
        return None
    if place not in folders:
        folders.append(place)
    return Spooling(secrets.token_hex(8), owner, folders.index(place))


def _is_kernel(call: Call, options: Mapping[str, Any]) -> bool:
    return bool(call.method.table_kernel or (call.method.kernel and options.get("uses_kernel", True)))


def _needs(call: Call, options: Mapping[str, Any], width: int) -> Needs:
    own = options.get("bytes_a_row", 0)
    memory = width * (_A_VALUE_OF_A_WHOLE_TABLE if call.method.table_kernel else _A_VALUE) + own
    if _is_kernel(call, options) and options.get("all_rows"):
        return Needs(memory + _A_FINDING, None)
    return Needs(memory, 0 if options.get("only_streams") else width * _A_VALUE_ON_DISK + own)


def _obstacle(rows: int, needs: Needs, place: str) -> str:
    """Why the rows cannot go through temporary files, with the remedy; empty if they can."""
    if needs.disk is None:
        return "Raise it, or ask only for the outliers, which can go through temporary files."
    if not needs.disk:
        return ""
    if not place:
        return "Raise it, or SET temp_directory."
    if rows > _MOST_ROWS:
        return f"Temporary files take up to {_MOST_ROWS:,} rows. Filter the source, or use Spark."
    free = shutil.disk_usage(place).free
    lacking = f"Temporary files would need {_size(rows * needs.disk)}, but {place} has {_size(free)} free."
    return f"{lacking} Make room, or SET temp_directory." * (rows * needs.disk > free)


def _extent(con: Any, name: str, frames: Mapping[str, Any]) -> Extent:
    if name in frames:
        rows, columns = getattr(frames[name], "shape", (0, 0)) if hasattr(type(frames[name]), "__len__") else (0, 0)
        return Extent(rows, _unnamed(columns), True)
    table = relation(name)
    try:
        widths = _widths(con.sql(f"FROM {table}"))  # first, since this can fail without aborting a transaction
        [(_, plan)] = con.execute(f"EXPLAIN (FORMAT json) SELECT 1 FROM {table}").fetchall()
        rows = max(_estimates(con, json.loads(plan)), default=0)
        return Extent(rows, widths, True)
    except duckdb.Error:  # A CTE, or something else that only the query can see, may hold the largest table's rows.
        largest = "SELECT estimated_size, column_count FROM duckdb_tables() ORDER BY estimated_size DESC LIMIT 1"
        rows, columns = max(con.execute(largest).fetchall(), default=(0, 0))
        return Extent(rows or 0, _unnamed(columns), False)


def _widths(table: Any) -> dict[str, int]:
    return {
        name.lower(): dict(kind.children).get("size", _LIKELY_LIST) if kind.id in ("list", "array") else 1
        for name, kind in zip(table.columns, table.types, strict=True)
    }


def _unnamed(columns: int) -> dict[str, int]:
    return dict.fromkeys(map(str, range(columns)), 1)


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
        return _extent(con, name, frames).rows
    return int(con.execute(f"SELECT count(*) FROM {relation(name)}").fetchall()[0][0])


def _size(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{size / 2**20:,.0f} MiB"
