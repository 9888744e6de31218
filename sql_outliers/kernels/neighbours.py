"""The distance-based models: the k-th nearest neighbour, and the count within a radius."""

from collections.abc import Callable

import numpy as np

from . import metrics
from .arrays import Floats, Ints, Mask, runs
from .batch import Rows
from .centres import median_of_nearest
from .cutoff import Cutoff
from .judge import Queries, Scores
from .layers import Layer, Locate
from .scan import COUNT, KTH, MEAN, Goal, scan, visit_leaves, visit_strangers
from .threads import for_each
from .tree import build_tree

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


class _Neighbours:
    def __init__(self, layer: Layer, metric: str, k: int, prune: bool, threads: int) -> None:
        self.baseline, self.k, self.prune, self.threads = layer.baseline, k, prune, threads
        code = metrics.METRICS.index(metric)
        self.tree = build_tree(layer.baseline.columns, layer.baseline.offsets, layer.weights, code, threads)

    def expect(self, queries: Queries, positions: Ints, points: Floats, weights: Floats | float) -> tuple[Floats, Floats]:
        centres = median_of_nearest(self.tree, queries.rows, positions, self.k, int(queries.in_baseline), self.threads)
        return metrics.compare(points, centres, weights, self.tree.metric)

    def _scan(self, queries: Queries, can_judge: Mask, goal: Goal, cutoff: Cutoff) -> tuple[Ints, Floats]:
        if queries.rows is self.baseline:
            visits = visit_leaves(self.tree, can_judge, widest_first=goal.prune and len(cutoff.negated) > 0)
        else:
            visits = visit_strangers(queries.rows, can_judge, self.threads)
        return scan(self.tree, visits, goal, cutoff, self.threads)


class KthNeighbour(_Neighbours):
    def __init__(self, layer: Layer, metric: str, k: int, mean: bool, prune: bool, threads: int) -> None:
        super().__init__(layer, metric, k, prune, threads)
        self.measure = MEAN if mean else KTH

    def score(self, queries: Queries, cutoff: Cutoff) -> Scores:
        own, sizes = int(queries.in_baseline), self.baseline.group_sizes
        needed, prune = np.full_like(sizes, self.k + own), self.prune and not queries.every_score
        goal = Goal(self.measure, needed, own, 0.0, prune, sets_cutoff=queries.in_baseline)
        return Scores(sizes >= needed, *self._scan(queries, sizes >= needed, goal, cutoff))


class CountWithin(_Neighbours):
    """`most_near` takes each group's baseline size and other rows, and gives the most that may be near."""

    def __init__(
        self, layer: Layer, metric: str, d: float, most_near: Callable[[Ints, Ints], Ints], k: int, prune: bool, threads: int
    ) -> None:
        super().__init__(layer, metric, k, prune, threads)
        self.radius, self.most_near = metrics.largest_raw_within(d, self.tree.metric), most_near

    def score(self, queries: Queries, cutoff: Cutoff) -> Scores:
        own, sizes = int(queries.in_baseline), self.baseline.group_sizes
        most_near, prune = self.most_near(sizes, sizes - own), self.prune and not queries.every_score
        can_judge = (most_near >= 0) & (sizes > 0)
        goal = Goal(COUNT, (most_near + own if prune else sizes) + 1, own, self.radius, prune, sets_cutoff=False)
        positions, counts = self._scan(queries, can_judge, goal, cutoff)
        groups, near = queries.rows.groups(positions), counts - own
        return Scores(can_judge, positions, (sizes[groups] - counts) / sizes[groups], near, near <= most_near[groups])
