"""The model of a one-column method: a normal range for each group."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Floats, Ints, Mask, for_rows, reduce_runs
from ..kernels.stats.deviations import mean_and_deviation
from ..kernels.stats.rounding import NO_SPREAD, SAME_VALUE

SIGMAS_A_MEAN_DEVIATION = 1.2533  # in a normal distribution


@dataclass(frozen=True)
class Ranges:
    """A value scores how many spreads it lies outside `lower` to `upper`, and is flagged above `cut`.

    sql/steps/range_scores.sql has the same in SQL.
    """

    origin: Floats  # The next three are measured from here, so that nothing cancels.
    centre: Floats
    lower: Floats
    upper: Floats
    spread: Floats
    cut: Floats
    highest: Floats  # the most that one of the group's own rows could score
    noted: Mask  # whether a reason adds the method's note

    def safe_bounds(self) -> tuple[Floats, Floats]:
        """No value strictly between them is flagged."""
        rounding = np.abs(self.origin + self.centre) / 1e15
        reach = np.where(self.spread > 0, self.cut * self.spread * 0.999999, rounding)
        return self.origin + (self.lower - reach), self.origin + (self.upper + reach)

    def verdicts(self, groups: Ints, values: Floats, excess: Floats, are_new: bool) -> tuple[Floats, Mask]:
        """Scores and flags, from how far outside each value is. `are_new` says that none is in the baseline."""
        spread = self.spread[groups]
        differs = are_new & (excess > SAME_VALUE * np.abs(self.origin + self.centre)[groups])
        scores = np.where(spread > 0, excess / spread, np.where(differs, np.inf, 0))
        return scores, scores > self.cut[groups]

    def details(self, groups: Ints, values: Floats) -> tuple[Floats, Floats]:
        """Each value's critical score, and its test statistic if it has one."""
        return np.broadcast_to(self.cut[groups], len(values)), np.broadcast_to(np.nan, len(values))


class Quantiles(NamedTuple):
    lower: Floats
    centre: Floats
    upper: Floats
    spread: Floats


def around_the_mean(values: Floats, offsets: Ints, cut: Floats | float, highest: Floats) -> Ranges:
    """The spread is the sample standard deviation."""
    origin, centre, deviation = mean_and_deviation(values, offsets)
    spread = np.where(deviation > NO_SPREAD * np.abs(origin), deviation, 0)
    return Ranges(origin, centre, centre, centre, spread, np.full(len(origin), cut), highest, spread < 0)


def around_the_median(
    values: Floats, offsets: Ints, found: Quantiles, cut: float, sigmas_a_spread: float, highest: tuple[float, ...]
) -> Ranges:
    """`highest` is the most that a value can score among 1, 2, … rows. Among more, there is no bound.

    Where over half the values are equal the spread is 0, and a sigma from the mean absolute deviation stands in.
    """
    lower, centre, upper, spread = found
    sizes, rounding = np.diff(offsets), NO_SPREAD * np.abs(centre)
    most, noted = np.array([0, *highest, np.inf])[np.minimum(sizes, len(highest) + 1)], spread <= rounding
    if noted.any():
        factor = SIGMAS_A_MEAN_DEVIATION * sigmas_a_spread
        stand_in = factor * reduce_runs(np.add, np.abs(values - for_rows(centre, offsets)), offsets) / sizes
        spread = np.where(noted, np.where(stand_in > rounding, stand_in, 0), spread)
        noted &= spread > 0
        most = np.where(noted, sizes / factor, most)
    return Ranges(np.zeros(len(sizes)), centre, lower, upper, spread, np.full(len(sizes), cut), most, noted)
