"""Turns `drift`'s measurements into verdicts with reasons."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...core.table import Column, Table, levels_of, value_of
from ...errors import OutlierError
from ...kernels.arrays import Floats
from ..detect.roles import role_of
from ..detect.stats.tally import Tally
from .measures import (
    DISTANCE,
    MISSING,
    NEW_CATEGORIES,
    OUT_OF_RANGE,
    ROW_COUNT,
    Batches,
    Measurement,
    measure_column,
    normal_range,
    usual_range,
)

_FEWEST_BATCHES = 5
_MOST_BATCHES = 100_000


class _Verdict(NamedTuple):
    """A row of the result."""

    batch: str | None
    column_name: str | None
    measure: str
    value: float
    low: float
    high: float
    verdict: str
    reason: str


def compare_batches(table: Table, batch_by: Sequence[str], chosen: Sequence[str]) -> list[_Verdict]:
    keys = [table.column(name) for name in batch_by]
    batches, labels = _batches(table, keys)
    rows = list(_judge(None, Measurement(ROW_COUNT, batches.sizes.astype(float), batches.sizes), batches, labels))
    for column in map(table.column, chosen) if chosen else table.columns:
        if any(column is key for key in keys):
            continue
        if column.mismatch:
            rows += [
                _Verdict(label, column.name, "type", np.nan, np.nan, np.nan, "fail", f"{column.name} {column.mismatch}")
                for label in labels
            ]
            continue
        role = role_of(column, Tally.of(column.values[table.baseline]))
        for measurement in measure_column(column, role.name, batches):
            rows += _judge(column, measurement, batches, labels)
    rows.sort(key=lambda row: row.verdict != "fail")
    return rows


def _batches(table: Table, keys: list[Column]) -> tuple[Batches, list[str | None]]:
    """Also the names of the source's batches. It is one batch if it is empty or lacks the keys."""
    earlier, new = (levels_of(*(key.values[rows] for key in keys)) for rows in (table.baseline, table.source))
    count, named_by = int(earlier.max(initial=-1)) + 1, ", ".join(key.name for key in keys)
    if not _FEWEST_BATCHES <= count <= _MOST_BATCHES or new.max(initial=0) >= _MOST_BATCHES:
        raise OutlierError(
            f"drift needs {_FEWEST_BATCHES} to {_MOST_BATCHES:,} batches to learn from, but by {named_by} the "
            f"reference has {count:,}, and the source {new.max(initial=-1) + 1:,}. Change batch_by or the reference."
        )
    firsts = np.unique(new, return_index=True)[1] + table.source.start
    labels = [", ".join(filter(None, (value_of(key, key.values[row]) for key in keys))) or None for row in firsts] or [
        None
    ]
    of_row = np.concatenate([earlier, new + count])
    return Batches(of_row, np.bincount(of_row, minlength=count + len(labels)), count, len(earlier)), labels


def _judge(
    column: Column | None, measurement: Measurement, batches: Batches, labels: list[str | None]
) -> Iterator[_Verdict]:
    measure, first = measurement.measure, batches.in_reference
    for index, (label, value, low, high) in enumerate(
        zip(labels, measurement.values[first:], *normal_range(measurement, first), strict=True)
    ):
        if np.isnan(value) or np.isnan(low):
            verdict, reason = "not judged", f"the {'batch' if np.isnan(value) else 'reference'} has too few values"
        else:
            verdict, reason = "pass" if low <= value <= high else "fail", _compared(measure, value, low, high)
        if column and verdict == "fail" and measure != MISSING:
            own = column.values[batches.reference_rows :][batches.of_row[batches.reference_rows :] == first + index]
            reason += "; " + _evidence(column, measure, own[~np.isnan(own)], column.values[: batches.reference_rows])
        name = column.name if column else None
        yield _Verdict(label, name, measure, value, low, high, verdict, f"{name}: {reason}" if name else reason)


def _compared(measure: str, value: float, low: float, high: float) -> str:
    if measure == ROW_COUNT:
        return f"{value:,.0f} rows, where {np.ceil(low):,.0f} to {np.floor(high):,.0f} is normal"
    if measure == DISTANCE:
        return f"its distribution is {value:.2f} from the reference's, where up to {high:.2f} is normal"
    what = {MISSING: "missing", OUT_OF_RANGE: "out of range", NEW_CATEGORIES: "new values"}[measure]
    return f"{value:.1%} {what}, where up to {high:.1%} is normal"


def _evidence(column: Column, measure: str, own: Floats, reference: Floats) -> str:
    reference = reference[~np.isnan(reference)]
    if measure == OUT_OF_RANGE:
        low, high = (value_of(column, end) for end in usual_range(reference))
        return f"the reference runs from {low} to {high}"
    if measure == NEW_CATEGORIES:
        new, counts = np.unique(own[~np.isin(own, reference)], return_counts=True)
        commonest = new[np.argsort(-counts, kind="stable")[:3]]
        return "such as " + ", ".join(f"'{value_of(column, value)}'" for value in commonest)
    if column.kind == "text":
        count = len(column.labels)
        now, before = (np.bincount(values.astype(int), minlength=count) / len(values) for values in (own, reference))
        label = int(np.abs(now - before).argmax())
        return f"'{column.labels[label]}' is {now[label]:.0%} of it, not {before[label]:.0%}"
    median, usual = (value_of(column, np.quantile(values, 0.5, method="nearest")) for values in (own, reference))
    return f"its median is {median}, and the reference's {usual}"
