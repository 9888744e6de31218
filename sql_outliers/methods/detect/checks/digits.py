"""An identifier or a code with a digit more than all the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import roles
from ..baseline import Baseline
from ..check import ColumnCheck, Scores, flagging
from ..rows import Rows

_FEWEST_ROWS = 30
_LEAP = 5  # How many times the next smaller one it is, at least.


@dataclass(frozen=True)
class Digits(ColumnCheck):
    """Such numbers are no quantities, so only their size says anything."""

    kind, looks_for = "format", "extra digits"

    column: str
    limit: float
    exceptions: int

    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        for name in baseline.checked(roles.IDENTIFIER, roles.CODE, kind="number"):
            tally, role = baseline.tally(name), baseline.roles[name]
            # Later batches go on counting where a reference stops.
            if role.is_quantity or tally.total < _FEWEST_ROWS or (baseline.is_reference and role.name != roles.CODE):
                continue
            largest = tally.between(tally.core.values[-1], np.inf)
            leaps = np.flatnonzero(largest.values[1:] > _LEAP * np.maximum(largest.values[:-1], 2))
            limit = _LEAP * max(float(largest.values[leaps[0] if len(leaps) else -1]), 2)
            beyond = tally.between(limit, np.inf)
            if beyond.counts.max(initial=0) < tally.many:
                yield cls(name, limit, beyond.total)

    def score(self, rows: Rows) -> Scores:
        yield self.column, flagging(rows.values[self.column] > self.limit, self.exceptions)

    def problem(self, column: str) -> str:
        return "has more digits than the others"
