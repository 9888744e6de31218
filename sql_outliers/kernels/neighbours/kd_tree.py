"""A k-d tree for each group, with points stored by column so that a leaf is scanned with SIMD.

A tree starts as one leaf for each group, and its leaves are split on demand. It can be searched at any stage.
"""

from typing import Any, NamedTuple

import numpy as np

from ...runtime.threads import for_each, share, worth_using
from ..arrays import Floats, Ints
from ..jit import simd
from ..jit.atomics import fetch_add
from ..jit.compiled import helper, kernel, widen
from ..jit.simd import BLOCK, QUAD
from ..rows import Rows
from .distances import UNWEIGHTED, block_to_box, box_bounds

# A node's fields. Its right child follows its left one, and a root is its own parent. COMPLETE counts its points
# that have no missing value.
START, END, LEFT, PARENT, GROUP, COMPLETE = range(6)
# What LEFT holds for a leaf. The points of an ALL_EQUAL one are all equal, and may be any number.
LEAF, ALL_EQUAL = -1, -2

_LEVELS_ONE_BY_ONE, _LEVELS_AT_ONCE = 10, 200  # the most that one call adds
MAX_DEPTH = 2 * (_LEVELS_ONE_BY_ONE + _LEVELS_AT_ONCE)  # A tree grows in at most two calls.
LARGEST_LEAF = 2 * BLOCK
_SMALLEST_LEAF = 16  # This bounds the number of nodes.
_SWAPS_AT_ONCE = 8192
_JUST_OVER_ZERO = 1e-300
# A straggler lies outside a sample's box by over this share of its width. A box with a raw diagonal that is this many
# times longer for its stragglers is worth a split.
_MARGIN, _STRETCH = 0.25, 1.5


class Tree(NamedTuple):
    coordinates: Floats  # axes x points, in the leaves' order, with a block of padding
    rows: Ints  # where each point stood in the input
    nodes: Ints  # node g is the root of group g
    boxes: Floats  # nodes x (low, high) x axes
    diagonals: Floats  # the raw length of each box's diagonal
    node_count: Ints  # one cell: how many nodes are in use
    weights: Floats  # groups x padded axes, or one row for all groups
    metric: int
    has_missing: bool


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


def new_tree(points: Rows, weights: Floats | None, metric: int, threads: int) -> Tree:
    """A tree of roots alone. They get their boxes from `split_leaves`."""
    offsets, groups, axes = points.offsets, len(points.offsets) - 1, len(points.columns)
    padded_weights = np.zeros((1 if weights is None else groups, axes + QUAD))
    padded_weights[:, :axes] = 1 if weights is None else weights
    if weights is None and not points.has_missing:
        padded_weights[:, -1] = UNWEIGHTED
    capacity = groups + 2 * points.size // _SMALLEST_LEAF + 2  # A box is read a quad at a time, so past its end.
    nodes = np.empty((capacity, 6), np.int32)
    roots = nodes[:groups]
    roots[:, START], roots[:, END], roots[:, LEFT] = offsets[:-1], offsets[1:], LEAF
    roots[:, PARENT] = roots[:, GROUP] = np.arange(groups)
    boxes, diagonals = np.empty((capacity, 2, axes)), np.empty(capacity)
    coordinates, rows = by_axis(points.columns, threads), np.arange(points.size, dtype=np.int32)
    count = np.array([groups])
    return Tree(coordinates, rows, nodes, boxes, diagonals, count, padded_weights, metric, points.has_missing)


def split_leaves(tree: Tree, leaves: Ints, largest: int, threads: int, small_enough: float = -1.0) -> Ints:
    """Split until each leaf has at most `largest` points, or a diagonal that is `small_enough`. Gives the leaves."""
    nodes, first_new = tree.nodes, int(tree.node_count[0])

    def split(tops: Ints, depth: int) -> None:
        def work(counter: Ints) -> None:
            pending, misplaced = np.empty((MAX_DEPTH + 1, 2), np.int64), np.empty((2, _SWAPS_AT_ONCE), np.uint32)
            _split_all(
                tree,
                tops,
                depth,
                largest,
                small_enough,
                pending,
                misplaced,
                np.empty(BLOCK),
                np.empty(largest + BLOCK),
                counter,
            )

        share(min(threads, len(tops)), work)

    # Large nodes are split one level at a time, until every thread can take several subtrees.
    tops = leaves if small_enough < 0 else leaves[tree.diagonals[leaves] > small_enough]
    size = int((nodes[tops, END] - nodes[tops, START]).sum())
    threads = worth_using(threads, size * len(tree.coordinates) // 4)
    for _ in range(_LEVELS_ONE_BY_ONE if threads > 1 else 0):
        is_large = nodes[tops, END] - nodes[tops, START] > size // (2 * threads - 1)
        if not is_large.any():
            break
        split(tops[is_large], 1)
        lefts = nodes[tops[is_large], LEFT]
        tops = np.concatenate([lefts[lefts >= 0], lefts[lefts >= 0] + 1, tops[~is_large]])
    split(tops, _LEVELS_AT_ONCE)
    touched: Ints = np.concatenate([leaves, np.arange(first_new, tree.node_count[0])])
    _fit_parents(tree, touched)
    return np.compress(nodes[touched, LEFT] < 0, touched)


@helper
def weights_row(tree: Tree, node: int) -> int:
    row: int = min(tree.nodes[node, GROUP], len(tree.weights) - 1)
    return row


@helper
def leaf_run(tree: Tree, leaf: int) -> tuple[int, int, int]:
    """Where the leaf's different points start and end, and how many equal ones each stands for."""
    start, end = widen(tree.nodes[leaf, START]), widen(tree.nodes[leaf, END])
    if tree.nodes[leaf, LEFT] == ALL_EQUAL:
        return start, start + 1, end - start
    return start, end, 1


@helper
def _fit_box(tree: Tree, node: int, start: int, end: int) -> None:
    """Make the node's box the smallest round these points."""
    coordinates, boxes = tree.coordinates, tree.boxes
    for axis in range(len(coordinates)):
        low, high = simd.fill_block(np.inf), simd.fill_block(-np.inf)
        for block in range(start, end, BLOCK):
            values = simd.keep(simd.load_block(coordinates, axis * coordinates.shape[1] + block), end - block, np.nan)
            low, high = simd.smaller(values, low), simd.larger(values, high)
        boxes[node, 0, axis], boxes[node, 1, axis] = simd.lowest(low), simd.highest(high)


@helper
def _diagonal(tree: Tree, node: int) -> float:
    return box_bounds(tree.boxes, node, tree.boxes[node, 0], tree.weights[weights_row(tree, node)], tree.metric)[1]


@helper
def _has_many_ties(tree: Tree, node: int, start: int, end: int) -> bool:
    """Whether the node's last point recurs in its first block. A search would have to list all such ties."""
    _fit_box(tree, node, end - 1, end)
    gaps = block_to_box(tree.coordinates, start, tree.boxes, node, tree.weights[weights_row(tree, node)], tree.metric)
    return bool(simd.below(gaps, _JUST_OVER_ZERO))


@helper
def _stays_a_leaf(tree: Tree, node: int, start: int, end: int, is_last: bool, small_enough: float) -> bool:
    """Whether the node `is_last` or has a diagonal that is `small_enough`. If so, its box is fitted."""
    # One block is usually enough to show that a box is too wide.
    stop = end if is_last else start + BLOCK
    while is_last or small_enough > 0:
        _fit_box(tree, node, start, stop)
        if not is_last and _diagonal(tree, node) > small_enough:
            break
        if stop == end:
            return True
        stop = end
    return False


@helper
def _mark_stragglers(tree: Tree, node: int, start: int, end: int, sample: Floats, gaps: Floats) -> bool:
    """Whether a few points stretch the node's fitted box. If so, just those get a gap above 0."""
    boxes, diagonal = tree.boxes, _diagonal(tree, node)
    for axis in range(len(tree.coordinates)):
        values = _sample(tree.coordinates[axis], start, end, sample)
        low, high = simd.lowest(simd.smaller(values, np.inf)), simd.highest(simd.larger(values, -np.inf))
        boxes[node, 0, axis] = max(boxes[node, 0, axis], low - (high - low) * _MARGIN)
        boxes[node, 1, axis] = min(boxes[node, 1, axis], high + (high - low) * _MARGIN)
    if not _diagonal(tree, node) * _STRETCH < diagonal:
        _fit_box(tree, node, start, end)
        return False
    weights = tree.weights[weights_row(tree, node)]
    for block in range(start, end, BLOCK):
        simd.store(gaps, block - start, block_to_box(tree.coordinates, block, boxes, node, weights, tree.metric))
    return True


@helper
def _sample(column: Floats, start: int, end: int, sample: Floats) -> Any:
    """A block of values from all over a node."""
    step = (end - start) // BLOCK
    if step <= 32:  # Quads are quicker to load, and a small node's points are well mixed.
        stride = (end - start - QUAD) // (BLOCK // QUAD - 1)
        return simd.load_quads(column, start, stride)
    for index in range(BLOCK):
        # The jitter keeps periodic data from giving the same value every time.
        sample[index] = column[start + index * step + ((index * 40503 & 65535) * step >> 16)]
    return simd.load_block(sample, 0)


@helper
def _choose_split(tree: Tree, node: int, start: int, end: int, sample: Floats) -> tuple[int, float]:
    """An axis and a value with points on both sides, or axis -1 if the points are all equal."""
    coordinates, weights = tree.coordinates, tree.weights[weights_row(tree, node)]
    axis, widest, chosen = -1, 0.0, simd.fill_block(0.0)
    for candidate in range(len(coordinates)):
        values = _sample(coordinates[candidate], start, end, sample)
        gaps = simd.larger(
            simd.multiply(simd.subtract(values, simd.lowest(simd.smaller(values, np.inf))), weights[candidate]), 0.0
        )
        variance = simd.total(simd.multiply(gaps, gaps)) - simd.total(gaps) ** 2 / simd.count_bits(
            simd.below(values, np.inf)
        )
        if variance > widest:
            axis, widest, chosen = candidate, variance, values
    if axis >= 0:
        # The sample's median or, among ties, the value that comes nearest to halving it.
        simd.store(sample, 0, chosen)
        best, known = 2 * BLOCK * BLOCK, simd.count_bits(simd.below(chosen, np.inf))
        for index in range(BLOCK):
            best = min(best, abs(2 * simd.count_bits(simd.below(chosen, sample[index])) - known) * BLOCK + index)
        return axis, sample[best % BLOCK]
    _fit_box(tree, node, start, end)
    value = 0.0
    for candidate in range(len(coordinates)):
        low, high = tree.boxes[node, 0, candidate], tree.boxes[node, 1, candidate]
        if high - low > widest:
            axis, widest = candidate, high - low
            middle = low / 2 + high / 2
            value = middle if middle > low else high
    if axis < 0 and tree.has_missing:
        for candidate in range(len(coordinates)):
            if 0 < _count_below(coordinates[candidate], start, end, np.inf) < end - start:
                return candidate, np.inf  # The points differ only in which values are missing.
    return axis, value


@helper
def _count_below(column: Floats, start: int, end: int, value: float) -> int:
    count = 0
    for block in range(start, end, BLOCK):
        count += simd.count_bits(simd.below(simd.load_block(column, block), value) & simd.low_bits(end - block))
    return count


@helper
def _count_complete(coordinates: Floats, start: int, end: int) -> int:
    count = 0
    for block in range(start, end, BLOCK):
        bits = simd.low_bits(end - block)
        for axis in range(len(coordinates)):
            bits &= simd.below(simd.load_block(coordinates, axis * coordinates.shape[1] + block), np.inf)
        count += simd.count_bits(bits)
    return count


@helper
def _find_misplaced(
    key: Floats, at: int, end: int, value: float, flip: int, misplaced: Ints, held: int
) -> tuple[int, int]:
    """Add the positions on the wrong side of `value` to `misplaced` until it is nearly full."""
    while at < end and held + BLOCK <= len(misplaced):
        bits = (simd.below(simd.load_block(key, at), value) ^ flip) & simd.low_bits(end - at)
        held += simd.append_bits(misplaced, held, bits, at)
        at += BLOCK
    return at, held


@helper
def _partition(tree: Tree, start: int, size: int, key: Floats, value: float, misplaced: Ints) -> int:
    """Move the points whose key is below `value` to the front, and count them. The keys are those from `start` on."""
    middle = _count_below(key, 0, size, value)
    left, right, lefts, rights = 0, middle, 0, 0
    while left < middle or lefts:
        left, lefts = _find_misplaced(key, left, middle, value, -1, misplaced[0], lefts)
        right, rights = _find_misplaced(key, right, size, value, 0, misplaced[1], rights)
        pairs = min(lefts, rights)
        lefts, rights = lefts - pairs, rights - pairs
        firsts, seconds, rows = misplaced[0, lefts:], misplaced[1, rights:], tree.rows[start:]
        for moved in range(len(tree.coordinates)):
            column = tree.coordinates[moved, start:]
            for pair in range(pairs):
                first, second = firsts[pair], seconds[pair]
                column[first], column[second] = column[second], column[first]
        for pair in range(pairs):
            first, second = firsts[pair], seconds[pair]
            rows[first], rows[second] = rows[second], rows[first]
    return middle


@kernel
def _split_all(
    tree: Tree,
    tops: Ints,
    depth: int,
    largest: int,
    small_enough: float,
    pending: Ints,
    misplaced: Ints,
    sample: Floats,
    gaps: Floats,
    counter: Ints,
) -> None:
    """Grow a subtree of at most `depth` levels under each of `tops`. With a depth of 1, the caller does the rest."""
    nodes = tree.nodes
    while True:
        task = fetch_add(counter, 0, 1)
        if task >= len(tops):
            return
        pending[0, 0], pending[0, 1], waiting = tops[task], depth, 1
        while waiting:
            waiting -= 1
            node, levels = pending[waiting, 0], pending[waiting, 1]
            start, end = widen(nodes[node, START]), widen(nodes[node, END])
            is_last, may_stay_large = end - start <= largest or levels == 0, largest > LARGEST_LEAF or small_enough > 0
            is_tied = (
                may_stay_large
                and levels > 0
                and end - start > 4 * LARGEST_LEAF
                and _has_many_ties(tree, node, start, end)
            )
            if not is_tied and _stays_a_leaf(tree, node, start, end, is_last, small_enough):
                is_coarse = levels > 0 and 2 * LARGEST_LEAF < end - start <= largest
                if not (is_coarse and _mark_stragglers(tree, node, start, end, sample, gaps)):
                    continue
                key, value, levels = gaps, _JUST_OVER_ZERO, 1
            else:
                axis, value = _choose_split(tree, node, start, end, sample)
                if axis < 0:
                    nodes[node, LEFT] = ALL_EQUAL
                    continue
                key = tree.coordinates[axis, start:]
            middle = start + _partition(tree, start, end - start, key, value, misplaced)
            # Boxes are fitted to the points they hold, so moving the boundary is safe.
            middle = min(max(middle, start + _SMALLEST_LEAF), end - _SMALLEST_LEAF)
            left = nodes[node, LEFT] = fetch_add(tree.node_count, 0, 2)
            for child in range(left, left + 2):
                nodes[child, START] = start if child == left else middle
                nodes[child, END] = middle if child == left else end
                nodes[child, LEFT], nodes[child, PARENT], nodes[child, GROUP] = LEAF, node, nodes[node, GROUP]
                if depth > 1:
                    pending[waiting, 0], pending[waiting, 1] = child, levels - 1
                    waiting += 1


@kernel
def _fit_parents(tree: Tree, touched: Ints) -> None:
    """Fill in these nodes' boxes, diagonals and complete points, from the last. Children come after their parents."""
    nodes, boxes = tree.nodes, tree.boxes
    for index in range(len(touched) - 1, -1, -1):
        node = touched[index]
        left, start, end = nodes[node, LEFT], widen(nodes[node, START]), widen(nodes[node, END])
        if left < 0:
            nodes[node, COMPLETE] = _count_complete(tree.coordinates, start, end) if tree.has_missing else end - start
        else:
            nodes[node, COMPLETE] = nodes[left, COMPLETE] + nodes[left + 1, COMPLETE]
            for axis in range(boxes.shape[2]):
                boxes[node, 0, axis] = min(boxes[left, 0, axis], boxes[left + 1, 0, axis])
                boxes[node, 1, axis] = max(boxes[left, 1, axis], boxes[left + 1, 1, axis])
        tree.diagonals[node] = _diagonal(tree, node)
