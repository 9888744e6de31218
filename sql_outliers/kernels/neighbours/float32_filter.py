"""Lists the points that may be a query's neighbours, for data so wide that a tree can rule little out.

Squared distances are estimated in float32 as |a|² + |b|² - 2ab, a tile of queries against a block of
points. Rounding the coordinates and the m products moves an estimate by less than
(m + 4) 2⁻²⁴ (|a|² + |b|²), and twice that is allowed for. Every point that the estimate cannot
decide is listed and measured exactly, so no answer depends on float32.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.threads import share
from ..arrays import Floats, Ints
from ..jit import simd
from ..jit.atomics import fetch_add
from ..jit.compiled import helper, kernel, widen
from ..jit.heap import replace_largest
from ..jit.simd import BLOCK
from .kd_tree import END, GROUP, START, Tree, weights_row

Singles = NDArray[np.float32]

QUERIES_AT_ONCE = 64
CLEARED, OVERFLOWED = -1, -2  # in place of a list's size

_UNDERFLOW = 1e-30


class Float32Copy(NamedTuple):
    """A tree's points in float32, weighted and centred."""

    blocks: Singles  # blocks x axes x points
    norms: Floats


class Candidates(NamedTuple):
    """One thread's lists. All but `estimates` have an entry for each query."""

    queries: Singles
    norms: Floats
    limits: Floats  # no point beyond this matters
    heaps: Floats  # the smallest upper bounds
    certain: Ints  # how many points are surely within a radius
    sizes: Ints
    positions: Ints
    bounds: Floats  # the least that each listed point's distance can be
    active: Ints
    estimates: Floats


NO_COPY = Float32Copy(np.empty((0, 0, 0), np.float32), np.empty(0))


def copy_as_float32(tree: Tree, threads: int) -> Float32Copy:
    blocks = -(-len(tree.rows) // BLOCK)
    copy32 = Float32Copy(np.zeros((blocks, len(tree.coordinates), BLOCK), np.float32), np.zeros(blocks * BLOCK))
    share(threads, lambda counter: _fill_copy(tree, copy32, counter))
    return copy32


def new_candidates(copy32: Float32Copy, wanted: int) -> Candidates:
    count, room = QUERIES_AT_ONCE if len(copy32.norms) else 0, 16 * wanted + 256
    queries, (norms, limits) = np.empty((count, copy32.blocks.shape[1]), np.float32), np.empty((2, count))
    certain, sizes, active = np.empty((3, count), np.int64)
    heaps, positions, bounds = np.empty(count * wanted), np.empty((count, room), np.int32), np.empty((count, room))
    return Candidates(queries, norms, limits, heaps, certain, sizes, positions, bounds, active, np.empty(4 * BLOCK))


@helper
def _cast(tree: Tree, root: int, coordinates: Floats, position: int, target: Singles) -> float:
    """Write a point in float32 and return its squared norm, or NaN if a value is missing or too large to trust."""
    # Any typical point will do as the origin.
    origin = (widen(tree.nodes[root, START]) + tree.nodes[root, END]) // 2
    weights, norm = tree.weights[weights_row(tree, root)], 0.0
    for axis in range(len(target)):
        typical = tree.coordinates[axis, origin]
        typical = typical if typical == typical else tree.boxes[root, 0, axis]
        value = (coordinates[axis, position] - typical) * weights[axis]
        target[axis] = value
        norm += value * value
    return norm if norm < 1e30 else np.nan


@helper
def _has_missing(coordinates: Floats, position: int) -> bool:
    missing = 0
    for axis in range(len(coordinates)):
        missing += np.isnan(coordinates[axis, position])
    return missing > 0


@kernel
def _fill_copy(tree: Tree, copy32: Float32Copy, counter: Ints) -> None:
    root = 0
    for _ in range(len(copy32.blocks)):
        block = fetch_add(counter, 0, 1)
        for position in range(block * BLOCK, min((block + 1) * BLOCK, len(tree.rows))):
            while tree.nodes[root, END] <= position:
                root += 1
            element = copy32.blocks[block, :, position % BLOCK]
            copy32.norms[position] = _cast(tree, root, tree.coordinates, position, element)
            if np.isnan(copy32.norms[position]) and _has_missing(tree.coordinates, position):
                # It is no complete point's neighbour, and any other query lists every point.
                copy32.norms[position] = np.inf
                for axis in range(len(element)):
                    element[axis] = 0


@helper
def _consider(
    lists: Candidates, query: int, position: int, least: float, most: float, wanted: int, radius: float
) -> None:
    """List a point whose distance lies between `least` and `most`, or count it if it is surely within the radius."""
    if wanted == 0 and most <= radius:
        lists.certain[query] += 1
        return
    if wanted and most < lists.limits[query]:
        replace_largest(lists.heaps, query * wanted, wanted, most)
        lists.limits[query] = lists.heaps[query * wanted]
    size = lists.sizes[query]
    if size == lists.positions.shape[1] or size == OVERFLOWED:
        lists.sizes[query] = OVERFLOWED
        return
    lists.positions[query, size], lists.bounds[query, size] = position, least
    lists.sizes[query] = size + 1


@helper
def list_candidates(
    tree: Tree,
    copy32: Float32Copy,
    lists: Candidates,
    coordinates: Floats,
    first: int,
    bits: int,
    home: int,
    needed: int,
    counting: bool,
    radius: float,
) -> None:
    """For the queries that `bits` picks from `first` on, list what may be among the `needed` nearest or, if
    `counting`, within `radius`. A query with `needed` points surely within `radius` is cleared."""
    axes, wanted = len(coordinates), 0 if counting else needed
    slack = (axes + 4) * 2.0**-23
    root, active = widen(tree.nodes[home, GROUP]), 0
    while bits:
        query, bits = simd.first_bit(bits), bits & (bits - 1)
        lists.norms[query] = _cast(tree, root, coordinates, first + query, lists.queries[query])
        lists.limits[query] = radius if counting else np.inf
        lists.certain[query], lists.sizes[query], lists.active[active], active = 0, 0, query, active + 1
        for index in range(query * wanted, (query + 1) * wanted):
            lists.heaps[index] = np.inf
    start, end = widen(tree.nodes[root, START]), widen(tree.nodes[root, END])
    own_block = tree.nodes[home, START] // BLOCK
    # Nearby leaves lie nearby in memory, so going outward clears most queries early.
    for step in range(2 * max(own_block - start // BLOCK, end // BLOCK - own_block) + 2):
        block = own_block + (step + 1) // 2 * (1 if step & 1 else -1)
        if active == 0:
            break
        if not start - BLOCK < block * BLOCK < end:
            continue
        in_group = simd.low_bits(end - block * BLOCK) & ~simd.low_bits(max(start - block * BLOCK, 0))
        norms, kept = simd.load_block(copy32.norms, block * BLOCK), 0
        for tile in range(0, active, 4):
            simd.four_dots(lists.estimates, copy32.blocks[block], lists.queries, lists.active[tile:active])
            for slot in range(min(4, active - tile)):
                query = lists.active[tile + slot]
                dots = simd.multiply(simd.load_block(lists.estimates, slot * BLOCK), 2.0)
                least = simd.subtract(
                    simd.multiply(simd.add(norms, lists.norms[query]), 1 - slack), simd.add(dots, _UNDERFLOW)
                )
                bits = ~simd.above(least, lists.limits[query]) & in_group
                simd.store(lists.estimates, slot * BLOCK, least)
                while bits:
                    element = simd.first_bit(bits)
                    bits &= bits - 1
                    position, bound = block * BLOCK + element, lists.estimates[slot * BLOCK + element]
                    margin = 2 * (slack * (copy32.norms[position] + lists.norms[query]) + _UNDERFLOW)
                    _consider(lists, query, position, bound, bound + margin, wanted, radius)
                if lists.certain[query] >= needed if counting else lists.limits[query] <= radius:
                    lists.sizes[query] = CLEARED
                lists.active[kept] = query
                kept += lists.sizes[query] >= 0
        active = kept
    for query in lists.active[:active]:
        kept = 0
        for entry in range(lists.sizes[query]):
            lists.positions[query, kept] = lists.positions[query, entry]
            kept += not lists.bounds[query, entry] > lists.limits[query]
        lists.sizes[query] = kept
