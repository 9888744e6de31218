"""A number that differs from the only one that the reference holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ....kernels.arrays import Ints
from .. import roles
from ..baseline import Baseline
from ..check import ColumnCheck, Estimate, Rule, Scores
from ..conditions import Conditions
from ..rows import Rows


@dataclass(frozen=True)
class Constant(ColumnCheck):
    kind, looks_for = "range", "its range"

    column: str
    value: float

    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        for name in baseline.checked(roles.MEASURE):
            if len(values := baseline.tally(name).values) == 1:
                yield cls(name, float(values[0]))

    def score(self, rows: Rows) -> Scores:
        yield self.column, np.where(np.abs(rows.values[self.column] - self.value) > 1e-9 * abs(self.value), np.inf, 0)

    def estimate(self, rows: Rows, column: str, at: Ints, sigmas: float) -> Estimate:
        return Estimate(*np.full((3, len(at)), self.value))

    def problem(self, column: str) -> str:
        return "differs from the reference's only value"

    def rules(self, where: Conditions) -> Iterator[Rule]:
        yield Rule(self.column, f"{self.column} is {self.value:.15g}", where.among(self.column, np.array([self.value])))
