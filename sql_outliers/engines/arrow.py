"""Runs the methods' Python parts on Arrow arrays."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Floats, Ints, offsets_of, stable_order
from ..kernels.batch import Batch, Findings, Rows
from ..kernels.interrupts import stoppable
from ..kernels.threads import worth_using
from ..methods import METHODS, SCALARS
from ..methods.display import column_types
from ..methods.reasons import explain_findings, explain_ranges
from . import convert
from .list_columns import read_lists, spread


def run_kernel(method: str, options: str, types: str, threads: int, points: pa.Array, weights: pa.Array) -> pa.Array:
    """A list of findings for each group. sql/frame/frame.sql describes their fields."""
    structs, offsets = convert.unlist(points)
    fields, settings = {field.name: structs.field(field.name) for field in structs.type}, json.loads(options)
    ids, is_source = fields.pop("row_id", None), fields.pop("is_source", None)
    batch = Batch(
        Rows(read_points(settings["columns"], [[field] for field in fields.values()], threads), offsets),
        None if is_source is None else convert.flags(is_source),
        None if weights.null_count else convert.view(weights.flatten(), np.float64).reshape(len(points), -1),
        threads,
    )
    return judge_batch(method, settings, types, batch, None if ids is None else convert.view(ids, np.int64))


def read_points(names: list[str], columns: list[list[pa.Array]], threads: int) -> list[Floats]:
    """From the chunks of each column."""
    points = []
    for name, chunks in zip(names, columns, strict=True):
        if pa.types.is_struct(chunks[0].type):
            points.append(read_lists(name, chunks, threads))
        else:
            parts = list(map(convert.floats, chunks))
            points.append(parts[0] if len(parts) == 1 else np.concatenate(parts))
    return points


def judge_batch(method: str, options: dict[str, Any], types: str, batch: Batch, ids: Ints | None) -> pa.Array:
    return stoppable(lambda: _judge_batch(method, options, types, batch, ids))


def _judge_batch(method: str, options: dict[str, Any], types: str, batch: Batch, ids: Ints | None) -> pa.Array:
    kernel, group_count = METHODS[method].kernel, len(batch.rows.offsets) - 1
    assert kernel is not None
    points = spread(batch.rows.columns, options["columns"], column_types(types))
    threads = worth_using(batch.threads, len(points.columns) * batch.rows.size)
    batch = replace(batch, rows=batch.rows._replace(columns=points.columns), threads=threads)
    settings = {**options, "columns": points.names, "types": points.types}
    findings = kernel(batch, settings)
    has_reason = findings.explained | np.isnan(findings.scores)
    reasons = explain_findings(findings.where(has_reason), settings, settings["types"])
    fields = {
        "tally": convert.array(findings.tallies),
        "baseline_rows": convert.array(findings.baseline_rows, findings.baseline_rows >= 0),
        "score": convert.nullable(findings.scores),
        "detail": convert.nullable(findings.details),
        "blame": convert.array(points.owners[findings.blame] + 1, findings.blame >= 0),
        "expected": convert.array(findings.expected, np.isfinite(findings.expected)),
        "low": convert.nullable(findings.lows),
        "high": convert.nullable(findings.highs),
        "reason": convert.texts(reasons, has_reason),
    }
    groups = batch.rows.groups(findings.rows)
    if ids is None:
        fields |= {
            "row_id": pa.nulls(len(groups), pa.int64()),
            "point": _distinct_points(points.keys, findings, groups),
        }
    else:
        row_ids = convert.array(ids[findings.rows] if len(ids) else findings.rows)
        fields |= {"row_id": row_ids, "point": pa.nulls(len(groups), pa.list_(pa.float64()))}
    entries = convert.structs(fields)
    if group_count > 1:
        entries = entries.take(convert.array(stable_order(groups)))
    offsets = offsets_of(np.bincount(groups, minlength=group_count))
    return convert.lists(entries, offsets)


def _distinct_points(columns: list[Floats], findings: Findings, groups: Ints) -> pa.Array:
    """The point of each row that may be flagged, but NULL for repeats, so that a join finds each row once."""
    entries = np.flatnonzero(findings.explained)
    keys = np.column_stack([groups[entries], *(column[findings.rows[entries]] for column in columns)])
    # SQL holds -0.0 equal to 0.0, and all NaNs equal.
    keys = np.where(np.isnan(keys), np.nan, keys + 0.0)
    firsts = np.sort(np.unique(keys.view(f"V{8 * keys.shape[1]}"), return_index=True)[1])
    valid = np.zeros(len(groups), bool)
    valid[entries[firsts]] = True
    return convert.lists(convert.array(keys[firsts, 1:].ravel()), offsets_of(valid * len(columns)), valid)


def run_compute(name: str, options: str, numbers: pa.Array) -> pa.Array:
    compute = (METHODS.get(name) or SCALARS[name]).compute
    assert compute is not None
    items, offsets = convert.unlist(numbers)
    answers, starts = stoppable(lambda: compute(convert.floats(items), offsets, json.loads(options)))
    return convert.lists(convert.nullable(answers), starts)


def run_reasons(options: str, types: str, blame: pa.Array, noted: pa.Array, *numbers: pa.Array) -> pa.Array:
    """`numbers` are the values, what was expected, and the range's two ends."""
    cells = convert.view(blame, np.int64) - 1, convert.flags(noted)
    reasons = explain_ranges(json.loads(options), column_types(types), *cells, *map(convert.floats, numbers))
    return convert.texts(reasons, np.ones(len(reasons), bool))
