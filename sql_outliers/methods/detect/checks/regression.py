"""Predicts each of some measures from the others, for the check of relations."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ....kernels.arrays import Floats, Ints
from ..baseline import Baseline
from ..rows import Rows
from ..stats.gaussian import Gaussian
from ..stats.misses import Misses, fit_misses
from ..stats.scale import Scale
from .context import SIGMA_IF_EXACT, Context

_FINEST = 0.025  # standard deviations of a column. A smaller miss is no error, however exact the relation.
_ROWS_AT_ONCE = 16_000


@dataclass(frozen=True, eq=False)
class Regression:
    """Its arrays have a line for each column, and in that an entry for each row."""

    names: tuple[str, ...]
    scales: tuple[Scale, ...]
    contexts: tuple[Context, ...]  # With their centres as predictors, a relation may hold within groups as well.
    gaussian: Gaussian
    misses: tuple[Misses, ...] = ()  # how far each column's predictions are usually off

    @classmethod
    def fit(cls, baseline: Baseline, names: tuple[str, ...], contexts: tuple[Context, ...]) -> Self:
        scales = tuple(map(baseline.scale, names))
        _, points = _points(baseline, baseline.sample, names, scales, contexts)
        gaussian = Gaussian.fit(points, len(names))
        expected, deviations = gaussian.predict(points)
        exact = [context.column for context in contexts if context.by_group.is_exact]

        def misses_of(index: int) -> Misses:
            finest = SIGMA_IF_EXACT if names[index] in exact else _FINEST
            return fit_misses(points[index], expected[index], deviations[index], scales[index], finest)

        return cls(names, scales, contexts, gaussian, tuple(baseline.in_parallel(misses_of, range(len(names)))))

    def points(self, rows: Rows, at: Ints | slice) -> tuple[Floats, Floats]:
        """The scaled values, and what to predict them from: the trusted values and the groups' centres."""
        return _points(rows, at, self.names, self.scales, self.contexts)

    def residuals(self, rows: Rows) -> Floats:
        residuals = np.empty((len(self.names), rows.size))

        def fill(start: int) -> None:
            at = slice(start, start + _ROWS_AT_ONCE)
            values, points = self.points(rows, at)
            residuals[:, at] = self.missed_by(values, *self.gaussian.predict(points))

        rows.in_parallel(fill, range(0, rows.size, _ROWS_AT_ONCE))
        return residuals

    def missed_by(self, values: Floats, expected: Floats, deviations: Floats) -> Floats:
        lines = zip(self.misses, values, expected, deviations, strict=True)
        return np.array([misses.residuals(*line) for misses, *line in lines])

    def leans_on(self, index: int) -> tuple[str, ...]:
        """The columns behind the three predictors, at most, that count most for this one."""
        weights = self.gaussian.weights(index)
        heaviest = [other for other in np.argsort(-weights)[:3] if weights[other] >= weights.max() / 10]
        sources = [(name,) for name in self.names] + [context.groups.names for context in self.contexts]
        return tuple(dict.fromkeys(name for other in sorted(heaviest) if other != index for name in sources[other]))


def _points(
    rows: Rows, at: Ints | slice, names: tuple[str, ...], scales: tuple[Scale, ...], contexts: tuple[Context, ...]
) -> tuple[Floats, Floats]:
    values = np.array([rows.scaled(name, scale)[at] for name, scale in zip(names, scales, strict=True)])
    points = np.vstack([values, *(context.centres(rows, at) for context in contexts)])
    points[: len(names)][np.array([rows.bad[name][at] for name in names])] = np.nan
    return values, points
