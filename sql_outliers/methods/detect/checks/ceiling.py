"""A value above what its column's name allows, though not far from the others: an age of 150, a share of 112%."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import roles, vocabulary
from ..baseline import Baseline
from ..check import Rule
from ..conditions import Conditions
from .limits import Limits

_FEWEST_ROWS = 50


@dataclass(frozen=True)
class Ceiling(Limits):
    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        for name in baseline.checked(roles.MEASURE, kind="number"):
            if (ceiling := vocabulary.ceiling(name)) and (tally := baseline.tally(name)).total >= _FEWEST_ROWS:
                exceptions = tally.total - tally.between(-np.inf, ceiling.highest).total
                # The age of a house, or a percentage of a target, goes on through the values that these never take.
                goes_on = tally.between(*ceiling.unused).total
                is_rare = exceptions <= max(1, tally.total / 200)
                if is_rare and not goes_on and tally.core.values[0] >= 0:
                    yield cls(name, -np.inf, ceiling.highest, exceptions)

    def problem(self, column: str) -> str:
        return f"is over {self.high:g}"

    def rules(self, where: Conditions) -> Iterator[Rule]:
        yield Rule(
            self.column, f"{self.column} is at most {self.high:g}", where.between(self.column, self.low, self.high)
        )
