"""A value that does not exist: a 13th month, a bearing of 400 degrees, a time of 2575."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ....kernels.arrays import Ints
from ..baseline import Baseline
from ..check import ColumnCheck, Estimate, Rule, Scores, flagging
from ..conditions import Conditions
from ..rows import Rows


@dataclass(frozen=True)
class Limits(ColumnCheck):
    kind, looks_for = "impossible", "impossible values"

    column: str
    low: float
    high: float
    exceptions: int

    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        for name in baseline.checked():
            role, tally = baseline.roles[name], baseline.tally(name)
            # "Month 13" and "day 400" may also count from the start of a study, and then the run goes on.
            if role.limits and not (role.part and tally.count_of(role.limits[1] + 1) >= tally.counts.mean() / 4):
                yield cls(name, *role.limits, tally.total - tally.between(*role.limits).total)

    def score(self, rows: Rows) -> Scores:
        values = rows.values[self.column]
        yield self.column, flagging((values < self.low) | (values > self.high), self.exceptions)

    def estimate(self, rows: Rows, column: str, at: Ints, sigmas: float) -> Estimate:
        return Estimate(*(np.full(len(at), number, float) for number in (np.nan, self.low, self.high)))

    def problem(self, column: str) -> str:
        return f"is outside {self.low:g} to {self.high:g}"

    def rules(self, where: Conditions) -> Iterator[Rule]:
        description = f"{self.column} is from {self.low:g} to {self.high:g}"
        yield Rule(self.column, description, where.between(self.column, self.low, self.high))
