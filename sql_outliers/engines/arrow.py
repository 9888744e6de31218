"""Runs the methods' Python parts on Arrow arrays."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Ints, offsets_of, stable_order
from ..kernels.batch import Batch, Findings, Rows
from ..kernels.threads import worth_using
from ..methods import METHODS, SCALARS
from ..methods.display import column_types
from ..methods.reasons import explain_findings, explain_ranges
from . import convert


def run_kernel(method: str, options: str, types: str, threads: int, points: pa.Array, weights: pa.Array) -> pa.Array:
    """A list of findings for each group. sql/frame/frame.sql describes their fields."""
    structs, offsets = convert.unlist(points)
    fields = {field.name: structs.field(field.name) for field in structs.type}
    ids, is_source = fields.pop("row_id", None), fields.pop("is_source", None)
    columns = [convert.view(column, np.float64) for column in fields.values()]
    batch = Batch(
        Rows(columns, offsets),
        None if is_source is None else convert.flags(is_source),
        None if weights.null_count else convert.view(weights.flatten(), np.float64).reshape(len(points), -1),
        worth_using(threads, len(columns) * len(structs)),
    )
    settings = {**json.loads(options), "types": column_types(types)}
    return judge_batch(method, settings, batch, None if ids is None else convert.view(ids, np.int64))


def judge_batch(method: str, settings: dict[str, Any], batch: Batch, ids: Ints | None) -> pa.Array:
    kernel, group_count = METHODS[method].kernel, len(batch.rows.offsets) - 1
    assert kernel is not None
    findings = kernel(batch, settings)
    has_reason = findings.explained | np.isnan(findings.scores)
    reasons = explain_findings(findings.where(has_reason), settings, settings["types"])
    fields = {
        "tally": convert.array(findings.tallies),
        "baseline_rows": convert.array(findings.baseline_rows, findings.baseline_rows >= 0),
        "score": convert.nullable(findings.scores),
        "detail": convert.nullable(findings.details),
        "blame": convert.array(findings.blame + 1, findings.blame >= 0),
        "expected": convert.array(findings.expected, np.isfinite(findings.expected)),
        "low": convert.nullable(findings.lows),
        "high": convert.nullable(findings.highs),
        "reason": convert.texts(reasons, has_reason),
    }
    groups = batch.rows.groups(findings.rows)
    if ids is None:
        fields |= {"row_id": pa.nulls(len(groups), pa.int64()), "point": _distinct_points(batch, findings, groups)}
    else:
        row_ids = convert.array(ids[findings.rows] if len(ids) else findings.rows)
        fields |= {"row_id": row_ids, "point": pa.nulls(len(groups), pa.list_(pa.float64()))}
    entries = convert.structs(fields)
    if group_count > 1:
        entries = entries.take(convert.array(stable_order(groups)))
    offsets = offsets_of(np.bincount(groups, minlength=group_count))
    return convert.lists(entries, offsets)


def _distinct_points(batch: Batch, findings: Findings, groups: Ints) -> pa.Array:
    """The point of each row that may be flagged, but NULL for repeats, so that a join finds each row once."""
    entries = np.flatnonzero(findings.explained)
    keys = np.column_stack([groups[entries], *(column[findings.rows[entries]] for column in batch.rows.columns)])
    # SQL holds -0.0 equal to 0.0, and all NaNs equal.
    keys = np.where(np.isnan(keys), np.nan, keys + 0.0)
    firsts = np.sort(np.unique(keys.view(f"V{8 * keys.shape[1]}"), return_index=True)[1])
    valid = np.zeros(len(groups), bool)
    valid[entries[firsts]] = True
    return convert.lists(convert.array(keys[firsts, 1:].ravel()), offsets_of(valid * len(batch.rows.columns)), valid)


def run_compute(name: str, options: str, numbers: pa.Array) -> pa.Array:
    compute = (METHODS.get(name) or SCALARS[name]).compute
    assert compute is not None
    items, offsets = convert.unlist(numbers)
    answers, offsets = compute(convert.floats(items), offsets, json.loads(options))
    return convert.lists(convert.nullable(answers), offsets)


def run_reasons(options: str, types: str, blame: pa.Array, noted: pa.Array, *numbers: pa.Array) -> pa.Array:
    """`numbers` are the values, what was expected, and the range's two ends."""
    cells = convert.view(blame, np.int64) - 1, convert.flags(noted)
    reasons = explain_ranges(json.loads(options), column_types(types), *cells, *map(convert.floats, numbers))
    return convert.texts(reasons, np.ones(len(reasons), bool))
