"""An axis that shows the normal rows well, and the bins along it."""

from typing import Any, NamedTuple

import altair as alt
import numpy as np

from ...kernels.arrays import Floats, Ints
from .style import text
from .subject import Subject, numbers

_FARTHEST = 1.5  # An outlier more spans of the normal rows away than this is pinned to the edge.


class Axis(NamedTuple):
    name: str
    is_time: bool
    start: float
    width: float  # of a bin
    bins: int

    @property
    def end(self) -> float:
        return self.start + self.width * self.bins

    def drawn(self, values: Floats | float) -> Any:
        """Vega counts time in milliseconds."""
        return (np.clip(values, self.start, self.end) * (1000 if self.is_time else 1)).tolist()

    def holds(self, values: Floats) -> Any:
        return (values >= self.start) & (values <= self.end)

    def bin_of(self, values: Floats) -> Ints:
        """As sql/plots/bins.sql has it."""
        return np.floor(np.clip((values - self.start) / self.width + 1, 0, self.bins + 1)).astype(np.int64) - 1

    def channel(self, kind: Any, field: str) -> Any:
        domain = [self.drawn(self.start), self.drawn(self.end)]
        scale = alt.Scale(domain=domain, nice=False, zero=False, type="utc" if self.is_time else "linear")
        return kind(field, type="temporal" if self.is_time else "quantitative", title=text(self.name), scale=scale)


def usual_values(sample: Floats, outliers: Floats) -> Floats:
    """The sample, less any values that would squeeze the rest into a corner."""
    sample = sample[np.isfinite(sample)]
    if not len(sample):
        return np.zeros(1)
    others = sample[~np.isin(sample, outliers)]
    low, high = np.quantile(others if len(others) > len(sample) / 2 else sample, [0.002, 0.998], method="nearest")
    return np.extract((sample >= 2 * low - high) & (sample <= 2 * high - low), sample)


def fit_axis(name: str, is_time: bool, sample: Floats, outliers: Floats, bins: int) -> Axis:
    """`outliers` are kept in view if they are near enough, and may hold the ends of a range too."""
    usual, outliers = usual_values(sample, outliers), outliers[np.isfinite(outliers)]
    low, high = float(usual.min()), float(usual.max())
    span = high - low or abs(high) or 1.0
    near = outliers[(outliers >= low - _FARTHEST * span) & (outliers <= high + _FARTHEST * span)]
    low, high = min(low, near.min(initial=low)), max(high, near.max(initial=high))
    margin = 0.06 * (high - low or span)
    width, start = (high - low + 2 * margin) / bins, low - margin
    # Bins that are no multiple of the values' own step would hold one step or two by turns.
    distinct, counts = np.unique(usual, return_counts=True)
    steps = np.diff(distinct[counts > counts.mean() / 2])
    if len(steps) > 1 and counts.mean() > 2 and (step := float(np.median(steps))) > width / 8:
        width = step * float(np.ceil(width / step))
        start = float(usual.min() - step / 2 - width * np.ceil((usual.min() - start) / width))
    return Axis(name, is_time, float(start), float(width), int(np.ceil((high + margin - start) / width)))


def count_in_bins(subject: Subject, axes: list[Axis], drawn: Floats) -> tuple[Ints, int]:
    """The source's rows in each bin, less the outliers that are `drawn`, and how many others lie beyond the axes."""
    grids = tuple((axis.start, axis.width, axis.bins) for axis in axes)
    found = numbers(subject.ask("bins", [axis.name for axis in axes], grids=grids)).astype(np.int64)
    counts = np.zeros([axis.bins + 2 for axis in axes], np.int64)
    counts[tuple(found[:, :-1].T + 1)] = found[:, -1]
    finite = drawn[np.isfinite(drawn).all(axis=1)]
    np.subtract.at(counts, tuple(axis.bin_of(values) + 1 for axis, values in zip(axes, finite.T, strict=True)), 1)
    inside = counts[(slice(1, -1),) * len(axes)]
    return inside, int(counts.sum() - inside.sum())
