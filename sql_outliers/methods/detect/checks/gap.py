"""A value in the empty space between two modes of its column."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ....kernels.arrays import Floats, Ints
from .. import roles
from ..baseline import Baseline
from ..check import ColumnCheck, Estimate, Evidence, Scores
from ..findings import Findings
from ..rows import Rows
from ..stats.scale import Scale
from ..stats.tails import Tails, fit_tails

_FEWEST_ROWS, _FEWEST_VALUES = 50, 20  # of a mode
_MOST_INSIDE = 5


@dataclass(frozen=True)
class Gap(ColumnCheck):
    kind, looks_for, evidence = "gap", "values between its modes", Evidence.DISTANCE

    column: str
    scale: Scale
    centres: tuple[float, float]  # of the mode below and the mode above, as are the tails
    tails: tuple[Tails, Tails]

    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        for name in baseline.varied(roles.MEASURE):
            scale, tally = baseline.scale(name), baseline.tally(name)
            modes = _modes(tally.without(scale.spike).ascending())
            for below, above in zip(modes, modes[1:], strict=False):
                if min(np.count_nonzero(np.diff(mode)) for mode in (below, above)) < _FEWEST_VALUES:
                    continue
                scaled = scale.scaled(below), scale.scaled(above)
                low, high = (float(mode[len(mode) // 2]) for mode in scaled)
                tails = fit_tails(scaled[0] - low, scale.least_sigma), fit_tails(scaled[1] - high, scale.least_sigma)
                if low + tails[0].high.limit < high - tails[1].low.limit:
                    yield cls(name, scale, (low, high), tails)

    def score(self, rows: Rows) -> Scores:
        yield self.column, np.minimum(*self._from_each_mode(rows.scaled(self.column, self.scale)))

    def estimate(self, rows: Rows, column: str, at: Ints, sigmas: float) -> Estimate:
        """By the nearer mode."""
        is_lower = np.less(*self._from_each_mode(self.scale.scaled(rows.columns[column].values[at])))
        lower, upper = (
            Estimate.around(np.full(len(at), centre), 1.0, self.scale, tails, sigmas)
            for centre, tails in zip(self.centres, self.tails, strict=True)
        )
        return Estimate(*np.where(is_lower, lower, upper))

    def grounds(self, findings: Findings, rows: Rows) -> str:
        return ", the nearer of two separate clusters"

    def problem(self, column: str) -> str:
        return "lies in the gap between two clusters"

    def _from_each_mode(self, scaled: Floats) -> tuple[Floats, Floats]:
        return self.tails[0].high.sigmas(scaled - self.centres[0]), self.tails[1].low.sigmas(self.centres[1] - scaled)


def _modes(ascending: Floats) -> list[Floats]:
    """The values, split wherever a stretch with hardly any is wider than the bulk on either side of it."""
    margin = max(_FEWEST_ROWS, len(ascending) // 20)
    if len(ascending) <= 2 * margin + _MOST_INSIDE:
        return [ascending]
    inner = ascending[margin:-margin]
    start = margin + int((inner[_MOST_INSIDE:] - inner[:-_MOST_INSIDE]).argmax())
    below, above = ascending[: start + 1], ascending[start + _MOST_INSIDE :]
    nearer_halves = below[-len(below) // 10] - below[-len(below) // 4], above[len(above) // 4] - above[len(above) // 10]
    if above[0] - below[-1] <= 10 * min(nearer_halves) or not max(nearer_halves):
        return [ascending]
    return _modes(below) + _modes(above)
