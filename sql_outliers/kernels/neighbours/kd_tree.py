"""A k-d tree for each group, with points stored by column so that a leaf is scanned with SIMD."""

from typing import Any, NamedTuple

import numpy as np

from ...runtime.threads import for_each, share, worth_using
from ..arrays import Floats, Ints
from ..jit.atomics import fetch_add
from ..jit.compiled import helper, kernel, widen
from ..jit.simd import (
    BLOCK,
    QUAD,
    align_stack,
    append_bits,
    below,
    count_bits,
    fill_block,
    highest,
    keep,
    larger,
    load_block,
    load_quads,
    low_bits,
    lowest,
    multiply,
    smaller,
    store,
    subtract,
    total,
)
from ..rows import Rows
from .distances import UNWEIGHTED, box_bounds

# A node's fields. Its right child follows its left one, and a root is its own parent. COMPLETE counts its points
# that have no missing value.
START, END, LEFT, PARENT, GROUP, COMPLETE = range(6)
# What LEFT holds for a leaf. The points of an ALL_EQUAL one are all equal, and may be any number.
LEAF, ALL_EQUAL = -1, -2

MAX_DEPTH = 200
LARGEST_LEAF = 2 * BLOCK
_SMALLEST_LEAF = 16  # This bounds the number of nodes.
_SWAPS_AT_ONCE = 256


class Tree(NamedTuple):
    coordinates: Floats  # axes x points, in the leaves' order, with a block of padding
    rows: Ints  # where each point stood in the input
    nodes: Ints  # node g is the root of group g
    boxes: Floats  # nodes x (low, high) x padded axes
    diagonals: Floats  # the raw length of each box's diagonal
    weights: Floats  # groups x padded axes, or one row for all groups
    metric: int


def by_axis(columns: list[Floats], threads: int) -> Floats:
    """The columns in one array, padded so that a block may be loaded at any point."""
    size = len(columns[0])
    # An odd number of cache lines a row keeps the axes from evicting each other.
    coordinates = np.empty((len(columns), ((size + BLOCK) // 8 + 1 | 1) * 8))
    coordinates[:, size:] = 0
    step = -(-len(columns) // worth_using(threads, size * len(columns) // 8))
    parts = [slice(first, first + step) for first in range(0, len(columns), step)]
    for_each(
        threads,
        parts,
        lambda axes: np.concatenate([column[None] for column in columns[axes]], out=coordinates[axes, :size]),
    )
    return coordinates


def build_tree(points: Rows, weights: Floats | None, metric: int, threads: int) -> Tree:
    columns, offsets = points.columns, points.offsets
    size, groups, axes = len(columns[0]), len(offsets) - 1, len(columns)
    width = -(-axes // QUAD) * QUAD
    padded_weights = np.zeros((1 if weights is None else groups, width + 1))
    padded_weights[:, :axes] = 1 if weights is None else weights
    padded_weights[:, -1] = UNWEIGHTED * (weights is None and not points.has_missing)
    capacity = groups + 2 * size // _SMALLEST_LEAF
    nodes = np.empty((capacity, 6), np.int32)
    roots = np.arange(groups)
    nodes[:groups, :COMPLETE] = np.column_stack([offsets[:-1], offsets[1:], np.full(groups, LEAF), roots, roots])
    boxes, diagonals = np.empty((capacity, 2, width)), np.empty(capacity)
    rows = np.arange(size, dtype=np.int32)
    tree = Tree(by_axis(columns, threads), rows, nodes, boxes, diagonals, padded_weights, metric)
    used = np.array([groups])

    def grow(tops: Ints, depth: int) -> None:
        def work(counter: Ints) -> None:
            pending, misplaced = np.empty((MAX_DEPTH + 1, 2), np.int64), np.empty((2, _SWAPS_AT_ONCE), np.uint32)
            _grow(tree, tops, depth, counter, used, pending, misplaced, np.empty(BLOCK))

        share(min(threads, len(tops)), work)

    # Large nodes are split one level at a time, until every thread can take several subtrees.
    tops, depth = roots, MAX_DEPTH
    while threads > 1 and depth > MAX_DEPTH - 10:
        large = nodes[tops, END] - nodes[tops, START] > max(size // (2 * threads - 1), 1000)
        if not large.any():
            break
        grow(tops[large], 1)
        lefts = nodes[tops[large], LEFT].astype(np.int64)
        tops, depth = np.concatenate([lefts[lefts >= 0], lefts[lefts >= 0] + 1, tops[~large]]), depth - 1
    grow(tops, depth)
    tree = tree._replace(nodes=nodes[: used[0]], diagonals=diagonals[: used[0]])
    _fit_parents(tree, points.has_missing)
    return tree


@helper
def weights_row(tree: Tree, node: int) -> int:
    row: int = min(tree.nodes[node, GROUP], len(tree.weights) - 1)
    return row


@helper
def _fit_box(tree: Tree, node: int, start: int, end: int) -> None:
    coordinates, boxes = tree.coordinates, tree.boxes
    for axis in range(boxes.shape[2]):
        low = high = fill_block(0.0)
        if axis < coordinates.shape[0] and start < end:
            low, high = fill_block(np.inf), fill_block(-np.inf)
            for block in range(start, end, BLOCK):
                values = keep(load_block(coordinates, axis * coordinates.shape[1] + block), end - block, np.nan)
                low, high = smaller(values, low), larger(values, high)
        boxes[node, 0, axis], boxes[node, 1, axis] = lowest(low), highest(high)


@helper
def _sample(column: Floats, start: int, end: int, sample: Floats) -> Any:
    """A block of values from all over a node."""
    step = (end - start) // BLOCK
    if step <= 32:  # Quads are quicker to load, and a small node's points are well mixed.
        stride = (end - start - QUAD) // (BLOCK // QUAD - 1)
        return load_quads(column, start, stride)
    for index in range(BLOCK):
        # The jitter keeps periodic data from giving the same value every time.
        sample[index] = column[start + index * step + ((index * 40503 & 65535) * step >> 16)]
    return load_block(sample, 0)


@helper
def _choose_split(tree: Tree, node: int, start: int, end: int, sample: Floats) -> tuple[int, float]:
    """An axis and a value with points on both sides, or axis -1 if the points are all equal."""
    coordinates, weights = tree.coordinates, tree.weights[weights_row(tree, node)]
    axis, widest, chosen = -1, 0.0, fill_block(0.0)
    for candidate in range(len(coordinates)):
        values = _sample(coordinates[candidate], start, end, sample)
        gaps = larger(multiply(subtract(values, lowest(smaller(values, np.inf))), weights[candidate]), 0.0)
        variance = total(multiply(gaps, gaps)) - total(gaps) ** 2 / count_bits(below(values, np.inf))
        if variance > widest:
            axis, widest, chosen = candidate, variance, values
    if axis >= 0:
        # The sample's median or, among ties, the value that comes nearest to halving it.
        store(sample, 0, chosen)
        best, known = 2 * BLOCK * BLOCK, count_bits(below(chosen, np.inf))
        for index in range(BLOCK):
            best = min(best, abs(2 * count_bits(below(chosen, sample[index])) - known) * BLOCK + index)
        return axis, sample[best % BLOCK]
    _fit_box(tree, node, start, end)
    value = 0.0
    for candidate in range(len(coordinates)):
        low, high = tree.boxes[node, 0, candidate], tree.boxes[node, 1, candidate]
        if high - low > widest:
            axis, widest = candidate, high - low
            middle = low / 2 + high / 2
            value = middle if middle > low else high
    if axis < 0 and weights[-1] != UNWEIGHTED:
        for candidate in range(len(coordinates)):
            if 0 < _count_below(coordinates[candidate], start, end, np.inf) < end - start:
                return candidate, np.inf  # The points differ only in which values are missing.
    return axis, value


@helper
def _count_below(column: Floats, start: int, end: int, value: float) -> int:
    count = 0
    for block in range(start, end, BLOCK):
        count += count_bits(below(load_block(column, block), value) & low_bits(end - block))
    return count


@helper
def _count_complete(coordinates: Floats, start: int, end: int) -> int:
    count = 0
    for block in range(start, end, BLOCK):
        bits = low_bits(end - block)
        for axis in range(len(coordinates)):
            bits &= below(load_block(coordinates, axis * coordinates.shape[1] + block), np.inf)
        count += count_bits(bits)
    return count


@helper
def _find_misplaced(
    key: Floats, at: int, end: int, value: float, flip: int, misplaced: Ints, held: int
) -> tuple[int, int]:
    """Add the positions on the wrong side of `value` to `misplaced` until it is nearly full."""
    while at < end and held + BLOCK <= len(misplaced):
        bits = (below(load_block(key, at), value) ^ flip) & low_bits(end - at)
        held += append_bits(misplaced, held, bits, at)
        at += BLOCK
    return at, held


@helper
def _partition(tree: Tree, start: int, end: int, axis: int, value: float, misplaced: Ints) -> int:
    """Move the points below `value` to the front, and return where the others start."""
    key = tree.coordinates[axis]
    middle = start + _count_below(key, start, end, value)
    left, right, lefts, rights = start, middle, 0, 0
    while left < middle or lefts:
        left, lefts = _find_misplaced(key, left, middle, value, -1, misplaced[0], lefts)
        right, rights = _find_misplaced(key, right, end, value, 0, misplaced[1], rights)
        pairs = min(lefts, rights)
        lefts, rights = lefts - pairs, rights - pairs
        firsts, seconds, rows = misplaced[0, lefts:], misplaced[1, rights:], tree.rows
        for moved in range(len(tree.coordinates)):
            column = tree.coordinates[moved]
            for pair in range(pairs):
                first, second = firsts[pair], seconds[pair]
                column[first], column[second] = column[second], column[first]
        for pair in range(pairs):
            first, second = firsts[pair], seconds[pair]
            rows[first], rows[second] = rows[second], rows[first]
    return middle


@kernel
def _grow(
    tree: Tree, tops: Ints, depth: int, counter: Ints, used: Ints, pending: Ints, misplaced: Ints, sample: Floats
) -> None:
    align_stack()
    nodes = tree.nodes
    for _ in range(len(tops)):
        task = fetch_add(counter, 0, 1)
        if task >= len(tops):
            return
        pending[0, 0], pending[0, 1], waiting = tops[task], depth, 1
        while waiting:
            waiting -= 1
            node, levels = pending[waiting, 0], pending[waiting, 1]
            start, end = widen(nodes[node, START]), widen(nodes[node, END])
            if end - start <= LARGEST_LEAF or levels == 0:
                _fit_box(tree, node, start, end)
                continue
            axis, value = _choose_split(tree, node, start, end, sample)
            if axis < 0:
                nodes[node, LEFT] = ALL_EQUAL
                continue
            middle = _partition(tree, start, end, axis, value, misplaced)
            # Boxes are fitted to the points they hold, so moving the boundary is safe.
            middle = min(max(middle, start + _SMALLEST_LEAF), end - _SMALLEST_LEAF)
            left = nodes[node, LEFT] = fetch_add(used, 0, 2)
            for child in range(left, left + 2):
                nodes[child, START] = start if child == left else middle
                nodes[child, END] = middle if child == left else end
                nodes[child, LEFT], nodes[child, PARENT], nodes[child, GROUP] = LEAF, node, nodes[node, GROUP]
                if depth > 1:
                    pending[waiting, 0], pending[waiting, 1] = child, levels - 1
                    waiting += 1


@kernel
def _fit_parents(tree: Tree, has_missing: bool) -> None:
    """Children come after their parents, so one backward pass gives every box and span."""
    boxes = tree.boxes
    for node in range(len(tree.nodes) - 1, -1, -1):
        left, start, end = tree.nodes[node, LEFT], widen(tree.nodes[node, START]), widen(tree.nodes[node, END])
        if left < 0:
            tree.nodes[node, COMPLETE] = _count_complete(tree.coordinates, start, end) if has_missing else end - start
        else:
            tree.nodes[node, COMPLETE] = tree.nodes[left, COMPLETE] + tree.nodes[left + 1, COMPLETE]
            for axis in range(boxes.shape[2]):
                boxes[node, 0, axis] = min(boxes[left, 0, axis], boxes[left + 1, 0, axis])
                boxes[node, 1, axis] = max(boxes[left, 1, axis], boxes[left + 1, 1, axis])
        weights = tree.weights[weights_row(tree, node)]
        tree.diagonals[node] = box_bounds(boxes, node, boxes[node, 0], weights, tree.metric)[1]
