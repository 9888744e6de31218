"""A row that breaks a product of its table, such as amount = price × quantity."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ....kernels.arrays import Floats, Mask
from ..baseline import Baseline
from ..check import Rule
from ..conditions import Conditions
from ..stats.equations import find_product
from ..stats.scale import precision
from .equation import Equation, searches


@dataclass(frozen=True)
class Product(Equation):
    multiplier: float
    tolerances: Floats  # The slack is the first, and then a share of each of `names`.

    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        used: list[set[str]] = []
        for name, others, result, factors in searches(baseline):
            if not (found := find_product(result, factors)):
                continue
            names = (name, others[found[0]], others[found[1]])
            if set(names) in used:
                continue
            places = np.array([precision(baseline.tally(own).values) for own in names])
            best = None
            # A quantity or a price is exact, but a ratio that was worked out from the result is cut short.
            for errors in places[1:] * np.array([[0, 0], [1, 0], [0, 1], [1, 1]]):
                if (errors <= 0.04 * np.median(np.abs(factors[:, found[:2]]), axis=0)).all():
                    tolerances = np.array([1.05 * places[0], 1e-6, *(found[2] * errors[::-1])])
                    for check in cls(names, 0, found[2], tolerances)._confirmed(baseline):
                        best = check if best is None or best.exceptions > 2 * check.exceptions + 4 else best
            if best:
                used.append(set(names))
                yield best

    def _holds(self, values: Floats) -> Mask:
        result, first, second = values
        slack = self.tolerances[0] + self.tolerances[1:] @ np.abs(values)
        holds: Mask = np.abs(result - self.multiplier * first * second) <= slack
        return holds

    def _solved(self, values: Floats) -> Floats:
        result, first, second = values
        solved = np.array([self.multiplier * first * second, *(result / self.multiplier / values[:0:-1])])
        return np.where(np.isfinite(solved), solved, np.nan)

    @property
    def _formula(self) -> str:
        scaling = "" if self.multiplier == 1 else f" × {self.multiplier:g}"
        return "{} = {} × {}".format(*self.names) + scaling

    def rules(self, where: Conditions) -> Iterator[Rule]:
        yield Rule(self.names[0], self._formula, where.multiplies(self.names, self.multiplier, self.tolerances))
