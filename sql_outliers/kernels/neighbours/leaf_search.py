"""A leaf's points search the tree together: one walk, with a bit for each point that a node can still matter to."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..jit import simd
from ..jit.compiled import helper, widen
from ..jit.simd import BLOCK
from .distances import block_distances, block_to_box
from .kd_tree import COMPLETE, END, LARGEST_LEAF, LEFT, MAX_DEPTH, PARENT, START, Tree, leaf_run, weights_row

MOST_NEEDED = BLOCK  # A point's nearest distances are kept in one block.
LOG_ROOM = 256


class LeafSearch(NamedTuple):
    """One thread's working space. The first seven have an entry for each point of a leaf."""

    points: Floats
    radii: Floats  # raw; nothing farther matters
    smallest: Floats  # the smallest raw distances, ascending
    counts: Ints  # of the points within the radius, or of the entries logged had there been room
    positions: Ints  # the log, of points in other leaves that were among the nearest when they were met
    distances: Floats
    copies: Ints
    pending: Ints  # a stack of nodes to visit, and their bits
    block: Floats


def new_leaf_search(tree: Tree) -> LeafSearch:
    size = LARGEST_LEAF
    positions, copies = np.empty((2, size, LOG_ROOM), np.int32)
    return LeafSearch(
        np.empty((size, len(tree.coordinates))),
        np.zeros(size),
        np.empty((size, BLOCK)),
        np.empty(size, np.int64),
        positions,
        np.empty((size, LOG_ROOM)),
        copies,
        np.empty((MAX_DEPTH + 2, 2), np.int64),
        np.empty(BLOCK * BLOCK),
    )


@helper
def _start_at_home(tree: Tree, search: LeafSearch, weights: Floats, start: int, size: int, needed: int) -> None:
    """Each point's nearest within the leaf. An element is a point, so that one pass of min and max inserts for 32."""
    ranked = search.block
    for first in range(0, size, BLOCK):
        for rank in range(needed):
            simd.store(ranked, rank * BLOCK, simd.fill_block(np.inf))
        for mate in range(size):
            raw = block_distances(tree.coordinates, start + first, search.points[mate], weights, tree.metric, np.inf)
            for rank in range(min(needed, mate + 1)):
                held = simd.load_block(ranked, rank * BLOCK)
                simd.store(ranked, rank * BLOCK, simd.smaller(raw, held))
                raw = simd.larger(raw, held)
        for query in range(first, min(first + BLOCK, size)):
            for rank in range(needed):
                search.smallest[query, rank] = ranked[rank * BLOCK + query - first]
            search.radii[query] = search.smallest[query, needed - 1]


@helper
def _in_reach(tree: Tree, search: LeafSearch, weights: Floats, start: int, node: int, bits: int) -> tuple[int, float]:
    """Those of the points whose radius reaches the node's box, and a measure of how far it is."""
    reaching, remoteness = 0, 0.0
    for first in range(0, LARGEST_LEAF, BLOCK):
        if (bits >> first) & simd.low_bits(BLOCK):
            nearest = block_to_box(tree.coordinates, start + first, tree.boxes, node, weights, tree.metric)
            reaching |= simd.at_most(nearest, simd.load_block(search.radii, first)) << first
            remoteness += simd.total(nearest)
    return reaching & bits, remoteness


@helper
def _count_near(
    tree: Tree, search: LeafSearch, weights: Floats, leaf: int, bits: int, needed: int, radius: float
) -> int:
    """Add the leaf's points to the count of each query that they are near. Gives the queries that now have enough."""
    start, end, copies = leaf_run(tree, leaf)
    cleared = 0
    for block in range(start, end, BLOCK):
        in_leaf, waiting = simd.low_bits(end - block), bits & ~cleared
        if not waiting:
            break
        while waiting:
            query, waiting = simd.first_bit(waiting), waiting & (waiting - 1)
            raw = block_distances(tree.coordinates, block, search.points[query], weights, tree.metric, radius)
            search.counts[query] += copies * simd.count_bits(simd.at_most(raw, radius) & in_leaf)
            cleared |= (search.counts[query] >= needed) << query
    return cleared


@helper
def _keep_nearest(tree: Tree, search: LeafSearch, weights: Floats, leaf: int, query: int, needed: int) -> None:
    """Merge the leaf's points into the query's nearest."""
    start, end, copies = leaf_run(tree, leaf)
    for block in range(start, end, BLOCK):
        radius = search.radii[query]
        raw = block_distances(tree.coordinates, block, search.points[query], weights, tree.metric, radius)
        bits = simd.at_most(raw, radius) & simd.low_bits(end - block)
        if bits:
            simd.store(search.block, 0, raw)
            ascending, logged = simd.load_block(search.smallest, query * BLOCK), search.counts[query]
            while bits:
                slot, entry = simd.first_bit(bits), min(logged, LOG_ROOM - 1)
                bits, logged, distance = bits & (bits - 1), logged + 1, search.block[slot]
                search.positions[query, entry], search.distances[query, entry] = block + slot, distance
                search.copies[query, entry] = copies
                for _ in range(min(copies, needed)):
                    ascending = simd.insert_sorted(ascending, distance)
            simd.store(search.smallest, query * BLOCK, ascending)
            search.radii[query], search.counts[query] = search.smallest[query, needed - 1], logged


@helper
def search_together(tree: Tree, search: LeafSearch, home: int, active: int, needed: int, radius: float) -> int:
    """Find the `needed` nearest to each `active` point of a leaf or, if the radius is 0 or more, count those in it.

    Gives the points that are still active: a count ends once it reaches `needed`.
    """
    nodes, pending, weights = tree.nodes, search.pending, tree.weights[weights_row(tree, home)]
    start, size = widen(nodes[home, START]), widen(nodes[home, END]) - nodes[home, START]
    counting, bits = radius >= 0, active
    while bits:
        query, bits = simd.first_bit(bits), bits & (bits - 1)
        search.radii[query], search.counts[query] = radius if counting else np.inf, 0
        for axis in range(len(tree.coordinates)):
            search.points[query, axis] = tree.coordinates[axis, start + query]
        if not counting:
            simd.store(search.smallest, query * BLOCK, simd.fill_block(np.inf))
    pending[0, 0], pending[0, 1], waiting, reached = home, active, 1, home
    if not counting and nodes[home, COMPLETE] == size:  # With missing values, a distance differs in its two directions.
        _start_at_home(tree, search, weights, start, size, needed)
        waiting = 0
    while active:
        if waiting:
            waiting -= 1
            node, bits = pending[waiting, 0], pending[waiting, 1] & active
            first = last = widen(nodes[node, LEFT])
            if first < 0 and counting:
                active &= ~_count_near(tree, search, weights, node, bits, needed, radius)
                continue
            if first < 0:
                bits = _in_reach(tree, search, weights, start, node, bits)[0]
                while bits:
                    query, bits = simd.first_bit(bits), bits & (bits - 1)
                    _keep_nearest(tree, search, weights, node, query, needed)
                continue
            last += 1
        else:
            parent, bits = widen(nodes[reached, PARENT]), active
            if parent == reached:
                break
            first = last = 2 * nodes[parent, LEFT] + 1 - reached  # its sibling
            reached = parent
        before, lead = waiting, 0.0
        for node in range(first, last + 1):
            reaching, remoteness = _in_reach(tree, search, weights, start, node, bits)
            pending[waiting, 0], pending[waiting, 1], lead = node, reaching, remoteness - lead
            waiting += reaching != 0
        if waiting == before + 2 and lead > 0:  # The nearer child goes on top.
            for field in range(2):
                pending[before, field], pending[before + 1, field] = pending[before + 1, field], pending[before, field]
    return active
