"""Predicts each of some measures from the others, for the check of relations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ....kernels.arrays import Floats, Ints
from ..baseline import Baseline
from ..rows import Groups, Rows
from ..stats.gaussian import Gaussian
from ..stats.groups import SIGMA_IF_EXACT, GroupFit, best_categories, fit_groups
from ..stats.misses import Misses, fit_misses
from ..stats.scale import Scale

ROWS_A_PREDICTOR = 10

_FINEST = 0.025  # standard deviations of a column. A smaller miss is no error, however exact the relation.
_ROWS_AT_ONCE = 16_000


class Effect(NamedTuple):
    """How categories shift a measure. With these as predictors, a relation may hold within groups as well."""

    column: str
    groups: Groups
    by_group: GroupFit


@dataclass(frozen=True, eq=False)
class Regression:
    """Its arrays have a line for each column, and in that an entry for each row."""

    names: tuple[str, ...]
    scales: tuple[Scale, ...]
    effects: tuple[Effect, ...]
    gaussian: Gaussian
    misses: tuple[Misses, ...]  # how far each column's predictions are usually off

    @classmethod
    def fit(cls, baseline: Baseline, names: tuple[str, ...], effects: list[Effect]) -> Self:
        scales, room = tuple(map(baseline.scale, names)), baseline.size // ROWS_A_PREDICTOR - len(names)
        exact, effects = [effect.column for effect in effects if effect.by_group.is_exact], effects[:room]
        _, points = _points(baseline, baseline.sample, names, scales, effects)
        gaussian = Gaussian.fit(points, len(names))
        expected, deviations = gaussian.predict(points)
        # A grade may say little about a price until the size is allowed for.
        missed = zip(names, points[: len(names)] - expected, strict=True)
        found = (_effect(baseline, name, misses) for name, misses in missed if name not in exact)
        if hidden := [effect for effect in found if effect]:
            effects = (effects + hidden)[:room]
            _, points = _points(baseline, baseline.sample, names, scales, effects)
            gaussian = Gaussian.fit(points, len(names))
            expected, deviations = gaussian.predict(points)

        def misses_of(index: int) -> Misses:
            finest = SIGMA_IF_EXACT if names[index] in exact else _FINEST
            return fit_misses(points[index], expected[index], deviations[index], scales[index], finest)

        return cls(names, scales, tuple(effects), gaussian, tuple(baseline.in_parallel(misses_of, range(len(names)))))

    def points(self, rows: Rows, at: Ints | slice) -> tuple[Floats, Floats]:
        """The scaled values, and what to predict them from: the trusted values and the groups' centres."""
        return _points(rows, at, self.names, self.scales, self.effects)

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
        sources = [(name,) for name in self.names] + [effect.groups.names for effect in self.effects]
        return tuple(dict.fromkeys(name for other in sorted(heaviest) if other != index for name in sources[other]))


def _effect(baseline: Baseline, name: str, misses: Floats) -> Effect | None:
    """Of the categories that explain what the sampled rows miss their predictions by, if any do."""
    if not (categories := best_categories(misses, baseline.categories_for(name))):
        return None
    groups = baseline.groups(*categories)
    return Effect(name, groups, fit_groups(misses, groups.trusted(baseline, baseline.sample), groups.count, _FINEST, 0))


def _points(
    rows: Rows, at: Ints | slice, names: tuple[str, ...], scales: tuple[Scale, ...], effects: Sequence[Effect]
) -> tuple[Floats, Floats]:
    values = np.array([rows.scaled(name, scale)[at] for name, scale in zip(names, scales, strict=True)])
    points = np.vstack([values, *(own.by_group.known_centres()[own.groups.trusted(rows, at)] for own in effects)])
    points[: len(names)][np.array([rows.bad[name][at] for name in names])] = np.nan
    return values, points
