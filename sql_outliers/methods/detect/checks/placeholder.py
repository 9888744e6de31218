"""A value that only stands for a missing one, such as -999 or 1900-01-01, at any share of its column."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ....kernels.arrays import Floats, Ints
from ....reasons.typos import SENTINELS
from .. import roles
from ..baseline import Baseline
from ..check import ColumnCheck, Scores, certain
from ..rows import Rows
from ..stats.tally import Tally

_REFUSAL_CODES = [-7, -8, -9, -77, -88, -97, -98]
_SURVEY_CODES = [97, 98, 99, 99.9, 99.99, 777, 888, 996, 997, 998, 7777, 8888, 9997, 9998]
_CODES = {*SENTINELS.tolist(), *_SURVEY_CODES, *_REFUSAL_CODES}
_EPOCHS = ["0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1904-01-01", "1970-01-01"]
_DAYS = set(np.array([*_EPOCHS, "2099-12-31", "2999-12-31", "9999-12-31"], "datetime64[D]").astype(float).tolist())
_DAY = 86400
_FEWEST_ROWS = 3  # A rarer one is left to the checks that say how far off it is.
_MANY_VALUES = 10


@dataclass(frozen=True)
class Placeholder(ColumnCheck):
    kind, looks_for, removes, is_by_value = "placeholder", "placeholders", True, True

    column: str
    values: Floats
    counts: Ints

    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        for name in baseline.checked(kind="number") + baseline.checked(kind="time"):
            tally, role = baseline.tally(name), baseline.roles[name].name
            is_time = baseline.columns[name].kind == "time"
            if role != roles.IDENTIFIER and len(places := _at_the_ends(tally, is_time)):
                yield cls(name, tally.values[places], tally.counts[places])

    def score(self, rows: Rows) -> Scores:
        scores = np.zeros(rows.size)
        for value, count in zip(self.values, self.counts, strict=True):
            scores[rows.values[self.column] == value] = certain(count)
        yield self.column, scores

    def problem(self, column: str) -> str:
        return "is a placeholder for a missing value"


def _at_the_ends(tally: Tally, is_time: bool) -> list[int]:
    """The places of the placeholders. Several may lie together, as 97, 98 and 99 do."""
    if len(tally.values) < 3:
        return []
    ends = sorted({*range(len(tally.values))[:4], *range(len(tally.values))[-4:]})
    if is_time:
        suspects = [place for place in ends if tally.values[place] / _DAY in _DAYS]
    else:
        suspects = [place for place in ends if _could_be_code(tally, place)]
    real = tally.without(*tally.values[suspects])
    if len(real.values) < 2:
        return []
    is_apart = _is_date_apart if is_time else _is_number_apart
    return [place for place in suspects if is_apart(tally.values[place], int(tally.counts[place]), real)]


def _could_be_code(tally: Tally, place: int) -> bool:
    value, count = tally.values[place], tally.counts[place]
    is_heaped_negative = value < 0 and value == round(value) and count >= tally.many
    return bool(count >= _FEWEST_ROWS and (value in _CODES or is_heaped_negative or (value == -1 and place == 0)))


def _is_date_apart(value: float, count: int, real: Tally) -> bool:
    gap, span = max(real.values[0] - value, value - real.values[-1]), np.ptp(real.core.values)
    return bool(gap > max(366 * _DAY, span / 4))


def _is_number_apart(value: float, count: int, real: Tally) -> bool:
    core, [middle] = real.core.values, real.quantiles(0.5)
    is_varied, step = len(real.values) >= _MANY_VALUES, float(np.median(np.diff(real.values)))
    if value > 0:
        # 999 is a price like any other where prices end in 9.
        is_price_point = (real.values % 10 == 9).mean() >= (0.3 if is_varied else 1)
        is_beyond = real.between(value, np.inf).total <= count / 10
        return is_beyond and value - core[-1] > max(2 * (core[-1] - middle), 10 * step) and not is_price_point
    if core[0] < 0 or real.negative.total > count / 10:
        return bool(core[0] - value > (1 if value in _CODES else 2) * np.ptp(core) and (is_varied or value in _CODES))
    # Nothing else is negative. But a run of whole numbers may simply start at -1.
    others = real.between(0, np.inf)
    is_detached = others.values[0] - value > 3 * step and not real.count_of(value + 1)
    is_heap = is_varied and count > 3 * others.counts[:3].max()
    return bool((is_detached and (is_varied or value in _CODES or value % 100 == 0)) or is_heap)
