"""Each measure given the row's others: a normal model, fitted without the rows that break it."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Ints, Mask
from ..patterns import by_pattern

_ROUNDS = 6
_TRIM = 5  # in robust standard deviations
_RIDGE = 1e-7


class Relation:
    """Columns past the first `measures` only help to predict. NaN is missing."""

    def __init__(self, sample: Floats, measures: int) -> None:
        self.measures, known = measures, np.isfinite(sample)
        self._leanings: dict[tuple[int, bytes], list[int]] = {}
        filled = np.where(known, sample, 0)
        self.mean, self.covariance = (
            np.zeros(sample.shape[1]),
            np.diag((filled**2).sum(axis=0) / np.maximum(known.sum(axis=0), 1)),
        )
        patterns, kept = list(_patterns(sample)), np.ones(len(sample), bool)
        for _ in range(_ROUNDS):
            self._refit(sample, patterns, kept)
            expected, deviations = self.predict(sample)
            misses = np.nan_to_num(np.abs(sample[:, :measures] - expected) / deviations)
            limits = np.maximum(_TRIM * np.quantile(misses, 0.95, axis=0) / 1.96, 1)
            # A row is judged by its worst cell, and no more than a tenth are ever left out.
            worst = (misses / limits).max(axis=1)
            kept = worst <= max(1, np.quantile(worst, 0.9))
        self._refit(sample, patterns, kept)

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """Each measure's conditional mean and deviation; for a missing one, given all that the row has."""
        expected, deviations = np.empty((2, len(points), self.measures))
        for rows, known in _patterns(points):
            slopes, variances = self.slopes(known)
            gaps = np.where(known, points[rows] - self.mean, 0)
            expected[rows] = self.mean[: self.measures] + gaps @ slopes[: self.measures].T
            deviations[rows] = np.sqrt(np.diagonal(variances)[: self.measures])
        return expected, deviations

    def slopes(self, known: Mask) -> tuple[Floats, Floats]:
        """How each column is predicted from the known others, and the covariance of what is left."""
        has, lacks = np.flatnonzero(known), np.flatnonzero(~known)
        covariance = self.covariance + _RIDGE * np.eye(len(known))
        precision = np.linalg.inv(covariance[has[:, None], has])
        slopes, variances = np.zeros((2, len(known), len(known)))
        slopes[has[:, None], has] = np.eye(len(has)) - precision / np.diagonal(precision)[:, None]
        slopes[lacks[:, None], has] = covariance[lacks[:, None], has] @ precision
        variances[has, has] = 1 / np.diagonal(precision)
        variances[lacks[:, None], lacks] = (covariance[lacks] - slopes[lacks] @ covariance)[:, lacks]
        return slopes, np.where(np.eye(len(known)), np.maximum(variances, _RIDGE), variances)

    def leans_on(self, measure: int, known: bytes) -> list[int]:
        """The three measures, at most, that weigh most in predicting this one."""
        if (measure, known) not in self._leanings:
            weights = np.abs(
                self.slopes(np.frombuffer(known, bool))[0][measure] * np.sqrt(np.diagonal(self.covariance))
            )
            heaviest = np.argsort(-weights[: self.measures], kind="stable")[:3].tolist()
            self._leanings[measure, known] = sorted(
                other for other in heaviest if weights[other] > weights[heaviest[0]] / 10
            )
        return self._leanings[measure, known]

    def _refit(self, sample: Floats, patterns: list[tuple[Ints | slice, Mask]], kept: Mask) -> None:
        """One step of expectation-maximisation."""
        completed, unexplained = sample.copy(), np.zeros_like(self.covariance)
        for rows, known in patterns:
            if not known.all():
                slopes, variances = self.slopes(known)
                guesses = self.mean + np.where(known, sample[rows] - self.mean, 0) @ slopes.T
                completed[rows] = np.where(known, sample[rows], guesses)
                unexplained += kept[rows].sum() * variances * np.outer(~known, ~known)
        self.mean = completed[kept].mean(axis=0)
        gaps = completed[kept] - self.mean
        self.covariance = (gaps.T @ gaps + unexplained) / len(gaps)


def _patterns(points: Floats) -> Iterator[tuple[Ints | slice, Mask]]:
    """The rows that have the same columns, and which those are."""
    missing = np.isnan(points)
    gappy = {index: missing[:, index] for index in np.flatnonzero(missing.any(axis=0)).tolist()}
    if not gappy:
        yield slice(None), np.ones(points.shape[1], bool)
        return
    for rows in by_pattern(np.arange(len(points)), gappy):
        yield rows, ~missing[rows[0]]
