"""Searches a tree for many points, and drops each as soon as it cannot be an outlier.

This is the partition algorithm of Ramaswamy, Rastogi and Shim (2000), with the tree's leaves as
partitions: a leaf's box bounds the k-th distance of all its points, and the widest go first so that
the cut-off rises early.
"""

from typing import NamedTuple

import numpy as np

from . import metrics
from .arrays import Floats, Ints, Mask, offsets_of, runs
from .atomics import fetch_add
from .batch import Rows
from .compiled import helper, kernel
from .cutoff import Cutoff, level_of, offer
from .search import Probe, aim, count_within, find_nearest, new_probe, sort_smallest
from .threads import share
from .tree import END, GROUP, LEFT, PARENT, SOLID, START, Tree, by_axis

COUNT, KTH, MEAN = range(3)

_from_raw, _to_raw = helper(metrics.from_raw), helper(metrics.to_raw)
_JUST_UNDER = 1 - 1e-9  # Rows that tie with the cut-off must survive its conversion to a raw distance.
_STRANGERS_A_VISIT = 64


class Visits(NamedTuple):
    """Runs of points to search for, each from one node of the tree."""

    coordinates: Floats
    rows: Ints  # each point's position among the queries
    starts: Ints
    ends: Ints
    homes: Ints
    in_tree: bool


class Goal(NamedTuple):
    measure: int
    needed: Ints  # by group: the k of the k-th nearest point, or the count that clears a point
    own: int  # 1 if each point will find itself
    radius: float  # raw, for COUNT
    prune: bool
    sets_cutoff: bool


class Found(NamedTuple):
    size: Ints
    rows: Ints
    values: Floats


def visit_leaves(tree: Tree, wanted_groups: Mask, widest_first: bool) -> Visits:
    nodes = tree.nodes
    leaves = np.flatnonzero((nodes[:, LEFT] < 0) & wanted_groups[nodes[:, GROUP]])
    if widest_first:
        leaves = leaves[np.argsort(-tree.spans[leaves])]
    return Visits(tree.coordinates, tree.rows, nodes[leaves, START], nodes[leaves, END], leaves, True)


def visit_strangers(rows: Rows, wanted_groups: Mask, threads: int) -> Visits:
    """Visits for points whose leaf is not known, which start from their group's root."""
    firsts = offsets_of(-(-rows.group_sizes // _STRANGERS_A_VISIT) * wanted_groups)
    groups = runs(firsts)
    starts = rows.offsets[groups] + (np.arange(len(groups)) - firsts[groups]) * _STRANGERS_A_VISIT
    ends = np.minimum(starts + _STRANGERS_A_VISIT, rows.offsets[groups + 1])
    positions = np.arange(rows.size, dtype=np.int32)
    return Visits(by_axis(rows.columns, threads), positions, starts.astype(np.int32), ends.astype(np.int32), groups, False)


def scan(tree: Tree, visits: Visits, goal: Goal, cutoff: Cutoff, threads: int) -> tuple[Ints, Floats]:
    """The queries that were not cleared, and their counts or scores."""
    found = Found(np.zeros(1, np.int64), np.empty(len(visits.rows), np.int64), np.empty(len(visits.rows)))
    wanted = 1 if goal.measure == COUNT else int(goal.needed.max())
    share(threads, lambda counter: _scan(tree, visits, goal, cutoff, found, new_probe(tree, wanted), counter))
    return found.rows[: found.size[0]], found.values[: found.size[0]]


@helper
def _enclosing_span(tree: Tree, leaf: int, needed: int) -> float:
    """A bound for every point in the leaf: the span of the smallest box around it with enough points."""
    nodes, node = tree.nodes, leaf
    while nodes[node, END] - nodes[node, START] < needed:
        if nodes[node, PARENT] == node:
            return np.inf
        node = nodes[node, PARENT]
    span: float = tree.spans[node]
    return span


@helper
def _clearing_radius(tree: Tree, goal: Goal, cutoff: Cutoff, group: int) -> float:
    if goal.measure == COUNT:
        return goal.radius
    return min(_to_raw(level_of(cutoff, group) * _JUST_UNDER, tree.metric), 1e308)


@helper
def _score(tree: Tree, probe: Probe, home: int, goal: Goal, needed: int) -> float:
    kth = find_nearest(tree, probe, home, needed)[0]
    if goal.measure == KTH:
        return _from_raw(kth, tree.metric)
    # Summing in ascending order gives equal points equal scores, wherever they lie in the tree.
    sort_smallest(probe, needed)
    total = 0.0
    for index in range(needed):
        total += _from_raw(probe.smallest[index], tree.metric)
    return total / (needed - goal.own)


@kernel
def _scan(tree: Tree, visits: Visits, goal: Goal, cutoff: Cutoff, found: Found, probe: Probe, counter: Ints) -> None:
    stride = 1 + min(len(visits.homes) // 1000, 15)
    for _ in range(0, len(visits.homes), stride):
        first = fetch_add(counter, 0, stride)
        for visit in range(first, min(first + stride, len(visits.homes))):
            home = visits.homes[visit]
            group = np.int64(tree.nodes[home, GROUP])
            needed = goal.needed[group]
            span = _enclosing_span(tree, home, needed) if visits.in_tree and goal.prune else np.inf
            position, end = np.int64(visits.starts[visit]), np.int64(visits.ends[visit])
            copies = end - position if visits.in_tree and tree.nodes[home, LEFT] == SOLID else 1
            while position < end:
                radius = _clearing_radius(tree, goal, cutoff, group)
                if span <= radius:
                    break
                aim(probe, visits.coordinates, position)
                position += copies
                value = 0.0
                if goal.prune or goal.measure == COUNT:
                    value = count_within(tree, probe, home, radius, needed)
                    if value >= needed:
                        continue
                if goal.measure != COUNT:
                    value = _score(tree, probe, home, goal, needed)
                entry = fetch_add(found.size, 0, copies)
                for copy in range(copies):
                    found.rows[entry + copy], found.values[entry + copy] = visits.rows[position - 1 - copy], value
                    if goal.sets_cutoff:
                        offer(cutoff, group, value)
