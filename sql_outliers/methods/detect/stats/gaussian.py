"""A multivariate normal model with missing values, fitted without the rows that break it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....core.table import levels_of
from ....kernels.arrays import Floats, Ints, Mask

_ROUNDS = 6
_TRIM = 5  # in robust standard deviations
_RIDGE = 1e-7
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Gaussian:
    """Points have a line for each variable, and in that an entry for each row. NaN is missing."""

    mean: Floats
    precision: Floats  # the inverse of the covariance
    targets: int  # Variables past so many only help to predict.

    @classmethod
    def fit(cls, sample: Floats, targets: int) -> "Gaussian":
        known = np.isfinite(sample)
        squares = (np.where(known, sample, 0) ** 2).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
        model = cls(np.zeros(len(sample)), np.diag(1 / (squares + _RIDGE)), targets)._refitted(sample)
        for _ in range(_ROUNDS):
            expected, deviations = model.predict(sample)
            misses = np.fmax(np.abs(sample[:targets] - expected) / deviations, 0)
            limits = np.maximum(_TRIM * np.sort(misses)[:, misses.shape[1] * 95 // 100, None] / 1.96, 1)
            # A row is judged by its worst cell, and no more than a tenth are ever left out.
            worst = (misses / limits).max(axis=0)
            is_kept = worst <= max(1, np.quantile(worst, 0.9))
            model = model._refitted(sample[:, is_kept])
            if is_kept.all() and known.all():
                break
        return model

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """Each target's conditional mean and deviation; for a missing one, given all that the row has."""
        gaps, own = points - self.mean[:, None], slice(self.targets)
        missing = np.isnan(gaps)
        deviations = np.repeat(np.diagonal(self.precision)[own, None] ** -0.5, points.shape[1], axis=1)
        for rows, lacks, covariances, which in self._fill(gaps.T, missing.T):
            # What the missing variables would have told of each other one is lost.
            ties = self.precision[lacks]
            left = np.diagonal(self.precision) - (ties * (covariances @ ties)).sum(axis=1)
            np.put_along_axis(left, lacks, 1 / np.diagonal(covariances, axis1=1, axis2=2), axis=1)
            deviations[:, rows] = (np.maximum(left[:, own], 1e-12) ** -0.5).T[:, which]
        misses = self.precision[own] @ gaps * deviations**2
        misses[missing[own]] = 0
        return gaps[own] + self.mean[own, None] - misses, deviations

    def weights(self, target: int) -> Floats:
        """How much each column counts in predicting this one."""
        weights: Floats = np.abs(self.precision[target]) * np.sqrt(np.diagonal(np.linalg.inv(self.precision)))
        weights[target] = 0
        return weights

    def _refitted(self, sample: Floats) -> "Gaussian":
        """One step of expectation-maximisation."""
        gaps, width = (sample - self.mean[:, None]).T, len(self.mean)
        unexplained = np.zeros(width * width)
        for _, lacks, covariances, which in self._fill(gaps, np.isnan(gaps)):
            places, weights = (
                lacks[:, :, None] * width + lacks[:, None],
                covariances * np.bincount(which)[:, None, None],
            )
            unexplained += np.bincount(places.ravel(), weights.ravel(), len(unexplained))
        shift = gaps.mean(axis=0)
        gaps -= shift
        covariance = (gaps.T @ gaps + unexplained.reshape(width, width)) / len(gaps)
        precision = np.linalg.inv(covariance + _RIDGE * np.eye(width)).astype(float)
        return Gaussian(self.mean + shift, precision, self.targets)

    def _fill(self, gaps: Floats, missing: Mask) -> Iterator[tuple[Ints, Ints, Floats, Ints]]:
        """Put conditional means in the missing places, for all rows that lack equally many at once.

        Here each row is a line. It gives those rows, each pattern's missing variables and their conditional
        covariance, and each row's pattern.
        """
        if not missing.any():
            return
        counts, gaps[missing] = missing.sum(axis=1), 0
        for count in np.flatnonzero(np.bincount(counts)[1:]) + 1:
            alike = np.flatnonzero(counts == count)
            for rows in np.array_split(alike, len(alike) * count * gaps.shape[1] // _CELLS_AT_ONCE + 1):
                own = np.nonzero(missing[rows])[1].reshape(len(rows), count)
                which = levels_of(*own.T)
                lacks = np.empty((which.max(initial=-1) + 1, count), np.int64)
                lacks[which] = own
                covariances = np.linalg.inv(self.precision[lacks[:, :, None], lacks[:, None]]).astype(float)
                pulls = np.take_along_axis(gaps[rows] @ self.precision, own, axis=1)
                gaps[rows[:, None], own] = -np.einsum("rij,rj->ri", covariances[which], pulls)
                yield rows, lacks, covariances, which
