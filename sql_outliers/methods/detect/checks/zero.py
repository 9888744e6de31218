"""A zero that stands for a missing value: a blood pressure of 0, or a price of 0."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from .. import roles, vocabulary
from ..baseline import Baseline
from ..check import ColumnCheck, Rule, Scores, flagging
from ..conditions import Conditions
from ..rows import Rows
from ..stats.scale import precision, usual_step
from ..stats.tally import Tally

_FEWEST_ROWS = 3  # A rarer one is left to the checks that say how far off it is.
_FEWEST_VALUES = 15  # With fewer, 0 is one tariff among others.


@dataclass(frozen=True)
class Zero(ColumnCheck):
    kind, looks_for, removes, is_by_value = "placeholder", "placeholders", True, True

    column: str
    count: int

    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        for name in baseline.checked(roles.MEASURE, kind="number"):
            tally = baseline.tally(name)
            count, others = tally.count_of(0), tally.without(0)
            if 0 < count < _FEWEST_ROWS or len(others.values) < _FEWEST_VALUES:
                continue
            is_named = vocabulary.is_never_zero(name) and count <= tally.total / 20 and others.core.values[0] > 0
            may_be_missing = count < tally.total / 2 or vocabulary.is_never_zero(name)
            may_be_missing &= count > 0 and not vocabulary.is_often_zero(name)
            is_apart = may_be_missing and _is_apart(others, count / tally.total)
            # Where a category goes with the zeros, as unemployment goes with no wage, they are real.
            if (is_named or is_apart) and not baseline.explaining(baseline.values[name] == 0, name):
                yield cls(name, count)

    def score(self, rows: Rows) -> Scores:
        yield self.column, flagging(rows.values[self.column] == 0, self.count)

    def problem(self, column: str) -> str:
        return "cannot be a real value, and may stand for a missing one"

    def rules(self, where: Conditions) -> Iterator[Rule]:
        yield Rule(self.column, f"{self.column} is not 0", where.between(self.column, 0, 0).negated())


def _is_apart(others: Tally, share: float) -> bool:
    """Whether the other values keep well away from 0, on either side of it."""
    core, [middle] = others.core.values, others.quantiles(0.5)
    nearest = core[0] if middle > 0 else -core[-1]
    needed = 0.45 if share <= 0.1 else 0.5
    if precision(others.values) < 1e-3:
        needed = 0.9  # Such values were computed, and 0 may be the logarithm of 1.
    return bool(nearest > max(needed * abs(middle), 5 * usual_step(others)))
