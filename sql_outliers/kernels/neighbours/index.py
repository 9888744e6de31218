"""A baseline, ready to be searched. It picks between walking the tree and the float32 filter."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...runtime.threads import share, worth_using
from ..arrays import Floats, Ints, Mask
from ..rows import Rows
from . import metrics
from .cutoff import Cutoff, fixed_cutoff
from .float32_filter import NO_COPY, Float32Copy, copy_as_float32, new_candidates
from .kd_tree import build_tree
from .point_search import new_point_search
from .scan import COUNT, KTH, NEIGHBOURS, Found, Goal, scan
from .scan_plan import Visits, visit_leaves, visit_query_points

_FEWEST_AXES_TO_FILTER = 12
_FLOAT32_SPEED = 12  # An estimate in float32 is about this many times cheaper than an exact distance.
_TRIALS = 4


class Neighbourhoods(NamedTuple):
    """For each query, every point as near as its k-th. The arrays are those of `Found`."""

    rows: Ints
    radii: Floats
    extents: Ints
    neighbours: Ints
    distances: Floats
    copies: Ints


class Index:
    def __init__(self, baseline: Rows, weights: Floats | None, metric: str, threads: int) -> None:
        self.baseline, self.threads = baseline, threads
        self.tree = build_tree(baseline, weights, metrics.METRICS.index(metric), threads)

    def measure(self, queries: Rows, wanted_groups: Mask, goal: Goal, cutoff: Cutoff) -> tuple[Ints, Floats]:
        """The queries that were not cleared, and their counts or scores."""
        visits = self._visits(queries, wanted_groups, widest_first=goal.prune and len(cutoff.negated) > 0)
        found = self._scan(visits, goal, cutoff, self._copy_for(queries), room=0)[0]
        kept = slice(found.sizes[0]) if goal.prune else self._visited(queries, wanted_groups)
        return found.rows[kept], found.values[kept]

    def neighbourhoods(self, queries: Rows, wanted_groups: Mask, needed: Ints) -> Neighbourhoods:
        visits, goal = self._visits(queries, wanted_groups), Goal(NEIGHBOURS, needed)
        # Ties may need more room. Pages that are never written cost nothing.
        room = 2 * int((queries.group_sizes * needed)[wanted_groups].sum()) + 10_000
        while True:
            found = self._scan(visits, goal, fixed_cutoff(0), self._copy_for(queries), room)[0]
            if found.sizes[1] <= room:
                kept = self._visited(queries, wanted_groups)
                return Neighbourhoods(found.rows[kept], found.values[kept], found.extents[kept], *found[4:])
            room = 2 * int(found.sizes[1])

    def _visits(self, queries: Rows, wanted_groups: Mask, widest_first: bool = False) -> Visits:
        if queries is self.baseline:
            return visit_leaves(self.tree, wanted_groups, widest_first)
        return visit_query_points(queries, wanted_groups, self.threads)

    @staticmethod
    def _visited(queries: Rows, wanted_groups: Mask) -> slice | Mask:
        return slice(None) if wanted_groups.all() else np.repeat(wanted_groups, queries.group_sizes)

    def _scan(self, visits: Visits, goal: Goal, cutoff: Cutoff, copy32: Float32Copy, room: int) -> tuple[Found, int]:
        """What was found, and how many exact distances that took."""
        size, efforts = len(visits.rows), []
        found = Found(
            sizes=np.zeros(2, np.int64),
            rows=np.empty(size, np.int64),
            values=np.empty(size),
            extents=np.empty((size if room else 0, 2), np.int64),
            neighbours=np.empty(room, np.int32),
            distances=np.empty(room),
            copies=np.empty(room, np.int32),
        )
        wanted = 0 if goal.measure == COUNT else min(int(goal.needed.max()), self.baseline.size)

        def work(counter: Ints) -> None:
            lists = new_candidates(copy32, wanted)
            search = new_point_search(self.tree, wanted, lists.positions.shape[1] * len(copy32.norms[:1]))
            scan(self.tree, copy32, visits, goal, cutoff, found, search, lists, counter)
            efforts.append(int(search.effort[0]))

        share(worth_using(self.threads, 20 * visits.coordinates.size), work)
        return found, sum(efforts)

    def _copy_for(self, queries: Rows) -> Float32Copy:
        return self._float32_copy if queries.size >= 2 * _TRIALS else NO_COPY

    @cached_property
    def _float32_copy(self) -> Float32Copy:
        """A float32 copy to list candidates from, if a few trial searches find that the tree rules little out."""
        baseline, sizes = self.baseline, self.baseline.group_sizes
        is_euclidean = self.tree.metric not in (metrics.MANHATTAN, metrics.CHEBYSHEV)
        if not is_euclidean or len(baseline.columns) < _FEWEST_AXES_TO_FILTER or sizes.max() < 500:
            return NO_COPY
        positions = np.linspace(0, baseline.size - 1, _TRIALS).astype(np.int64)
        trials = visit_query_points(baseline.take(positions), sizes > 0, self.threads)
        effort = self._scan(trials, Goal(KTH, np.minimum(sizes, 10)), fixed_cutoff(0), NO_COPY, 0)[1]
        tree_is_quicker = effort * _FLOAT32_SPEED < sizes[baseline.groups(positions)].sum()
        return NO_COPY if tree_is_quicker else copy_as_float32(self.tree, self.threads)
