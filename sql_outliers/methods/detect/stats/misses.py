"""How far a prediction is usually off, which depends on what it predicts: relations bend, and fan out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....kernels.arrays import Floats
from .scale import Scale

_EDGES = np.array([0, 0.005, 0.02, 0.1, 0.3, 0.7, 0.9, 0.98, 0.995, 1])  # of the bands, as shares of the rows
_FEWEST_ROWS = 20  # in a band
_WEAKEST = 0.75  # A prediction says nothing if its deviation is more than this share of the column's own.
_GRID = np.linspace(-16, 16, 4097)  # of predictions, in standard deviations


@dataclass(frozen=True)
class Misses:
    """The arrays have an entry for each band of predictions."""

    places: Floats
    shifts: Floats
    widths: Floats
    usual_deviation: float  # which the normal model gives where a row has its usual predictors
    widest_deviation: float  # past which there is no opinion

    def adjusted(self, expected: Floats, deviations: Floats) -> tuple[Floats, Floats]:
        """The centre and the width for each prediction."""
        cells = np.clip((expected - _GRID[0]) / (_GRID[1] - _GRID[0]) + 0.5, 0, len(_GRID) - 1).astype(np.intp)
        shifts, variances = self._on_grid
        lacking = np.maximum(deviations**2 - self.usual_deviation**2, 0)
        return expected + shifts[cells], np.sqrt(variances[cells] + lacking)

    def residuals(self, values: Floats, expected: Floats, deviations: Floats) -> Floats:
        centres, widths = self.adjusted(expected, deviations)
        widths[deviations > self.widest_deviation] = np.nan
        return (values - centres) / widths

    @cached_property
    def _on_grid(self) -> tuple[Floats, Floats]:
        """Looking a prediction up is several times quicker than interpolating it."""
        # Beyond the rows that it was fitted on, a straight line is only a guess.
        slopes = np.abs(np.diff(self.shifts) / np.maximum(np.diff(self.places), 0.1))
        bend = np.clip(max(slopes[0], slopes[-1]) if len(slopes) else 0, 0.1, 0.3)
        beyond = _GRID - np.clip(_GRID, self.places[0], self.places[-1])
        shifts, widths = (np.interp(_GRID, self.places, by_band) for by_band in (self.shifts, self.widths))
        return shifts, widths**2 + (beyond * bend) ** 2


def fit_misses(values: Floats, expected: Floats, deviations: Floats, scale: Scale, finest: float) -> Misses:
    """`finest` is the least width."""
    known = np.flatnonzero(np.isfinite(values))
    if len(known) < _FEWEST_ROWS / 2:
        return Misses(np.zeros(1), np.zeros(1), np.ones(1), 1.0, 0.0)
    order = known[np.argsort(expected[known], kind="stable")]
    values, expected, deviations = values[order], expected[order], deviations[order]
    cuts, usual = _cuts(len(order)), float(np.median(deviations))
    places = np.array([band[len(band) // 2] for band in np.split(expected, cuts)])
    shifts, widths = np.zeros(len(places)), np.full(len(places), usual)
    if cuts:
        shifts = np.array([np.median(band) for band in np.split(values - expected, cuts)])
        misses = np.abs(values - expected - np.interp(expected, places, shifts)) * usual / deviations
        widths = np.array([np.quantile(band, 0.85) / 1.44 for band in np.split(misses, cuts)])
        widths = np.maximum(widths, 0.7 * np.median(widths))
    widths = np.hypot(widths, np.maximum(0.5 * scale.steps_at(places), finest))
    return Misses(places, shifts, widths, usual, _WEAKEST * float(np.std(values)))


def _cuts(size: int) -> list[int]:
    """Where each band but the first starts."""
    cuts = [0]
    for cut in np.clip((_EDGES * size).astype(int), _FEWEST_ROWS, size - _FEWEST_ROWS).tolist():
        if cut - cuts[-1] >= _FEWEST_ROWS:
            cuts.append(cut)
    return cuts[1:]
