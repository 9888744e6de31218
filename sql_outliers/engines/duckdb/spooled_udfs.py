"""The Python functions behind sql/dialects/duckdb_spooled.sql. Each takes the fields of its one struct."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import OutlierError
from ...kernels.stats.quantiles import quantiles_of_runs
from ...methods import METHODS
from ...runtime.interrupts import stoppable
from ..arrow import convert, prefiltered
from ..arrow.flat_rows import by_batch, run_flat_kernel
from ..arrow.functions import read_points
from ..arrow.tables import judge_tables
from .sizing import folders
from .spool import Spool, spools

_TYPES = {"batch": np.int64, "role": np.int8, "x": np.float64}


def spool(key: int, owner: int, folder: int, rows: pa.Array) -> pa.Array:
    with _clear_about_space(folders[folder]):
        found = spools.get(key) or spools.setdefault(key, Spool(folders[folder], owner))
        try:
            found.add(pa.RecordBatch.from_struct_array(rows))
        except OSError:
            spools.pop(key, None)
            raise
    return pa.nulls(len(rows), pa.bool_())


def kernel(*fields: Any) -> pa.Array:
    return stoppable(lambda: _kernel(*fields))


def _kernel(folder: int, method: str, options: str, types: str, threads: int, spooled: Any) -> pa.Array:
    """A finding's row_id is its batch."""
    settings = json.loads(options)
    with _on_disk(folder):
        if not (rows := _take(spooled)):
            return pa.nulls(1)
        if (found := prefiltered.judge_thinned(method, settings, types, threads, rows)) is not None:
            return convert.lists(found, np.array([0, len(found)]))
        keys, points = _columns(rows), [rows[name].chunks for name in rows.column_names if name not in _TYPES]
        points = read_points(settings["columns"], points, threads)
        del rows  # and so its file
        findings, batches = run_flat_kernel(method, settings, types, threads, keys, points)
    fields = {field.name: findings.field(field.name) for field in findings.type} | {"row_id": convert.array(batches)}
    return convert.lists(convert.structs(fields), np.array([0, len(batches)]))


def compute(folder: int, name: str, options: str, spooled: Any) -> pa.Array:
    """For each batch: its number, its size, and the function's answer."""
    function = quantiles_of_runs if name == "quantiles" else METHODS[name].compute
    assert function is not None
    with _on_disk(folder):
        columns = _columns(rows) if (rows := _take(spooled)) else {"x": np.empty(0)}
        order, offsets = by_batch(columns.get("batch"), len(columns["x"]))
        answers, starts = stoppable(lambda: function(columns["x"][order], offsets, json.loads(options)))
    sizes = np.diff(offsets)
    fields = {"batch": np.arange(len(sizes)), "rows": sizes}
    entries = {name: convert.array(values) for name, values in fields.items()}
    entries["test"] = convert.lists(convert.nullable(answers), starts)
    return convert.lists(convert.structs(entries), np.array([0, len(sizes)]))


def table(folder: int, method: str, options: str, threads: int, *parts: Any) -> pa.Array:
    """`parts` are the source's spool and an empty list of its rows, and then any reference's."""
    with _on_disk(folder):
        pairs = list(zip(parts[::2], parts[1::2], strict=True))[::-1]
        tables = [_take(spooled) or pa.schema(empty.type.value_type).empty_table() for spooled, empty in pairs]
        return judge_tables(method, json.loads(options), threads, tables)


def _take(spooled: Any) -> pa.Table | None:
    key, count = spooled[0].as_py().values()
    rows = spools.pop(key).read() if key in spools else None
    if len(rows or ()) != count:
        raise OutlierError("Some rows were lost on their way to a temporary file. Run the query again.")
    return rows


def _columns(rows: pa.Table) -> dict[str, Any]:
    """Those that are not a point's."""
    return {
        name: np.concatenate([convert.view(chunk, kind) for chunk in rows[name].chunks])
        for name, kind in _TYPES.items()
        if name in rows.column_names
    }


@contextmanager
def _on_disk(folder: int) -> Iterator[None]:
    from ...runtime.disk_arrays import arrays_in

    with _clear_about_space(folders[folder]), arrays_in(folders[folder]):
        yield


@contextmanager
def _clear_about_space(folder: str) -> Iterator[None]:
    try:
        yield
    except (OSError, MemoryError) as error:
        cause = "the disk is full" if isinstance(error, MemoryError) else error.strerror or error
        raise OutlierError(
            f"The table does not fit in memory_limit, and a temporary file could not be written in {folder}: {cause}. "
            "Make room, or SET temp_directory."
        ) from None
