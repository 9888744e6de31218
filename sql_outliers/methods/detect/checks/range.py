"""A value far outside its column's range."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from ....kernels.arrays import Ints
from .. import roles
from ..baseline import FEWEST_VALUES, Baseline
from ..check import ColumnCheck, Estimate, Evidence, Rule, Scores, for_columns
from ..conditions import Conditions
from ..rows import Rows
from ..stats.extent import Extent, fit_extent
from ..stats.tails import USUAL_THRESHOLD
from ..words import texts
from .sign import Sign

_FUTURE = 100  # least sigmas after a reference in which its next batches may lie: 16 years, for dates


@dataclass(frozen=True)
class Range(ColumnCheck):
    kind, looks_for, evidence = "range", "its range", Evidence.DISTANCE

    column: str
    extent: Extent
    usual: float
    is_whole: bool
    is_signed: bool

    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        unsigned = {check.column for check in baseline.checks if isinstance(check, Sign)}
        return for_columns(baseline, baseline.checked(), partial(cls._fit_column, unsigned))

    @classmethod
    def _fit_column(cls, unsigned: set[str], baseline: Baseline, name: str) -> Iterator[Self]:
        tally = baseline.tally(name)
        if tally.total >= FEWEST_VALUES and (least_sigma := _least_sigma(baseline, name)) is not None:
            extent = fit_extent(tally, baseline.scale(name), least_sigma)
            if baseline.is_reference and least_sigma:
                extent = extent.extended(_FUTURE * least_sigma)
            yield cls(name, extent, tally.quantiles(0.5)[0], tally.is_whole, name not in unsigned)

    def score(self, rows: Rows) -> Scores:
        yield self.column, self.extent.sigmas(rows.values[self.column], rows.scaled(self.column, self.extent.scale))

    def estimate(self, rows: Rows, column: str, at: Ints, sigmas: float) -> Estimate:
        return Estimate(*(np.full(len(at), number) for number in (self.usual, *self.extent.bounds(sigmas))))

    def problem(self, column: str) -> str:
        return "is far outside its usual range"

    def rules(self, where: Conditions) -> Iterator[Rule]:
        low, high = self.extent.bounds(USUAL_THRESHOLD)
        allowed = np.array([low, high, self.extent.scale.spike, *self.extent.held])
        low, high = np.nanmin(allowed) if self.is_signed else max(np.nanmin(allowed), 0), np.nanmax(allowed)
        low, high = where.rounded_outwards(self.column, low, high)
        if self.is_whole:
            low, high = np.ceil(low), np.floor(high)
        shown = texts(where.rows.columns[self.column], np.array([low, high]))
        yield Rule(
            self.column, "{} is from {} to {}".format(self.column, *shown), where.between(self.column, low, high)
        )


def _least_sigma(baseline: Baseline, name: str) -> float | None:
    """None for a column that has no range. Dates and years need room, since a table often spans only a few."""
    role, column = baseline.roles[name], baseline.columns[name]
    if role.name == roles.MEASURE:
        return 0.0 if len(baseline.tally(name).values) > 1 else None
    if role.name == roles.TIME:
        return 60 * 86400.0 if column.kind == "time" and column.type != "TIME" else None
    if role.name == roles.CALENDAR:
        return {"year": 1.0, "": 0.0}.get(role.part)  # The other parts have limits.
    return 0.0 if role.is_quantity else None
