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
from ..jit.simd import BLOCK, align_stack, at_most, count_bits, first_bit, first_lanes
from . import metrics
from .cutoff import Cutoff, level_of, offer
from .distances import block_distances
from .float32_filter import CLEARED, QUERIES_AT_ONCE, Shadow, Shortlists, fill_shortlists
from .kd_tree import END, GROUP, LEFT, PARENT, SOLID, START, WHOLE, Tree, weights_row
from .leaf_search import LOG_ROOM, MOST_NEEDED, search_together
from .point_search import Probe, count_within, find_nearest, sort_smallest, take_from_convoy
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
def _enclosing_span(tree: Tree, leaf: int, needed: int) -> float:
    """A bound for every point in the leaf: the span of the smallest box around it with enough points."""
    nodes, node = tree.nodes, leaf
    while nodes[node, WHOLE] < needed:
        if nodes[node, PARENT] == node:
            return np.inf
        node = nodes[node, PARENT]
    span: float = tree.spans[node]
    return span


@helper
def _clearing_radius(tree: Tree, goal: Goal, cutoff: Cutoff, group: int) -> float:
    if goal.measure == COUNT:
        return goal.radius
    return min(_to_raw(level_of(cutoff, group) * _JUST_UNDER, tree.metric), 1e308) if goal.prune else -1.0


@helper
def _leaf_mates(tree: Tree, probe: Probe, leaf: int, inner: float, outer: float) -> tuple[int, int]:
    """The leaf's points within each of two radii of the probe, as bits."""
    start, end = widen(tree.nodes[leaf, START]), widen(tree.nodes[leaf, END])
    weights, within_inner, within_outer = tree.weights[weights_row(tree, leaf)], 0, 0
    for block in range(start, end, BLOCK):
        raw = block_distances(tree.coordinates, block, probe.point, weights, tree.metric, outer)
        within_inner |= (at_most(raw, inner) & first_lanes(end - block)) << (block - start)
        within_outer |= (at_most(raw, outer) & first_lanes(end - block)) << (block - start)
    return within_inner, within_outer


@helper
def _cleared_by_centre(tree: Tree, probe: Probe, leaf: int, needed: int, radius: float) -> int:
    """If enough points are near the leaf's centre, so is any point that is itself near enough to it."""
    for axis in range(len(tree.coordinates)):
        probe.point[axis] = tree.boxes[leaf, 0, axis] / 2 + tree.boxes[leaf, 1, axis] / 2
    cleared, squared = 0, tree.metric not in (metrics.MANHATTAN, metrics.CHEBYSHEV)
    for share in (0.5, 0.3):
        inner, outer = share * share if squared else share, (1 - share) ** 2 if squared else 1 - share
        core, around = _leaf_mates(tree, probe, leaf, inner * radius * _JUST_UNDER, outer * radius)
        if count_bits(core) < needed or radius < 1e-280:
            break
        cleared = around
        if count_bits(cleared) == tree.nodes[leaf, END] - tree.nodes[leaf, START]:
            break
    return cleared


@helper
def _mean_distance(tree: Tree, probe: Probe, needed: int, own: int) -> float:
    # Summing in ascending order gives equal points equal scores, wherever they lie in the tree.
    sort_smallest(probe, needed)
    total = 0.0
    for index in range(needed):
        total += from_raw(probe.smallest[index], tree.metric)
    return total / (needed - own)


@helper
def _rows_found(probe: Probe, entries: int) -> int:
    count = 0
    for entry in range(entries):
        count += probe.copies[entry]
    return count


@helper
def _keep_neighbours(tree: Tree, probe: Probe, entries: int, kth: float, found: Found) -> tuple[int, int]:
    count = 0
    for entry in range(entries):
        distance = probe.distances[entry]
        probe.positions[count], probe.copies[count] = probe.positions[entry], probe.copies[entry]
        probe.distances[count] = distance
        count += distance <= kth
    start = fetch_add(found.sizes, 1, count)
    if start + count <= len(found.neighbours):
        for entry in range(count):
            found.neighbours[start + entry], found.copies[start + entry] = probe.positions[entry], probe.copies[entry]
            found.distances[start + entry] = from_raw(probe.distances[entry], tree.metric)
    return start, start + count


@helper
def _visit(
    tree: Tree,
    shadow: Shadow,
    visits: Visits,
    goal: Goal,
    cutoff: Cutoff,
    found: Found,
    probe: Probe,
    lists: Shortlists,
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
        remaining &= ~_cleared_by_centre(tree, probe, home, needed, radius)
    shortlisted = len(shadow.norms) > 0 and remaining != 0
    if shortlisted:
        fill_shortlists(tree, shadow, lists, visits.coordinates, start, size, home, group, needed, counting, radius)
    together = whole_leaf and not (shortlisted or counting or goal.prune) and needed <= MOST_NEEDED and size > 1
    if together:
        search_together(tree, probe.convoy, home, needed)
    while remaining:
        query = first_bit(remaining)
        remaining &= remaining - 1
        listed, count = lists.sizes[query] if shortlisted else -2, -1
        if listed == CLEARED:
            continue
        for axis in range(len(visits.coordinates)):
            probe.point[axis] = visits.coordinates[axis, start + query]
        for entry in range(listed):
            probe.pending[entry] = lists.positions[query, entry]
        if counting or (goal.prune and listed < 0):
            radius = _clearing_radius(tree, goal, cutoff, group)
            if listed >= 0:
                count = lists.certain[query]
            elif whole_leaf:
                count = count_bits(_leaf_mates(tree, probe, home, radius, radius)[1])
            if count < needed:
                count = count_within(tree, probe, home, listed, radius, needed, count)
            if count >= needed:
                continue
        value, first, last = float(count), 0, 0
        if not counting:
            convoy, wants_entries = probe.convoy, goal.measure == NEIGHBOURS
            if together and convoy.radii[query] < np.inf and convoy.counts[query] * wants_entries < LOG_ROOM:
                kth, entries = take_from_convoy(tree, probe, home, query, needed, wants_entries)
            else:
                kth, entries = find_nearest(tree, probe, home, listed, needed)
            value = (
                _mean_distance(tree, probe, needed, goal.own) if goal.measure == MEAN else from_raw(kth, tree.metric)
            )
            if goal.measure == NEIGHBOURS:
                first, last = _keep_neighbours(tree, probe, entries, kth, found)
            elif kth == np.inf and _rows_found(probe, entries) < needed:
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
    shadow: Shadow,
    visits: Visits,
    goal: Goal,
    cutoff: Cutoff,
    found: Found,
    probe: Probe,
    lists: Shortlists,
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
                span = _enclosing_span(tree, home, goal.needed[group])
                if span <= _clearing_radius(tree, goal, cutoff, group):
                    continue
            copies = end - start if visits.in_tree and tree.nodes[home, LEFT] == SOLID else 1
            for run in range(start, end - copies + 1, QUERIES_AT_ONCE):
                size = min(end - copies + 1 - run, QUERIES_AT_ONCE)
                _visit(tree, shadow, visits, goal, cutoff, found, probe, lists, home, run, size, copies)
