"""One point's search of a tree: count the points within a radius, or find the nearest ones."""

from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints
from .boxes import block_distances, box_bounds
from .compiled import helper
from .heap import replace_largest
from .lanes import BLOCK, at_most, count_bits, fill_block, first_bit, insert_sorted, store
from .tree import END, LEFT, MAX_DEPTH, PARENT, SOLID, START, Tree, weights_row


class Probe(NamedTuple):
    """One thread's point, working space and results."""

    point: Floats
    pending: Ints  # a stack of nodes to visit
    bounds: Floats  # and how near each can be
    block: Floats
    smallest: Floats  # the smallest raw distances: sorted if they fit a block, else a max-heap
    positions: Ints  # the neighbours found,
    distances: Floats  # their raw distances,
    copies: Ints  # and how many equal points each stands for


def new_probe(tree: Tree, wanted: int) -> Probe:
    size = len(tree.rows)
    return Probe(
        point=np.zeros(tree.boxes.shape[2]),
        pending=np.empty(MAX_DEPTH + 2, np.int64),
        bounds=np.empty(MAX_DEPTH + 2),
        block=np.empty(BLOCK),
        smallest=np.empty(max(BLOCK, min(wanted, size))),
        positions=np.empty(size, np.int32),
        distances=np.empty(size),
        copies=np.empty(size, np.int32),
    )


@helper
def aim(probe: Probe, coordinates: Floats, position: int) -> None:
    for axis in range(len(coordinates)):
        probe.point[axis] = coordinates[axis, position]


@helper
def _next_leaf(
    tree: Tree, probe: Probe, weights: Floats, radius: float, reached: int, waiting: int, counting: bool
) -> tuple[int, bool, int, int]:
    """Walk outward from the point's own leaf to the next one that the radius touches; -1 at the end.

    `reached` is the ancestor climbed to so far. When `counting`, a node wholly inside the radius
    comes back unopened, and is marked so.
    """
    nodes, pending, bounds = tree.nodes, probe.pending, probe.bounds
    while True:
        if waiting:
            waiting -= 1
            node = pending[waiting]
            if bounds[waiting] > radius:
                continue
            if bounds[waiting] < 0 or nodes[node, LEFT] < 0:
                return node, bounds[waiting] < 0, reached, waiting
            first = np.int64(nodes[node, LEFT])
            last = first + 1
        else:
            parent = np.int64(nodes[reached, PARENT])
            if parent == reached:
                return -1, False, reached, waiting
            first = last = 2 * nodes[parent, LEFT] + 1 - reached
            reached = parent
        before = waiting
        for node in range(first, last + 1):
            nearest, farthest = box_bounds(tree.boxes, node, probe.point, weights, tree.metric)
            pending[waiting], bounds[waiting] = node, -1.0 if counting and farthest <= radius else nearest
            waiting += nearest <= radius
        if waiting == before + 2 and bounds[before] < bounds[before + 1]:
            pending[before], pending[before + 1] = last, first
            bounds[before], bounds[before + 1] = bounds[before + 1], bounds[before]


@helper
def _extent(tree: Tree, leaf: int) -> tuple[int, int, int]:
    """The positions to scan in a leaf, and how many points each stands for."""
    start, end = np.int64(tree.nodes[leaf, START]), np.int64(tree.nodes[leaf, END])
    if tree.nodes[leaf, LEFT] == SOLID:
        return start, start + 1, end - start
    return start, end, 1


@helper
def count_within(tree: Tree, probe: Probe, home: int, radius: float, enough: int) -> int:
    """How many points are within `radius`, exactly if that is fewer than `enough`.

    `home` is the point's own leaf or, for a point that is not in the tree, its group's root.
    """
    weights = tree.weights[weights_row(tree, home)]
    probe.pending[0], probe.bounds[0], reached, waiting, count = home, 0.0, home, 1, 0
    while count < enough:
        node, inside, reached, waiting = _next_leaf(tree, probe, weights, radius, reached, waiting, True)
        if node < 0:
            break
        start, end, copies = _extent(tree, node)
        if inside:
            count += (end - start) * copies
            continue
        while start < end and count < enough:
            raw = block_distances(tree.coordinates, start, probe.point, weights, tree.metric, radius)
            count += copies * count_bits(at_most(raw, radius) & ((1 << min(BLOCK, end - start)) - 1))
            start += BLOCK
    return count


@helper
def find_nearest(tree: Tree, probe: Probe, home: int, wanted: int) -> tuple[float, int]:
    """The raw distance to the `wanted`-th nearest point, and how many entries of the probe are within it."""
    weights, smallest = tree.weights[weights_row(tree, home)], probe.smallest
    probe.pending[0], probe.bounds[0], reached, waiting = home, 0.0, home, 1
    radius, found, ascending = np.inf, 0, fill_block(np.inf)
    if wanted > BLOCK:
        for index in range(wanted):
            smallest[index] = np.inf
    while True:
        node, _, reached, waiting = _next_leaf(tree, probe, weights, radius, reached, waiting, False)
        if node < 0:
            break
        start, end, copies = _extent(tree, node)
        for block in range(start, end, BLOCK):
            raw = block_distances(tree.coordinates, block, probe.point, weights, tree.metric, radius)
            bits = at_most(raw, radius) & ((1 << min(BLOCK, end - block)) - 1)
            if not bits:
                continue
            store(probe.block, 0, raw)
            while bits:
                lane = first_bit(bits)
                bits &= bits - 1
                distance = probe.block[lane]
                probe.positions[found], probe.distances[found] = block + lane, distance
                probe.copies[found] = copies
                found += 1
                for _ in range(min(copies, wanted)):
                    if wanted <= BLOCK:
                        ascending = insert_sorted(ascending, distance)
                    elif distance < smallest[0]:
                        replace_largest(smallest, 0, wanted, distance)
            if wanted <= BLOCK:
                store(smallest, 0, ascending)
            radius = smallest[wanted - 1 if wanted <= BLOCK else 0]
    kept = 0
    for entry in range(found):
        distance = probe.distances[entry]
        probe.positions[kept], probe.copies[kept] = probe.positions[entry], probe.copies[entry]
        probe.distances[kept] = distance
        kept += distance <= radius
    return radius, kept


@helper
def sort_smallest(probe: Probe, wanted: int) -> None:
    """Put `probe.smallest` in ascending order, after find_nearest."""
    if wanted > BLOCK:
        for size in range(wanted - 1, 0, -1):
            largest = probe.smallest[0]
            replace_largest(probe.smallest, 0, size, probe.smallest[size])
            probe.smallest[size] = largest
