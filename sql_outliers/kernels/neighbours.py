"""The distance-based models: the k-th nearest neighbour, and the count within a radius."""

from collections.abc import Callable

import numpy as np

from . import metrics
from .arrays import Floats, Ints, runs
from .batch import Rows
from .centres import median_of_nearest
from .cutoff import Cutoff
from .index import Index
from .layers import Locate
from .model import Expectation, Queries, Scores
from .scan import COUNT, KTH, MEAN, Goal
from .threads import for_each

_ROWS_A_CHUNK = 16_384


def locator(metric: str) -> Locate | None:
    """Cosine and haversine are Euclidean searches on unit vectors."""
    if metric not in ("cosine", "haversine"):
        return None

    def locate(rows: Rows, weights: Floats | None, threads: int) -> list[Floats]:
        columns = rows.columns
        if metric == "haversine" and len(columns) < 2:
            return [np.full(rows.size, np.nan)]
        if weights is not None:
            groups = runs(rows.offsets)
            columns = [column * weight[groups] for column, weight in zip(columns, weights.T, strict=True)]
        located = np.empty((3 if metric == "haversine" else len(columns), rows.size))

        def fill(start: int) -> None:
            chunk = [column[start : start + _ROWS_A_CHUNK] for column in columns]
            vectors = metrics.on_sphere(*chunk) if metric == "haversine" else metrics.directions(chunk)
            np.stack(vectors, out=located[:, start : start + _ROWS_A_CHUNK])

        for_each(threads, range(0, rows.size, _ROWS_A_CHUNK), fill)
        return list(located)

    return locate


class NeighbourModel:
    """Expects the median of a row's k nearest."""

    def __init__(self, index: Index, k: int, counts: Ints | None = None) -> None:
        self.index, self.k, self.counts = index, k, counts

    def expect(self, queries: Queries, flagged: Scores, points: Floats, weights: Floats | float) -> Expectation:
        own = int(queries.in_baseline)
        centres = median_of_nearest(self.index, queries.rows, flagged.positions, self.k, own, self.counts)
        return Expectation(*metrics.compare(points, centres, weights, self.index.tree.metric))


class KthNeighbour(NeighbourModel):
    def __init__(self, index: Index, k: int, mean: bool, prune: bool) -> None:
        super().__init__(index, k)
        self.measure, self.prune = MEAN if mean else KTH, prune

    def score(self, queries: Queries, cutoff: Cutoff) -> Scores:
        own, sizes = int(queries.in_baseline), self.index.baseline.group_sizes
        needed, prune = np.full_like(sizes, self.k + own), self.prune and not queries.every_score
        goal = Goal(self.measure, needed, own, prune=prune, sets_cutoff=queries.in_baseline)
        return Scores(sizes >= needed, *self.index.measure(queries.rows, sizes >= needed, goal, cutoff))


class CountWithin(NeighbourModel):
    """`most_near` takes each group's baseline size and other rows, and gives the most that may be near."""

    def __init__(
        self, index: Index, sizes: Ints, k: int, d: float, most_near: Callable[[Ints, Ints], Ints], prune: bool
    ) -> None:
        super().__init__(index, k)
        self.sizes = sizes
        self.radius, self.most_near, self.prune = metrics.largest_raw_within(d, index.tree.metric), most_near, prune

    def score(self, queries: Queries, cutoff: Cutoff) -> Scores:
        own, sizes = int(queries.in_baseline), self.sizes
        most_near, prune = self.most_near(sizes, sizes - own), self.prune and not queries.every_score
        can_judge = (most_near >= 0) & (sizes > 0)
        goal = Goal(COUNT, (most_near + own if prune else sizes) + 1, own, self.radius, prune)
        positions, counts = self.index.measure(queries.rows, can_judge, goal, cutoff)
        groups, near = queries.rows.groups(positions), counts - own
        return Scores(can_judge, positions, (sizes[groups] - counts) / sizes[groups], near, near <= most_near[groups])
