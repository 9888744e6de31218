"""What Rosner's test leaves: the mean and deviation of the values that it kept, and the steps that it took."""

from dataclasses import dataclass

import numpy as np

from ...core.ranges import Ranges
from ...kernels.arrays import Floats, Ints, Mask, pairs
from ...kernels.stats.esd import Steps, run_tests


@dataclass(frozen=True)
class TestedRanges(Ranges):
    low_flagged: Floats  # the innermost value that was removed from each end
    high_flagged: Floats
    steps: Steps

    def safe_bounds(self) -> tuple[Floats, Floats]:
        return self.low_flagged, self.high_flagged

    def verdicts(self, groups: Ints, values: Floats, excess: Floats, are_new: bool) -> tuple[Floats, Mask]:
        flagged, spread = (
            (values <= self.low_flagged[groups]) | (values >= self.high_flagged[groups]),
            self.spread[groups],
        )
        return np.where(spread > 0, excess / spread, np.where(flagged, np.inf, 0)), flagged

    def details(self, groups: Ints, values: Floats) -> tuple[Floats, Floats]:
        """Of equal values, all get those of the first step that tested one."""
        groups = np.broadcast_to(groups, len(values))
        criticals, statistics = self.cut[groups], np.full(len(values), np.nan)
        taken = np.flatnonzero(~np.isnan(self.steps.values))
        tested, firsts = np.unique(pairs(self.steps.groups[taken], self.steps.values[taken]), return_index=True)
        rows = np.flatnonzero(np.isin(values, tested.imag))
        wanted = pairs(groups[rows], values[rows])
        places = np.minimum(np.searchsorted(tested, wanted), len(tested) - 1)
        is_found = tested[places] == wanted
        rows, steps = rows[is_found], taken[firsts[places[is_found]]]
        criticals[rows], statistics[rows] = self.steps.criticals[steps], self.steps.statistics[steps]
        return criticals, statistics


def fit_tests(values: Floats, offsets: Ints, alpha: float, most_steps: int, direction: str) -> TestedRanges:
    (origin, centre, spread, cut, low, high, capped), steps = run_tests(values, offsets, alpha, most_steps, direction)
    highest = np.full_like(cut, np.inf)
    return TestedRanges(origin, centre, centre, centre, spread, cut, highest, capped > 0, low, high, steps)
