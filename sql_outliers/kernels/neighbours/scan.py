"""Searches a tree for many points, and drops each as soon as it cannot be an outlier.

This is the partition algorithm of Ramaswamy, Rastogi and Shim (2000), with the tree's leaves as
partitions: a leaf's box bounds the k-th distance of all its points, and the widest go first so that
the cut-off rises early.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..jit.atomics import fetch_add
from ..jit.compiled import helper, kernel, widen
from ..jit.simd import BLOCK, align_stack, at_most, count_bits, first_bit, low_bits
from . import metrics
from .cutoff import Cutoff, level_of, offer
from .distances import block_distances
from .float32_filter import CLEARED, QUERIES_AT_ONCE, Candidates, Float32Copy, list_candidates
from .kd_tree import ALL_EQUAL, COMPLETE, END, GROUP, LEFT, PARENT, START, Tree, weights_row
from .leaf_search import LOG_ROOM, MOST_NEEDED, search_together
from .point_search import PointSearch, count_within, find_nearest, sort_smallest, take_from_leaf_search
from .scan_plan import Visits

COUNT, KTH, MEAN, NEIGHBOURS = range(4)

from_raw, _to_raw = helper(metrics.from_raw), helper(metrics.to_raw)
_JUST_UNDER = 1 - 1e-9  # Rows that tie with the cut-off must survive rounding.


class Goal(NamedTuple):
    measure: int
    needed: Ints  # by group: the k of the k-th nearest point, or the count that clears a point
    own: int = 0  # 1 if each point will find itself
    radius: float = 0.0  # raw, for COUNT
    prune: bool = False
    sets_cutoff: bool = False


class Found(NamedTuple):
    """The queries that were not cleared, in no order."""

    sizes: Ints  # of `rows`, and of `neighbours` had there been room
    rows: Ints
    values: Floats  # a count or a score
    # For NEIGHBOURS, where each query's run of the arrays below starts and ends.
    extents: Ints
    neighbours: Ints  # positions in the tree
    distances: Floats
    copies: Ints


@helper
def _enclosing_diagonal(tree: Tree, leaf: int, needed: int) -> float:
    """A bound for every point in the leaf: the diagonal of the smallest box around it with enough points."""
    nodes, node = tree.nodes, leaf
    while nodes[node, COMPLETE] < needed:
        if nodes[node, PARENT] == node:
            return np.inf
        node = nodes[node, PARENT]
    diagonal: float = tree.diagonals[node]
    return diagonal


@helper
def _clearing_radius(tree: Tree, goal: Goal, cutoff: Cutoff, group: int) -> float:
    if goal.measure == COUNT:
        return goal.radius
    return min(_to_raw(level_of(cutoff, group) * _JUST_UNDER, tree.metric), 1e308) if goal.prune else -1.0


@helper
def _leaf_mates(tree: Tree, search: PointSearch, leaf: int, inner: float, outer: float) -> tuple[int, int]:
    """The leaf's points within each of two radii of the search, as bits."""
    start, end = widen(tree.nodes[leaf, START]), widen(tree.nodes[leaf, END])
    weights, within_inner, within_outer = tree.weights[weights_row(tree, leaf)], 0, 0
    for block in range(start, end, BLOCK):
        raw = block_distances(tree.coordinates, block, search.point, weights, tree.metric, outer)
        within_inner |= (at_most(raw, inner) & low_bits(end - block)) << (block - start)
        within_outer |= (at_most(raw, outer) & low_bits(end - block)) << (block - start)
    return within_inner, within_outer


@helper
def _cleared_by_centre(tree: Tree, search: PointSearch, leaf: int, needed: int, radius: float) -> int:
    """If enough points are near the leaf's centre, so is any point that is itself near enough to it."""
    for axis in range(len(tree.coordinates)):
        search.point[axis] = tree.boxes[leaf, 0, axis] / 2 + tree.boxes[leaf, 1, axis] / 2
    cleared, squared = 0, tree.metric not in (metrics.MANHATTAN, metrics.CHEBYSHEV)
    for share in (0.5, 0.3):
        inner, outer = share * share if squared else share, (1 - share) ** 2 if squared else 1 - share
        core, around = _leaf_mates(tree, search, leaf, inner * radius * _JUST_UNDER, outer * radius)
        if count_bits(core) < needed or radius < 1e-280:
            break
        cleared = around
        if count_bits(cleared) == tree.nodes[leaf, END] - tree.nodes[leaf, START]:
            break
    return cleared


@helper
def _mean_distance(tree: Tree, search: PointSearch, needed: int, own: int) -> float:
    # Summing in ascending order gives equal points equal scores, wherever they lie in the tree.
    sort_smallest(search, needed)
    total = 0.0
    for index in range(needed):
        total += from_raw(search.smallest[index], tree.metric)
    return total / (needed - own)


@helper
def _rows_found(search: PointSearch, entries: int) -> int:
    count = 0
    for entry in range(entries):
        count += search.copies[entry]
    return count


@helper
def _keep_neighbours(tree: Tree, search: PointSearch, entries: int, kth: float, found: Found) -> tuple[int, int]:
    count = 0
    for entry in range(entries):
        distance = search.distances[entry]
        search.positions[count], search.copies[count] = search.positions[entry], search.copies[entry]
        search.distances[count] = distance
        count += distance <= kth
    start = fetch_add(found.sizes, 1, count)
    if start + count <= len(found.neighbours):
        for entry in range(count):
            found.neighbours[start + entry], found.copies[start + entry] = search.positions[entry], search.copies[entry]
            found.distances[start + entry] = from_raw(search.distances[entry], tree.metric)
    return start, start + count


@helper
def _visit(
    tree: Tree,
    copy32: Float32Copy,
    visits: Visits,
    goal: Goal,
    cutoff: Cutoff,
    found: Found,
    search: PointSearch,
    lists: Candidates,
    home: int,
    start: int,
    size: int,
    copies: int,
) -> None:
    """Search for up to 64 points, each of which stands for `copies` equal ones."""
    group = widen(tree.nodes[home, GROUP])
    needed, counting = goal.needed[group], goal.measure == COUNT
    whole_leaf = visits.in_tree and size == tree.nodes[home, END] - tree.nodes[home, START]
    radius = _clearing_radius(tree, goal, cutoff, group)
    remaining = -1 if size == 64 else (1 << size) - 1
    if whole_leaf and goal.prune and size >= needed:
        remaining &= ~_cleared_by_centre(tree, search, home, needed, radius)
    filtered = len(copy32.norms) > 0 and remaining != 0
    if filtered:
        list_candidates(tree, copy32, lists, visits.coordinates, start, size, home, group, needed, counting, radius)
    together = whole_leaf and not (filtered or counting or goal.prune) and needed <= MOST_NEEDED and size > 1
    if together:
        search_together(tree, search.together, home, needed)
    while remaining:
        query = first_bit(remaining)
        remaining &= remaining - 1
        listed, count = lists.sizes[query] if filtered else -2, -1
        if listed == CLEARED:
            continue
        for axis in range(len(visits.coordinates)):
            search.point[axis] = visits.coordinates[axis, start + query]
        for entry in range(listed):
            search.pending[entry] = lists.positions[query, entry]
        if counting or (goal.prune and listed < 0):
            radius = _clearing_radius(tree, goal, cutoff, group)
            if listed >= 0:
                count = lists.certain[query]
            elif whole_leaf:
                count = count_bits(_leaf_mates(tree, search, home, radius, radius)[1])
            if count < needed:
                count = count_within(tree, search, home, listed, radius, needed, count)
            if count >= needed:
                continue
        value, first, last = float(count), 0, 0
        if not counting:
            shared, wants_entries = search.together, goal.measure == NEIGHBOURS
            if together and shared.radii[query] < np.inf and shared.counts[query] * wants_entries < LOG_ROOM:
                kth, entries = take_from_leaf_search(tree, search, home, query, needed, wants_entries)
            else:
                kth, entries = find_nearest(tree, search, home, listed, needed)
            value = (
                _mean_distance(tree, search, needed, goal.own) if goal.measure == MEAN else from_raw(kth, tree.metric)
            )
            if goal.measure == NEIGHBOURS:
                first, last = _keep_neighbours(tree, search, entries, kth, found)
            elif kth == np.inf and _rows_found(search, entries) < needed:
                value = np.nan  # Too few points have this one's axes.
        packed = fetch_add(found.sizes, 0, copies) if goal.prune else start + query
        for copy in range(copies):
            row = visits.rows[start + query + copy]
            slot = packed + copy if goal.prune or goal.measure == NEIGHBOURS else widen(row)
            found.rows[slot], found.values[slot] = row, value
            if goal.measure == NEIGHBOURS:
                found.extents[slot, 0], found.extents[slot, 1] = first, last
            if goal.sets_cutoff:
                offer(cutoff, group, value)


@kernel
def scan(
    tree: Tree,
    copy32: Float32Copy,
    visits: Visits,
    goal: Goal,
    cutoff: Cutoff,
    found: Found,
    search: PointSearch,
    lists: Candidates,
    counter: Ints,
) -> None:
    """With pruning, results are packed. Without it they go in the queries' order or, for NEIGHBOURS, in the visits'."""
    align_stack()
    stride = 1 + min(len(visits.homes) // 1000, 15)
    for _ in range(0, len(visits.homes), stride):
        first = fetch_add(counter, 0, stride)
        for visit in range(first, min(first + stride, len(visits.homes))):
            home, start, end = visits.homes[visit], widen(visits.starts[visit]), widen(visits.ends[visit])
            group = widen(tree.nodes[home, GROUP])
            if visits.in_tree and goal.prune:
                diagonal = _enclosing_diagonal(tree, home, goal.needed[group])
                if diagonal <= _clearing_radius(tree, goal, cutoff, group):
                    continue
            copies = end - start if visits.in_tree and tree.nodes[home, LEFT] == ALL_EQUAL else 1
            for run in range(start, end - copies + 1, QUERIES_AT_ONCE):
                size = min(end - copies + 1 - run, QUERIES_AT_ONCE)
                _visit(tree, copy32, visits, goal, cutoff, found, search, lists, home, run, size, copies)
