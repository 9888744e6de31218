"""A value that many rows hold is no outlier, however far it is from an estimate, unless it breaks a rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ....kernels.arrays import Floats, Ints, Mask
from .. import roles
from ..baseline import Baseline
from ..check import Check, ColumnCheck, Scores
from ..rows import Rows
from ..stats.tally import Tally


@dataclass(frozen=True)
class Held(ColumnCheck):
    """It flags nothing. It excuses a value that the other checks object to in most of the many rows that hold it."""

    kind, looks_for = "held", ""

    column: str
    values: Floats

    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        for name in baseline.checked(roles.MEASURE):
            tally, flagged = baseline.tally(name), Tally.of(baseline.values[name][baseline.bad[name]])
            is_held = flagged.counts >= np.maximum(tally.many, tally.counts_of(flagged.values) / 2)
            if is_held.any():
                yield cls(name, flagged.values[is_held])

    def score(self, rows: Rows) -> Scores:
        return iter(())

    def excuses(self, rows: Rows, other: Check, column: str, at: Ints, scores: Floats) -> Mask:
        return np.isin(rows.values[column][at], self.values) & (other.kind in ("group", "relation"))

    def problem(self, column: str) -> str:
        return "is held by many rows"
