"""Runs a kernel on a batch, and gives its findings as Arrow. sql/frame/frame.sql describes their fields."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.batch import Batch, Findings
from ...kernels.arrays import Floats, Ints, offsets_of, ranks, stable_order
from ...methods import METHODS
from ...reasons.display import column_types
from ...reasons.explain import explain_findings
from ...runtime.blas import blas_within
from ...runtime.interrupts import stoppable
from ...runtime.threads import side_by_side, worth_using
from . import convert
from .list_columns import Spread, spread


def judge_batch(
    method: str, options: dict[str, Any], types: str, batch: Batch, ids: Ints | None, ranked: bool = False
) -> pa.Array:
    """A list of findings for each group. `ranked` is for every row of one group, whose ids count from 1."""
    kernel, points = METHODS[method].kernel, spread(batch.rows.columns, options["columns"], column_types(types))
    threads = worth_using(batch.threads, len(points.columns) * batch.rows.size)
    allowed, batch = batch.threads, replace(batch, rows=batch.rows._replace(columns=points.columns), threads=threads)
    options = {**options, "columns": points.names, "types": points.types}

    def judge() -> pa.Array:
        assert kernel is not None
        findings = kernel(batch, options)
        if ranked and ids is not None:
            return _in_order_of_id(findings, ids[findings.rows], options, points, threads)
        return _by_group(findings, batch, ids, options, points)

    with blas_within(allowed):
        return stoppable(judge)


def fields_of(findings: Findings, options: dict[str, Any], types: list[str], owners: Ints) -> dict[str, pa.Array]:
    """`owners` gives the source's column for each of the kernel's."""
    has_reason = findings.explained | np.isnan(findings.scores)
    return {
        "tally": convert.array(findings.tallies),
        "baseline_rows": convert.array(findings.baseline_rows, findings.baseline_rows >= 0),
        "score": convert.nullable(findings.scores),
        "detail": convert.nullable(findings.details),
        "blame": convert.array((owners + 1)[findings.blame], findings.blame >= 0),
        "expected": convert.array(findings.expected, np.isfinite(findings.expected)),
        "low": convert.nullable(findings.lows),
        "high": convert.nullable(findings.highs),
        "reason": convert.texts(explain_findings(findings.where(has_reason), options, types), has_reason),
    }


def _by_group(findings: Findings, batch: Batch, ids: Ints | None, options: dict[str, Any], points: Spread) -> pa.Array:
    fields = fields_of(findings, options, points.types, points.owners)
    groups, group_count = batch.rows.groups(findings.rows), len(batch.rows.offsets) - 1
    if ids is None:
        fields["row_id"] = pa.nulls(len(groups), pa.int64())
        fields["point"] = _distinct_points(points.keys, findings, groups)
    else:
        fields["row_id"] = convert.array(ids[findings.rows] if len(ids) else findings.rows)
        fields["point"] = pa.nulls(len(groups), pa.list_(pa.float64()))
    entries = convert.structs(fields)
    if group_count > 1:
        entries = entries.take(convert.array(stable_order(groups)))
    return convert.lists(entries, offsets_of(np.bincount(groups, minlength=group_count)))


def _in_order_of_id(findings: Findings, ids: Ints, options: dict[str, Any], points: Spread, threads: int) -> pa.Array:
    order = np.empty_like(ids)
    order[ids - 1] = np.arange(len(ids))
    places, fields = side_by_side(
        threads,
        lambda: ranks(findings.scores[order]),
        lambda: fields_of(findings.where(order), options, points.types, points.owners),
    )
    fields |= {"row_id": convert.array(ids[order]), "place": convert.array(places)}
    return convert.lists(convert.structs(fields), np.array([0, len(ids)]))


def _distinct_points(columns: list[Floats], findings: Findings, groups: Ints) -> pa.Array:
    """The point of each row that may be flagged, but NULL for repeats, so that a join finds each row once."""
    entries = np.flatnonzero(findings.explained)
    rows = findings.rows[entries]
    keys = np.array([groups[entries], *(column[rows] for column in columns)]).T.copy()
    # SQL holds -0.0 equal to 0.0, and all NaNs equal.
    keys = np.where(np.isnan(keys), np.nan, keys + 0.0)
    firsts = np.sort(np.unique(keys.view(f"V{8 * keys.shape[1]}"), return_index=True)[1])
    valid = np.zeros(len(groups), bool)
    valid[entries[firsts]] = True
    return convert.lists(convert.array(keys[firsts, 1:].ravel()), offsets_of(valid * len(columns)), valid)
