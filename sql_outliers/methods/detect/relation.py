"""Each measure given the row's others: a normal model, fitted without the rows that break it."""

from collections.abc import Iterator

import numpy as np

from ...core.table import levels_of
from ...kernels.arrays import Floats, Ints, Mask

_ROUNDS = 6
_TRIM = 5  # in robust standard deviations
_RIDGE = 1e-7
_CELLS_AT_ONCE = 500_000


class Relation:
    """Columns past the first `measures` only help to predict. NaN is missing."""

    def __init__(self, sample: Floats, measures: int) -> None:
        self.measures, known = measures, np.isfinite(sample)
        self._leanings: dict[tuple[int, bytes], list[int]] = {}
        squares = (np.where(known, sample, 0) ** 2).sum(axis=0)
        self._set(np.zeros(sample.shape[1]), np.diag(squares / np.maximum(known.sum(axis=0), 1)))
        self._refit(sample)
        for _ in range(_ROUNDS):
            expected, deviations = self.predict(sample)
            misses = np.nan_to_num(np.abs(sample[:, :measures] - expected) / deviations)
            limits = np.maximum(_TRIM * np.quantile(misses, 0.95, axis=0) / 1.96, 1)
            # A row is judged by its worst cell, and no more than a tenth are ever left out.
            worst = (misses / limits).max(axis=1)
            self._refit(sample[worst <= max(1, np.quantile(worst, 0.9))])

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """Each measure's conditional mean and deviation; for a missing one, given all that the row has."""
        gaps, precisions = points - self.mean, np.empty_like(points)
        precisions[:] = np.diagonal(self.precision)
        missing = np.isnan(gaps)
        for rows, lacks, covariances, which in self._fill(gaps, missing):
            # What the missing columns would have told of each other one is lost.
            ties = self.precision[lacks]
            left = np.diagonal(self.precision) - (ties * (covariances @ ties)).sum(axis=1)
            np.put_along_axis(left, lacks, 1 / np.diagonal(covariances, axis1=1, axis2=2), axis=1)
            precisions[rows] = left[which]
        own = np.s_[:, : self.measures]
        misses = np.where(missing[own], 0, gaps @ self.precision[own] / precisions[own])
        return (gaps + self.mean)[own] - misses, precisions[own] ** -0.5

    def leans_on(self, measure: int, known: bytes) -> list[int]:
        """The three measures, at most, that weigh most in predicting this one from those known."""
        if (measure, known) not in self._leanings:
            has, weights = np.flatnonzero(np.frombuffer(known, bool)), np.zeros(len(self.mean))
            weights[has] = np.linalg.solve(self.covariance[has[:, None], has], self.covariance[has, measure])
            weights = np.abs(weights) * np.sqrt(np.diagonal(self.covariance))
            heaviest = np.argsort(-weights[: self.measures], kind="stable")[:3].tolist()
            self._leanings[measure, known] = sorted(
                other for other in heaviest if weights[other] > weights[heaviest[0]] / 10
            )
        return self._leanings[measure, known]

    def _set(self, mean: Floats, covariance: Floats) -> None:
        self.mean, self.covariance = mean, covariance + _RIDGE * np.eye(len(mean))
        self.precision = np.linalg.inv(self.covariance)

    def _refit(self, sample: Floats) -> None:
        """One step of expectation-maximisation."""
        gaps, width = sample - self.mean, len(self.mean)
        unexplained = np.zeros(width * width)
        for _, lacks, covariances, which in self._fill(gaps, np.isnan(gaps)):
            places, weights = (
                lacks[:, :, None] * width + lacks[:, None],
                covariances * np.bincount(which)[:, None, None],
            )
            unexplained += np.bincount(places.ravel(), weights.ravel(), len(unexplained))
        shift = gaps.mean(axis=0)
        gaps -= shift
        self._set(self.mean + shift, (gaps.T @ gaps + unexplained.reshape(width, width)) / len(gaps))

    def _fill(self, gaps: Floats, missing: Mask) -> Iterator[tuple[Ints, Ints, Floats, Ints]]:
        """Put conditional means in the missing places, for all rows that lack equally many at once.

        Gives those rows; the columns and the conditional covariance of each pattern; and each row's pattern.
        """
        counts, gaps[missing] = missing.sum(axis=1), 0
        for count in np.flatnonzero(np.bincount(counts)[1:]) + 1:
            alike = np.flatnonzero(counts == count)
            for rows in np.array_split(alike, len(alike) * count * gaps.shape[1] // _CELLS_AT_ONCE + 1):
                own = np.nonzero(missing[rows])[1].reshape(len(rows), count)
                which = levels_of(*own.T)
                lacks = np.empty((which.max(initial=-1) + 1, count), np.int64)
                lacks[which] = own
                covariances = np.linalg.inv(self.precision[lacks[:, :, None], lacks[:, None]])
                pulls = np.take_along_axis(gaps[rows] @ self.precision, own, axis=1)
                gaps[rows[:, None], own] = -np.einsum("rij,rj->ri", covariances[which], pulls)
                yield rows, lacks, covariances, which
