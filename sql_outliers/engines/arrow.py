"""Runs a method's kernel on Arrow lists of points, one list a group."""

import json

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Floats, Ints, Mask, offsets_of
from ..kernels.batch import Batch, Findings, Rows
from ..kernels.threads import worth_using
from ..methods import METHODS


def run_kernel(method: str, options: str, points: pa.Array, weights: pa.Array, threads: int) -> pa.Array:
    """A list of findings for each group. sql/frame/kernel.sql describes the fields on both sides."""
    offsets = _view(points.offsets, np.int64 if pa.types.is_large_list(points.type) else np.int32)
    structs = points.values.slice(offsets[0], offsets[-1] - offsets[0])
    fields = {field.name: structs.field(field.name) for field in structs.type}
    ids, is_source = fields.pop("row_id", None), fields.pop("is_source", None)
    columns = [_view(column, np.float64) for column in fields.values()]
    batch = Batch(
        Rows(columns, (offsets - offsets[0]).astype(np.int64)),
        None if is_source is None else _view(is_source.cast(pa.int8()), np.int8) != 0,
        None if weights.null_count else _view(weights.flatten(), np.float64).reshape(len(points), -1),
        worth_using(threads, len(columns) * len(structs)),
    )
    kernel = METHODS[method].kernel
    assert kernel is not None
    return _by_group(batch, kernel(batch, json.loads(options)), None if ids is None else _view(ids, np.int64))


def _by_group(batch: Batch, findings: Findings, ids: Ints | None) -> pa.Array:
    rows, groups = findings.rows, len(batch.rows.offsets) - 1
    # Normal rows need no point: they are joined back by their ids.
    notable = findings.explained | ~np.isfinite(findings.scores)
    notable_rows = rows[notable]
    fields = {
        "row_id": _array(rows if ids is None else ids[rows]),
        "tally": _array(findings.tallies),
        "baseline_rows": _array(findings.baseline_rows, findings.baseline_rows >= 0),
        "score": _array(findings.scores, ~np.isnan(findings.scores)),
        "detail": _array(findings.details, ~np.isnan(findings.details)),
        "point": _lists(np.column_stack([column[notable_rows] for column in batch.rows.columns]), notable),
        "expected": _lists(findings.expected, findings.explained),
    }
    entries = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    sizes = np.array([len(rows)])
    if groups > 1:
        group_of = batch.rows.groups(rows).astype(np.min_scalar_type(groups))
        entries = entries.take(_array(np.argsort(group_of, kind="stable")))
        sizes = np.bincount(group_of, minlength=groups)
    return pa.ListArray.from_arrays(_array(offsets_of(sizes).astype(np.int32)), entries)


# PyArrow's own conversions import pandas, which would add half a second to a process's first call.


def _view(array: pa.Array, dtype: type) -> np.ndarray:
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def _bitmap(valid: Mask | None) -> pa.Buffer | None:
    return None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))


def _array(values: Floats | Ints, valid: Mask | None = None) -> pa.Array:
    buffers = [_bitmap(valid), pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _lists(matrix: Floats, valid: Mask) -> pa.Array:
    """The matrix's rows as lists where `valid`, and NULL elsewhere."""
    offsets = pa.py_buffer(offsets_of(valid * matrix.shape[1]).astype(np.int32))
    children = [_array(matrix.ravel())]
    return pa.Array.from_buffers(pa.list_(pa.float64()), len(valid), [_bitmap(valid), offsets], children=children)
