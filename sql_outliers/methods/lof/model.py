"""The local outlier factor. Equal rows are searched once, as one location that has a count."""

import numpy as np

from ...core.missing_values import Subspace
from ...core.model import Queries, Scores, scores_for_cutoff
from ...kernels.arrays import Floats, Ints, runs
from ...kernels.jit.atomics import fetch_add
from ...kernels.jit.compiled import kernel
from ...kernels.neighbours.cutoff import Cutoff
from ...kernels.neighbours.index import Index, Neighbourhoods
from ...kernels.rows import Rows
from ...kernels.stats.row_order import canonical_order
from ...runtime.threads import share
from ..neighbour_models import NeighbourModel

_QUERIES_A_TASK = 1024
_FEW = 10  # A query draws in about this many times k other locations.


class LocalOutlierFactor(NeighbourModel):
    def __init__(self, subspace: Subspace, metric: str, k: int, threads: int) -> None:
        self.baseline, self.threads = subspace.baseline, threads
        locations, self.location_of = _distinct(subspace.baseline, subspace.weights)
        counts = np.bincount(self.location_of, minlength=locations.size)
        super().__init__(Index(locations, subspace.weights, metric, threads), k, counts)
        self.searchable, self.single = locations.group_sizes > k, locations.group_sizes == 1
        # By position in the tree: how many rows are there, their k-distance and their density.
        self.table = np.zeros((locations.size, 3))
        self.table[:, 0] = counts[self.index.tree.rows]
        self.place = np.empty(locations.size, np.int64)  # each location's position in the tree
        self.place[self.index.tree.rows] = np.arange(locations.size)
        self.everywhere: Neighbourhoods | None = None

    def score(self, queries: Queries, cutoff: Cutoff) -> Scores:
        rows, own = queries.rows, int(queries.in_baseline)
        is_few = rows.size * self.k * _FEW < len(self.table) and not self.everywhere
        if not is_few and not self.everywhere:
            self.everywhere = self._learn_radii(self.index.baseline)
            self._learn_densities(self.everywhere, self.place[self.everywhere.rows])
        if own and self.everywhere:
            factors = np.ones(len(self.table))
            factors[self.everywhere.rows] = self._factors(self.everywhere, own)
            members = slice(None) if rows is self.baseline else self.baseline.find(rows.in_batch(np.arange(rows.size)))
            factors = factors[self.location_of[members]]
        else:
            factors, near = np.ones(rows.size), self._neighbourhoods(rows)
            if is_few:
                self._learn_around(near)
            factors[near.rows] = self._factors(near, own)
            lone = self.index.neighbourhoods(rows, self.single, self.single.astype(np.int64))
            factors[lone.rows[lone.radii > 0]] = np.inf
        return scores_for_cutoff(queries, cutoff, factors, self.searchable | self.single, constant=self.single)

    def _learn_around(self, near: Neighbourhoods) -> None:
        """A row's factor needs only its neighbours' densities, and those only their neighbours' k-distances."""
        neighbours = self._members(near)
        around = self._learn_radii(neighbours)
        self._learn_radii(self._members(around))
        self._learn_densities(around, self.place[neighbours.in_batch(around.rows)])

    def _members(self, near: Neighbourhoods) -> Rows:
        is_member = np.zeros(len(self.table), bool)
        is_member[self.index.tree.rows[near.neighbours[: near.extents.max(initial=0)]]] = True
        return self.index.baseline.take(np.flatnonzero(is_member))

    def _learn_radii(self, locations: Rows) -> Neighbourhoods:
        near = self._neighbourhoods(locations)
        self.table[self.place[locations.in_batch(near.rows)], 1] = near.radii
        return near

    def _learn_densities(self, near: Neighbourhoods, places: Ints) -> None:
        with np.errstate(divide="ignore"):
            self.table[places, 2] = 1 / self._means(near, own=1)[0]

    def _neighbourhoods(self, rows: Rows) -> Neighbourhoods:
        return self.index.neighbourhoods(rows, self.searchable, np.full(len(self.searchable), self.k + 1))

    def _means(self, near: Neighbourhoods, own: int) -> Floats:
        """Over each neighbourhood: the mean reachability distance, and the mean density."""
        means = np.empty((2, len(near.rows)))
        share(self.threads, lambda counter: _average(near, self.table, self.k, own, means, counter))
        return means

    def _factors(self, near: Neighbourhoods, own: int) -> Floats:
        reach, density = self._means(near, own)
        with np.errstate(all="ignore"):  # Distances can overflow or underflow.
            return np.where(np.isinf(reach), np.inf, np.nan_to_num(reach * density, nan=1, posinf=np.inf))


def _distinct(rows: Rows, weights: Floats | None) -> tuple[Rows, Ints]:
    """The different locations of each group, and which of them each row is at."""
    keys = rows
    if weights is not None and not weights.all():
        group_of = runs(rows.offsets)
        keys = rows._replace(columns=[x * (w > 0)[group_of] for x, w in zip(rows.columns, weights.T, strict=True)])
    order = canonical_order(keys)
    is_first = np.zeros(rows.size + 1, bool)
    is_first[rows.offsets] = True
    undecided = np.flatnonzero(~is_first)
    for column in keys.columns:
        differs = column[order[undecided]] != column[order[undecided - 1]]
        is_first[undecided[differs]], undecided = True, undecided[~differs]
    if not len(undecided):
        return rows._replace(origins=None), np.arange(rows.size)
    firsts, location_of = np.flatnonzero(is_first[:-1]), np.empty(rows.size, np.int64)
    location_of[order] = np.cumsum(is_first[:-1]) - 1
    return Rows([column[order[firsts]] for column in rows.columns], np.searchsorted(firsts, rows.offsets)), location_of


@kernel
def _average(near: Neighbourhoods, table: Floats, k: int, own: int, means: Floats, counter: Ints) -> None:
    for _ in range(0, len(near.rows), _QUERIES_A_TASK):
        first = fetch_add(counter, 0, _QUERIES_A_TASK)
        for query in range(first, min(first + _QUERIES_A_TASK, len(near.rows))):
            start, end, radius = near.extents[query, 0], near.extents[query, 1], near.radii[query]
            if not own:
                # The search allowed for a location of the query's own. Without one, it went a step too far.
                nearer, inner, nearest = 0, 0.0, np.inf
                for entry in range(start, end):
                    distance = near.distances[entry]
                    nearest = min(nearest, distance)
                    if distance < radius:
                        nearer, inner = nearer + 1, max(inner, distance)
                radius = inner if nearest > 0 and nearer == k else radius
            rows = reach = density = 0.0
            for entry in range(start, end):
                distance, other = near.distances[entry], near.neighbours[entry]
                count = table[other, 0] - (own if distance == 0 else 0)
                if distance <= radius and count > 0:
                    rows += count
                    reach += count * max(distance, table[other, 1])
                    density += count * table[other, 2]
            means[0, query], means[1, query] = reach / rows, density / rows
