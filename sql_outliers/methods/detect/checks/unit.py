"""Values in another unit than the rest of their column, such as heights in centimetres among inches."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ....kernels.arrays import Ints
from .. import roles, vocabulary
from ..baseline import Baseline
from ..check import ColumnCheck, Estimate, Evidence, Scores, flagging
from ..findings import Findings
from ..rows import Rows
from ..stats.scale import usual_step
from ..stats.tally import Tally

# How many of the smaller unit make the larger.
_CONVERSIONS = {
    2.20462: ("kilograms", "pounds"),
    2.54: ("inches", "centimetres"),
    3.28084: ("metres", "feet"),
    12: ("feet", "inches"),
    25.4: ("inches", "millimetres"),
    30.48: ("feet", "centimetres"),
    39.3701: ("metres", "inches"),
    60: ("minutes", "seconds"),
    **{10.0**power: ("", "") for power in (1, 2, 3, 6)},
}
_FEWEST_ROWS, _FEWEST_VALUES = 4, 10
_FEWEST_UNNAMED = 20  # rows, to believe in a factor such as 2.54 where the name does not suggest one
_LARGEST_SHARE = 0.4


@dataclass(frozen=True)
class Unit(ColumnCheck):
    kind, looks_for, evidence, removes = "unit", "mixed units", Evidence.REPAIR, True

    column: str
    factor: float  # what a value in the other unit is too large by
    low: float  # of the values in the other unit, as is `high`
    high: float
    count: int
    units: tuple[str, str]  # the other one and the column's; empty for a power of ten

    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        for name in baseline.checked(roles.MEASURE, kind="number"):
            tally = baseline.tally(name)
            if not tally.total or tally.core.values[0] < 0:
                continue
            clusters = _clusters(tally.positive, usual_step(tally))
            main = max(clusters, key=lambda cluster: cluster.total)
            if len(main.values) < _FEWEST_VALUES or main.total < (1 - _LARGEST_SHARE) * tally.total:
                continue
            for other in clusters:
                if other is main or not (size := _conversion(other, main, vocabulary.is_dimension(name))):
                    continue
                low, high = other.values[[0, -1]].tolist()
                if not baseline.explaining((baseline.values[name] >= low) & (baseline.values[name] <= high), name):
                    larger, smaller = _CONVERSIONS[size]
                    factor, units = (size, (smaller, larger)) if low > main.values[0] else (1 / size, (larger, smaller))
                    yield cls(name, factor, low / 1.1, high * 1.1, other.total, units)

    def score(self, rows: Rows) -> Scores:
        values = rows.values[self.column]
        yield self.column, flagging((values >= self.low) & (values <= self.high), self.count)

    def estimate(self, rows: Rows, column: str, at: Ints, sigmas: float) -> Estimate:
        return Estimate.exactly(rows.columns[column].values[at] / self.factor)

    def complaint(self, findings: Findings, rows: Rows) -> str:
        return f" {self.problem(self.column)}"

    def problem(self, column: str) -> str:
        if all(self.units):
            return "looks like {} among {}".format(*self.units)
        size = f"{self.factor:,.0f} times too large" if self.factor > 1 else f"{1 / self.factor:,.0f} times too small"
        return f"looks {size}, as if in another unit"


def _clusters(tally: Tally, step: float) -> list[Tally]:
    """Positive values, split wherever the next is so much larger that the gap cannot be part of a tail."""
    if len(tally.values) < _FEWEST_VALUES:
        return [tally]
    low, high = tally.quantiles(0.35, 0.65)
    gaps = np.flatnonzero(tally.values[1:] > tally.values[:-1] * max(1.2, high / low))
    # From 1 to 2 is a large ratio, but only one step.
    gaps = gaps[tally.values[gaps + 1] - tally.values[gaps] > 5 * step]
    cuts = [0, *(gaps + 1).tolist(), len(tally.values)]
    return [tally.where(slice(start, stop)) for start, stop in zip(cuts, cuts[1:], strict=False)]


def _conversion(other: Tally, main: Tally, is_dimension: bool) -> float:
    """The factor that makes the other cluster look like the main one, in both its centre and its spread; or 0."""
    if other.total < _FEWEST_ROWS or len(other.values) < min(other.total / 2, _FEWEST_VALUES):
        return 0.0
    (centre, spread), (main_centre, main_spread) = _in_logs(other), _in_logs(main)
    distance = abs(centre - main_centre)
    size = min(_CONVERSIONS, key=lambda size: abs(np.log(size) - distance))
    gap = np.log(max(other.values[0] / main.values[-1], main.values[0] / other.values[-1]))
    if distance < 5.5 * main_spread or gap < max(main_spread, 2 * spread) or spread > 2 * main_spread:
        return 0.0
    if other.total < 10 and main_spread > 0.35:
        return 0.0  # A few values may be the far end of so long a tail.
    if size >= 100:
        # Nothing natural is just a thousand times apart, so a run of such values need only lie among the others.
        converted = np.exp(centre - np.sign(centre - main_centre) * np.log(size))
        return size if main.values[0] / 1.2 <= converted <= main.values[-1] * 1.2 else 0.0
    low, high = other.core.values[[0, -1]] * size ** np.sign(main_centre - centre)
    if low < main.values[0] / 1.2 or high > main.values[-1] * 1.2:
        return 0.0
    is_centred = abs(np.log(size) - distance) < main_spread * (0.3 + 2.5 / other.total**0.5)
    is_minority = _FEWEST_UNNAMED <= other.total <= main.total / 4 or (size == 10 and other.total <= main.total / 4)
    is_believable = is_dimension or (is_minority and main_spread < 0.25)
    return size if is_centred and is_believable and (other.total < 10 or spread > main_spread / 2) else 0.0


def _in_logs(tally: Tally) -> tuple[float, float]:
    low, middle, high = np.log(tally.quantiles(0.16, 0.5, 0.84))
    return middle, (high - low) / 2
