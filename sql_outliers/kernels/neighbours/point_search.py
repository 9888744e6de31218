"""One point's search of a tree: count the points within a radius, or find the nearest ones."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..jit import simd
from ..jit.compiled import helper, widen
from ..jit.heap import replace_largest, sort_heap
from ..jit.simd import BLOCK
from .distances import block_distances, box_bounds, run_distances
from .kd_tree import COMPLETE, END, LEFT, MAX_DEPTH, PARENT, START, Tree, leaf_run, weights_row
from .leaf_search import LeafSearch, new_leaf_search

LISTED = -1  # in place of a walk's ancestor, where it goes through a list of candidates and not the tree


class PointSearch(NamedTuple):
    """One thread's point, working space and results."""

    point: Floats
    pending: Ints  # a stack of nodes to visit, or of candidates' positions
    bounds: Floats  # how near each pending node can be
    block: Floats
    smallest: Floats  # the smallest raw distances: sorted if they fit a block, else a max-heap
    positions: Ints  # the neighbours found,
    distances: Floats  # their raw distances,
    copies: Ints  # and how many equal points each stands for
    effort: Ints  # how many points were measured to find them
    together: LeafSearch


def new_point_search(tree: Tree, wanted: int, most_candidates: int, room: int) -> PointSearch:
    """`room` is for the neighbours that one search meets."""
    size = min(room, len(tree.rows)) + 1
    return PointSearch(
        point=np.zeros(tree.weights.shape[1]),
        pending=np.empty(max(MAX_DEPTH + 2, most_candidates), np.int64),
        bounds=np.empty(MAX_DEPTH + 2),
        block=np.empty(BLOCK),
        smallest=np.empty(max(BLOCK, wanted)),
        positions=np.empty(size, np.int32),
        distances=np.empty(size + BLOCK),
        copies=np.empty(size, np.int32),
        effort=np.zeros(1, np.int64),
        together=new_leaf_search(tree),
    )


@helper
def _begin(search: PointSearch, home: int, listed: int) -> tuple[int, int]:
    """A walk's first state: see `_next_run`."""
    if listed >= 0:
        return LISTED, listed
    search.pending[0], search.bounds[0] = home, 0.0
    return home, 1


@helper
def _next_run(
    tree: Tree, search: PointSearch, weights: Floats, radius: float, reached: int, waiting: int, counting: bool
) -> tuple[int, int, int, int, int]:
    """Walk outward from the point's own leaf to the next points that the radius may reach.

    Gives their positions, how many points each stands for (0 at the walk's end), and the walk's state:
    the ancestor `reached` so far and the nodes `waiting`. When `counting`, a node wholly inside the
    radius comes back as no positions and its number of points.
    """
    nodes, pending, bounds = tree.nodes, search.pending, search.bounds
    if reached == LISTED:
        position = pending[max(waiting - 1, 0)]
        return position, position + 1, min(waiting, 1), reached, waiting - 1
    while True:
        if waiting:
            waiting -= 1
            node = pending[waiting]
            if bounds[waiting] > radius:
                continue
            first = widen(nodes[node, LEFT])
            if bounds[waiting] < 0:
                return 0, 0, widen(nodes[node, END]) - nodes[node, START], reached, waiting
            if first < 0:
                start, end, copies = leaf_run(tree, node)
                return start, end, copies, reached, waiting
            last = first + 1
        else:
            parent = widen(nodes[reached, PARENT])
            if parent == reached:
                return 0, 0, 0, reached, waiting
            first = last = 2 * nodes[parent, LEFT] + 1 - reached  # its sibling
            reached = parent
        before = waiting
        for node in range(first, last + 1):
            nearest, farthest = box_bounds(tree.boxes, node, search.point, weights, tree.metric)
            is_complete = nodes[node, COMPLETE] == nodes[node, END] - nodes[node, START]
            is_inside = counting and farthest <= radius and is_complete
            pending[waiting], bounds[waiting] = node, -1.0 if is_inside else nearest
            waiting += nearest <= radius
        if waiting == before + 2 and bounds[before] < bounds[before + 1]:
            pending[before], pending[before + 1] = last, first
            bounds[before], bounds[before + 1] = bounds[before + 1], bounds[before]


@helper
def count_within(
    tree: Tree, search: PointSearch, home: int, listed: int, radius: float, enough: int, count: int
) -> int:
    """How many points are within `radius`, exactly if that is fewer than `enough`.

    `home` is the point's own leaf or, for a point that is not in the tree, its group's root. If `listed`
    is 0 or more, only that many positions in `search.pending` are looked at. `count` is where to start.
    """
    weights = tree.weights[weights_row(tree, home)]
    reached, waiting = _begin(search, home, listed)
    while count < enough:
        start, end, copies, reached, waiting = _next_run(tree, search, weights, radius, reached, waiting, True)
        if copies == 0:
            break
        if start == end:
            count += copies
        while start < end and count < enough:
            raw = run_distances(tree.coordinates, start, end, search.point, weights, tree.metric, radius)
            count += copies * simd.count_bits(simd.at_most(raw, radius) & simd.low_bits(end - start))
            start += BLOCK
    return count


@helper
def find_nearest(tree: Tree, search: PointSearch, home: int, listed: int, wanted: int) -> tuple[float, int]:
    """The raw distance to the `wanted`-th nearest point, and how many entries it logged, had there been room.

    They hold every point within that distance, and some beyond. The distance is NaN if too few points have the axes.
    """
    weights, smallest = tree.weights[weights_row(tree, home)], search.smallest
    reached, waiting = _begin(search, home, listed)
    radius, found, met, ascending = np.inf, 0, 0, simd.fill_block(np.inf)
    if wanted > BLOCK:
        for index in range(wanted):
            smallest[index] = np.inf
    while True:
        start, end, copies, reached, waiting = _next_run(tree, search, weights, radius, reached, waiting, False)
        if copies == 0:
            return radius if met >= wanted else np.nan, found
        search.effort[0] += end - start
        for block in range(start, end, BLOCK):
            raw = run_distances(tree.coordinates, block, end, search.point, weights, tree.metric, radius)
            bits = simd.at_most(raw, radius) & simd.low_bits(end - block)
            if not bits:
                continue
            simd.store(search.block, 0, raw)
            while bits:
                slot = simd.first_bit(bits)
                bits &= bits - 1
                distance, entry = search.block[slot], min(found, len(search.copies) - 1)
                search.positions[entry], search.distances[entry], search.copies[entry] = block + slot, distance, copies
                found, met = found + 1, met + copies
                for _ in range(min(copies, wanted)):
                    if wanted <= BLOCK:
                        ascending = simd.insert_sorted(ascending, distance)
                    elif distance < smallest[0]:
                        replace_largest(smallest, 0, wanted, distance)
            if wanted <= BLOCK:
                simd.store(smallest, 0, ascending)
            radius = smallest[wanted - 1 if wanted <= BLOCK else 0]


@helper
def take_from_leaf_search(
    tree: Tree, search: PointSearch, home: int, query: int, wanted: int, entries_too: bool
) -> tuple[float, int]:
    """As find_nearest, for a point that has searched with its leaf."""
    together, found = search.together, 0
    simd.store(search.smallest, 0, simd.load_block(together.smallest, query * BLOCK))
    if entries_too:
        found = together.counts[query]
        for entry in range(found):
            search.positions[entry] = together.positions[query, entry]
            search.distances[entry] = together.distances[query, entry]
            search.copies[entry] = together.copies[query, entry]
        start, end = widen(tree.nodes[home, START]), widen(tree.nodes[home, END])
        weights, radius = tree.weights[weights_row(tree, home)], together.radii[query]
        for block in range(start, end if tree.nodes[home, COMPLETE] == end - start else start, BLOCK):
            raw = block_distances(tree.coordinates, block, search.point, weights, tree.metric, radius)
            bits = simd.at_most(raw, radius) & simd.low_bits(end - block)
            simd.store(search.block, 0, raw)
            while bits:
                slot, bits = simd.first_bit(bits), bits & (bits - 1)
                search.positions[found], search.distances[found] = block + slot, search.block[slot]
                search.copies[found] = 1
                found += 1
    return search.smallest[wanted - 1], found


@helper
def sort_smallest(search: PointSearch, wanted: int) -> None:
    """Put `search.smallest` in ascending order, after find_nearest."""
    if wanted > BLOCK:
        sort_heap(search.smallest, wanted)
