"""Runs a method's kernel on Arrow lists of points, one list a group."""

import json

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Floats, Ints, Mask, offsets_of
from ..kernels.batch import Batch, Findings, Rows
from ..kernels.threads import worth_using
from ..methods import METHODS
from ..methods.display import column_types
from ..methods.reasons import write_reasons


def run_kernel(method: str, options: str, types: str, points: pa.Array, weights: pa.Array, threads: int) -> pa.Array:
    """A list of findings for each group. sql/frame/frame.sql describes their fields."""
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
    kernel, settings = METHODS[method].kernel, json.loads(options)
    assert kernel is not None
    findings = kernel(batch, settings)
    reasons = write_reasons(findings, settings, column_types(types))
    fields = {
        "tally": _array(findings.tallies),
        "baseline_rows": _array(findings.baseline_rows, findings.baseline_rows >= 0),
        "score": _array(findings.scores, ~np.isnan(findings.scores)),
        "detail": _array(findings.details, ~np.isnan(findings.details)),
        "blame": _array(findings.blame + 1, findings.blame >= 0),
        "expected": _array(findings.expected, np.isfinite(findings.expected)),
        "reason": _texts(reasons),
    }
    groups = batch.rows.groups(findings.rows)
    if ids is None:
        fields |= {"row_id": pa.nulls(len(groups), pa.int64()), "point": _distinct_points(batch, findings, groups)}
    else:
        row_ids = _array(_view(ids, np.int64)[findings.rows])
        fields |= {"row_id": row_ids, "point": pa.nulls(len(groups), pa.list_(pa.float64()))}
    entries = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    if len(points) > 1:
        entries = entries.take(_array(np.argsort(groups.astype(np.min_scalar_type(len(points))), kind="stable")))
    offsets = offsets_of(np.bincount(groups, minlength=len(points)))
    return pa.ListArray.from_arrays(_array(offsets.astype(np.int32)), entries)


def _distinct_points(batch: Batch, findings: Findings, groups: Ints) -> pa.Array:
    """The point of each row that may be flagged, but NULL for repeats, so that a join finds each row once."""
    entries = np.flatnonzero(findings.explained)
    keys = np.column_stack([groups[entries], *(column[findings.rows[entries]] for column in batch.rows.columns)])
    # SQL holds -0.0 equal to 0.0, and all NaNs equal.
    keys = np.where(np.isnan(keys), np.nan, keys + 0.0)
    firsts = np.sort(np.unique(keys.view(f"V{8 * keys.shape[1]}"), return_index=True)[1])
    valid = np.zeros(len(groups), bool)
    valid[entries[firsts]] = True
    offsets = pa.py_buffer(offsets_of(valid * len(batch.rows.columns)).astype(np.int32))
    values = [_array(keys[firsts, 1:].ravel())]
    return pa.Array.from_buffers(pa.list_(pa.float64()), len(valid), [_bitmap(valid), offsets], children=values)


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


def _texts(texts: np.ndarray) -> pa.Array:
    valid = texts.astype(bool)
    encoded = list(map(str.encode, texts[valid]))
    lengths = np.zeros(len(texts), np.int64)
    lengths[valid] = list(map(len, encoded))
    buffers = [_bitmap(valid), pa.py_buffer(offsets_of(lengths)), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)
