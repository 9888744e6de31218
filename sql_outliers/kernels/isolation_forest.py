"""Grows isolation forests, and finds how deep points fall in them.

Trees are complete binary arrays, so that a descent has no branches. Each group's forest is grown from the seed by the
thread that needs it, so that none has to be stored.
"""

from typing import NamedTuple

import numpy as np

from ..runtime.threads import share
from .arrays import Floats, Ints, Mask, cut_runs
from .jit.atomics import fetch_add
from .jit.compiled import helper, kernel, widen
from .stats.row_order import next_below, next_uniform

_SAMPLE = 256
_ROWS_A_TASK = 8192
_ROWS_AT_ONCE = 128

# The mean depth at which a search of so many points ends, by their number.
_MEAN_DEPTHS = np.array(
    [0, 0, 1, *(2 * (np.log(n - 1) + np.euler_gamma) - 2 * (n - 1) / n for n in range(3, _SAMPLE + 1))]
)


class Training(NamedTuple):
    """What the forests are grown from."""

    coordinates: Floats
    order: Ints  # of the points, by their values alone
    offsets: Ints
    constant: Mask  # groups x axes
    seed: int


class _Forest(NamedTuple):
    """One thread's trees for one group. Node 1 is the root, and node n has children 2n and 2n + 1."""

    axes: Ints  # trees x nodes
    values: Floats  # trees x nodes: where an inner node splits, or a leaf's path length
    extents: Ints  # while a tree grows: each node's run of `sample`
    sample: Ints
    random: Ints
    nodes: Ints  # while rows descend: where each is


def relative_depths(
    training: Training, trees: int, coordinates: Floats, offsets: Ints, wanted_groups: Mask, threads: int
) -> Floats:
    """Each point's mean path length, over that of a typical point of its group."""
    cuts, groups = cut_runs(offsets, _ROWS_A_TASK)
    tasks, depths = np.column_stack([cuts[:-1], cuts[1:], groups])[wanted_groups[groups]], np.zeros(offsets[-1])

    def work(counter: Ints) -> None:
        splits = np.zeros((trees, _SAMPLE), np.uint32), np.empty((trees, 2 * _SAMPLE))
        growing = np.empty((2 * _SAMPLE, 2), np.int64), np.empty(_SAMPLE, np.int64), np.empty(1, np.uint64)
        forest = _Forest(*splits, *growing, np.empty(_ROWS_AT_ONCE, np.uint32))
        _fill_depths(training, forest, coordinates, tasks, depths, counter)

    share(min(threads, len(tasks)), work)
    return depths


@helper
def _draw_sample(forest: _Forest, order: Ints, size: int) -> None:
    """Floyd's way to draw without replacement."""
    sample = forest.sample
    for drawn in range(size):
        last = len(order) - size + drawn
        pick, taken = next_below(forest.random, last + 1), size == len(order)
        for earlier in range(0 if taken else drawn):
            taken |= sample[earlier] == pick
        sample[drawn] = last if taken else pick
    for drawn in range(size):
        sample[drawn] = order[sample[drawn]]


@helper
def _split(forest: _Forest, coordinates: Floats, constant: Mask, start: int, end: int) -> tuple[int, float, int]:
    """A random axis that varies, a random value on it, and where the points above that value start."""
    sample, axes = forest.sample, len(coordinates)
    for attempt in range(2 * axes if end - start > 1 else 0):
        # Random tries are fair to every axis, and a sweep then finds any that they missed.
        axis = next_below(forest.random, axes) if attempt < axes else attempt - axes
        column, low, high = coordinates[axis], np.inf, -np.inf
        for index in range(start, end):
            low, high = min(low, column[sample[index]]), max(high, column[sample[index]])
        if low < high and not constant[axis]:
            share_below, middle = next_uniform(forest.random), start
            value = max(low * (1 - share_below) + high * share_below, low)
            value = value if value < high else low
            for index in range(start, end):
                row = sample[index]
                sample[index], sample[middle] = sample[middle], row
                middle += column[row] <= value
            return axis, value, middle
    return 0, np.inf, end


@helper
def _grow(forest: _Forest, tree: int, coordinates: Floats, constant: Mask, size: int, levels: int) -> None:
    """A node that cannot split sends every point left, and hands its path length down."""
    extents, values = forest.extents, forest.values[tree]
    extents[1, 0], extents[1, 1], values[1] = 0, size, _MEAN_DEPTHS[size]
    for level in range(levels):
        for node in range(1 << level, 2 << level):
            start, end, path = extents[node, 0], extents[node, 1], values[node]
            forest.axes[tree, node], values[node], middle = _split(forest, coordinates, constant, start, end)
            if middle == end:
                start = middle = end
            extents[2 * node, 0], extents[2 * node, 1] = start, middle
            extents[2 * node + 1, 0], extents[2 * node + 1, 1] = middle, end
            values[2 * node] = path if middle == end else level + 1 + _MEAN_DEPTHS[middle - start]
            values[2 * node + 1] = level + 1 + _MEAN_DEPTHS[end - middle]


@kernel
def _fill_depths(
    training: Training, forest: _Forest, coordinates: Floats, tasks: Ints, depths: Floats, counter: Ints
) -> None:
    """A task is a run of points and their group."""
    baseline, order, offsets, constant, seed = training
    grown, trees, nodes, levels = -1, len(forest.values), forest.nodes, 0
    for _ in range(len(tasks)):
        task = fetch_add(counter, 0, 1)
        if task >= len(tasks):
            return
        start, end, group = tasks[task, 0], tasks[task, 1], widen(tasks[task, 2])
        size = min(offsets[group + 1] - offsets[group], _SAMPLE)
        if group != grown:
            forest.random[0], grown, levels = seed, group, widen(np.ceil(np.log2(size)))
            for tree in range(trees):
                _draw_sample(forest, order[offsets[group] : offsets[group + 1]], size)
                _grow(forest, tree, baseline, constant[group], size, levels)
        for first in range(start, end, _ROWS_AT_ONCE):
            count = np.uint64(min(_ROWS_AT_ONCE, end - first))
            points, sums = coordinates[:, first:], depths[first:]
            for tree in range(trees):
                axes, values = forest.axes[tree], forest.values[tree]
                for row in range(count):
                    nodes[row] = 1
                for _ in range(levels):
                    for row in range(count):
                        node = nodes[row]
                        nodes[row] = 2 * node + (points[axes[node], row] > values[node])
                for row in range(count):
                    sums[row] += values[nodes[row]]
            for row in range(count):
                sums[row] /= trees * _MEAN_DEPTHS[size]
