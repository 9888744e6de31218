"""Drops the insides of dense regions before a tree is built, by counting the points in the cells of a grid.

A cell is dense if it holds more points than a score or reason needs, so its points score at most its diagonal.
A dense cell is buried if every cell within a diagonal of it is dense too. No buried point is among the nearest to a
point in a sparse cell: on the way to it lies another dense cell, all of whose points are nearer.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...runtime.threads import share
from ..arrays import Floats, Ints, Mask
from ..jit.atomics import fetch_add
from ..jit.compiled import kernel
from . import metrics

MOST_AXES = 4

_POINTS_A_CELL, _MOST_CELLS = 25, 8_000_000
_SPARSE, _DENSE, _BURIED = range(3)

Chunks = list[list[Floats]]  # each has an array for every axis


class Prefiltered(NamedTuple):
    columns: list[Floats]
    ids: Ints
    is_sparse: Mask
    diagonal: float  # No point that was dropped, or is not sparse, scores more.


def drop_dense_regions(chunks: Chunks, ids: list[Ints], needed: int, metric: int, threads: int) -> Prefiltered | None:
    """None if it would not help, or if some value is not finite. The metric must be a norm."""
    ends = np.array([[(column.min(), column.max()) for column in chunk] for chunk in chunks])
    origin, size = ends[..., 0].min(axis=0), sum(len(chunk[0]) for chunk in chunks)
    with np.errstate(all="ignore"):
        spans = ends[..., 1].max(axis=0) - origin
    side = float(spans.max()) / int(min(size / _POINTS_A_CELL + 1, _MOST_CELLS) ** (1 / len(origin)))
    if not 1e-100 < side < 1e100:
        return None
    shape = (spans / side).astype(np.int64) + 1
    counts = np.zeros((threads, int(shape.prod())), np.int64)
    spare, remaining = iter(counts), iter(chunks)

    def count(_: Ints) -> None:
        own = next(spare)
        for chunk in remaining:
            _tally(_cells(chunk, origin, side, shape), own)

    share(threads, count)
    totals = counts.sum(axis=0).reshape(shape)
    # A little over the diagonal, for rounding in a cell's number.
    sides = 1.001 * metrics.from_raw(float(metrics.raw_of_gaps(np.ones((len(origin), 1)), metric)[0]), metric)
    is_dense = totals > needed
    is_buried = ndimage.minimum_filter(is_dense, 2 * (int(sides) + 1) + 1, mode="nearest")
    if totals[is_buried].sum() < size / 2:
        return None
    kinds = (is_dense.astype(np.int8) + is_buried).ravel()
    kept, filled, places = (
        np.empty((len(origin) + 1, size - totals[is_buried].sum())),
        np.zeros(1, np.int64),
        iter(range(len(chunks))),
    )
    kept_ids = np.empty(kept.shape[1], np.int64)

    def keep(_: Ints) -> None:
        for place in places:
            chunk = chunks[place]
            own_kinds = kinds[_cells(chunk, origin, side, shape)]
            rows = np.flatnonzero(own_kinds != _BURIED)
            start = _reserve(filled, len(rows))
            kept[:, start : start + len(rows)] = [column[rows] for column in (*chunk, own_kinds)]
            kept_ids[start : start + len(rows)] = ids[place][rows]

    share(threads, keep)
    return Prefiltered(list(kept[:-1]), kept_ids, kept[-1] == _SPARSE, sides * side)


def _cells(chunk: list[Floats], origin: Floats, side: float, shape: Ints) -> Ints:
    cells = np.zeros(len(chunk[0]), np.int64)
    for column, low, length in zip(chunk, origin, shape, strict=True):
        _add_axis(cells, column, low, side, length)
    return cells


@kernel
def _add_axis(cells: Ints, column: Floats, low: float, side: float, length: int) -> None:
    for row in range(len(cells)):
        cells[row] = cells[row] * length + min(int((column[row] - low) / side), length - 1)


@kernel
def _tally(cells: Ints, counts: Ints) -> None:
    for cell in cells:
        counts[cell] += 1


@kernel
def _reserve(filled: Ints, count: int) -> int:
    start: int = fetch_add(filled, 0, count)
    return start
