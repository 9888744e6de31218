"""The distance-based models: the k-th nearest neighbour, and the count within a radius."""

from collections.abc import Callable

import numpy as np

from ..core.missing_values import Subspace
from ..core.model import Expectation, Queries, Scores
from ..kernels.arrays import Floats, Ints, Mask
from ..kernels.neighbours import metrics
from ..kernels.neighbours.cutoff import Cutoff
from ..kernels.neighbours.index import Index
from ..kernels.neighbours.neighbour_medians import median_of_nearest
from ..kernels.neighbours.scan import COUNT, KTH, MEAN, Goal
from ..kernels.rows import Rows


class NeighbourModel:
    """Expects the median of a row's k nearest."""

    def __init__(self, index: Index, k: int, counts: Ints | None = None) -> None:
        self.index, self.k, self.counts = index, k, counts

    def expect(self, queries: Queries, flagged: Scores, points: Floats, weights: Floats | float) -> Expectation:
        own = int(queries.in_baseline)
        centres = median_of_nearest(self.index, queries.rows, flagged.positions, self.k, own, self.counts)
        return Expectation(*metrics.compare(points, centres, weights, self.index.metric))


class _Search(NeighbourModel):
    def __init__(self, subspace: Subspace, index: Index, k: int, prune: bool) -> None:
        super().__init__(index, k)
        self.subspace, self.prune = subspace, prune

    def _measure(self, rows: Rows, can_judge: Mask, goal: Goal, cutoff: Cutoff) -> tuple[Ints, Floats]:
        """`can_judge` and the goal's `needed` are by stratum. A group's strata are searched together."""
        needed = self.subspace.highest_by_group(goal.needed * can_judge)
        is_last = not self.subspace.query_points.size
        positions, values = self.index.measure(rows, needed > 0, goal._replace(needed=needed), cutoff, is_last)
        kept = can_judge[rows.strata_at(positions)] if rows.has_missing else slice(None)
        return positions[kept], values[kept]


class KthNeighbour(_Search):
    def __init__(self, subspace: Subspace, index: Index, k: int, mean: bool, prune: bool) -> None:
        super().__init__(subspace, index, k, prune)
        self.measure = MEAN if mean else KTH

    def score(self, queries: Queries, cutoff: Cutoff) -> Scores:
        own, sizes = int(queries.in_baseline), self.subspace.sizes
        needed, prune = np.full_like(sizes, self.k + own), self.prune and not queries.every_score
        goal = Goal(self.measure, needed, own, prune=prune, sets_cutoff=queries.in_baseline)
        return Scores(sizes >= needed, *self._measure(queries.rows, sizes >= needed, goal, cutoff))


class CountWithin(_Search):
    """`most_near` takes each stratum's baseline size and other rows, and gives the most that may be near."""

    def __init__(
        self, subspace: Subspace, index: Index, k: int, d: float, most_near: Callable[[Ints, Ints], Ints], prune: bool
    ) -> None:
        super().__init__(subspace, index, k, prune)
        self.radius, self.most_near = metrics.largest_raw_within(d, index.metric), most_near

    def score(self, queries: Queries, cutoff: Cutoff) -> Scores:
        own, sizes = int(queries.in_baseline), self.subspace.sizes
        most_near, prune = self.most_near(sizes, sizes - own), self.prune and not queries.every_score
        can_judge = (most_near >= 0) & (sizes > 0)
        goal = Goal(COUNT, (most_near + own if prune else sizes) + 1, own, self.radius, prune)
        positions, counts = self._measure(queries.rows, can_judge, goal, cutoff)
        strata, near = queries.rows.strata_at(positions), counts - own
        return Scores(can_judge, positions, (sizes[strata] - counts) / sizes[strata], near, near <= most_near[strata])
