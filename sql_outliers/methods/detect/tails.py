"""Turns residuals into sigmas by each tail's own shape.

A residual at the 99th percentile is 2.33 sigmas. Beyond it, sigmas grow at the rate at which they did
from the 90th to the 99th. So a long tail is forgiven, and a hard edge is not.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Floats

_GAP = 4  # Values past so wide a jump are not part of the tail, however many they are.


class Tails(NamedTuple):
    """Each field has the low side, then the high one, and in those an entry for each column."""

    knees: Floats
    knee_sigmas: Floats
    units: Floats  # the residual that one more sigma takes

    def sigmas(self, residuals: Floats) -> Floats:
        inner = np.minimum(np.maximum(residuals, -self.knees[0]), self.knees[1])
        outer, slopes = residuals - inner, self.knee_sigmas / self.knees
        sigmas: Floats = np.maximum(
            inner * slopes[1] + outer / self.units[1], inner * -slopes[0] - outer / self.units[0]
        )
        sigmas += 0.0  # No score reads -0.
        return sigmas

    def reach(self, sigmas: float) -> Floats:
        """The size of a residual of so many sigmas, on each side."""
        beyond = np.maximum(sigmas - self.knee_sigmas, 0)
        reach: Floats = self.knees * np.minimum(sigmas / self.knee_sigmas, 1) + beyond * self.units
        return reach


def fit_tails(residuals: Floats, least_units: Floats) -> Tails:
    """`residuals` has a column for each measure, with NaN where there is none."""
    fitted = [_fit_column(column, least) for column, least in zip(residuals.T, least_units, strict=True)]
    return Tails(*np.array(fitted).reshape(-1, 2, 3).transpose(2, 1, 0))


def _fit_column(residuals: Floats, least_unit: float) -> list[tuple[float, float, float]]:
    ascending = np.sort(residuals[np.isfinite(residuals)])
    if len(ascending) < 4:
        return [(np.nan, np.nan, np.nan)] * 2
    sides = [_fit_side(-ascending, least_unit), _fit_side(ascending[::-1], least_unit)]
    # A short side is known less well in a small sample.
    least_unit = max(least_unit, max(knee / sigmas for knee, sigmas, _ in sides) * min(0.5, 2 / len(ascending) ** 0.5))
    return [(max(knee, least_unit * sigmas), sigmas, max(unit, least_unit)) for knee, sigmas, unit in sides]


def _fit_side(descending: Floats, least_unit: float) -> tuple[float, float, float]:
    top = descending[: len(descending) // 20 + 1]
    jumps = np.flatnonzero((top[:-1] > _GAP * top[1:]) & (top[1:] > least_unit))
    descending = descending[jumps[-1] + 1 :] if len(jumps) else descending
    size = len(descending)
    outer = max(size // 100, min(3, size // 12), 1)
    inner = min(max(size // 10, 4 * outer), size // 2)
    outer_sigmas, inner_sigmas = (NormalDist().inv_cdf(1 - (rank + 0.5) / size) for rank in (outer, inner))
    knee, outer_sigmas = max(descending[outer], 0.0), max(outer_sigmas, 0.3)
    slope = (knee - descending[inner]) / max(outer_sigmas - inner_sigmas, 0.3)
    return knee, outer_sigmas, max(slope, knee / outer_sigmas * min(1, 0.35 + 5 / size**0.5))
