"""Drops the insides of dense regions before a tree is built, by counting the points in the cells of a grid.

A cell is dense if it holds more points than a score or reason needs, so its points score at most its diagonal.
A dense cell is buried if every cell within a diagonal of it is dense too. No buried point is among the nearest to a
point in a sparse cell: on the way to it lies another dense cell, all of whose points are nearer.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.threads import for_each, share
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


def drop_dense_regions(
    chunks: Chunks, ids: list[Ints], needed: int, metric: int, threads: int, n: int | None, level: float
) -> Prefiltered | None:
    """For a search for the top `n`, or else for scores above `level`. The metric must be a norm.

    None if it would not help, or if some value is not finite.
    """
    extremes: list[object] = []
    for_each(threads, chunks, lambda chunk: extremes.append([(column.min(), column.max()) for column in chunk]))
    ends = np.array(extremes)
    origin, size = ends[..., 0].min(axis=0), sum(len(chunk[0]) for chunk in chunks)
    with np.errstate(all="ignore"):
        spans = ends[..., 1].max(axis=0) - origin
    side = float(spans.max()) / int(min(size / _POINTS_A_CELL + 1, _MOST_CELLS) ** (1 / len(origin)))
    # A little over the diagonal, for rounding in a cell's number.
    sides = 1.001 * metrics.from_raw(float(metrics.raw_of_gaps(np.ones((len(origin), 1)), metric)[0]), metric)
    if not 1e-100 < side < 1e100 or (not n and sides * side >= level):
        return None
    shape = (spans / side).astype(np.int64) + 1
    counts = np.zeros((threads, int(shape.prod())), np.uint32)
    spare, remaining = iter(counts), iter(chunks)

    def count(_: Ints) -> None:
        own = next(spare)
        for chunk in remaining:
            _tally(_cells(chunk, origin, side, shape), own)

    share(threads, count)
    totals = counts.sum(axis=0, dtype=np.int64).reshape(shape)
    is_dense = is_buried = totals > needed
    for axis in range(len(shape)):
        for _ in range(int(sides) + 1):
            is_buried = _eroded(is_buried, axis)
    if totals[is_buried].sum() < size / 2 or totals[~is_dense].sum() < (n or 0):
        return None
    kinds = (is_dense.astype(np.int8) + is_buried).ravel()
    room, filled = size - totals[is_buried].sum(), np.zeros(1, np.int64)
    kept = Prefiltered(list(np.empty((len(origin), room))), np.empty(room, int), np.empty(room, bool), sides * side)

    def keep(place: int) -> None:
        own_kinds = kinds.take(_cells(chunks[place], origin, side, shape))
        rows = np.flatnonzero(own_kinds != _BURIED)
        start = _reserve(filled, len(rows))
        run = slice(start, start + len(rows))
        kept.ids[run], kept.is_sparse[run] = ids[place][rows], own_kinds[rows] == _SPARSE
        for target, column in zip(kept.columns, chunks[place], strict=True):
            target[run] = column[rows]

    for_each(threads, range(len(chunks)), keep)
    return kept


def _eroded(cells: Mask, axis: int) -> Mask:
    """The cells whose neighbours along the axis are also among them. One on the edge needs only its inner neighbour."""
    eroded = cells.copy()
    target, source = np.moveaxis(eroded, axis, 0), np.moveaxis(cells, axis, 0)
    target[1:] &= source[:-1]
    target[:-1] &= source[1:]
    return eroded


def _cells(chunk: list[Floats], origin: Floats, side: float, shape: Ints) -> Ints:
    """Each point's cell, numbered in row-major order."""
    cells = np.zeros(len(chunk[0]), np.uint32)
    for column, low, length in zip(chunk, origin, shape, strict=True):
        _add_axis(cells, column, low, 1 / side, length)
    return cells


@kernel
def _add_axis(cells: Ints, column: Floats, low: float, scale: float, length: int) -> None:
    for row in range(len(cells)):
        cells[row] = cells[row] * length + np.int32(min((column[row] - low) * scale, length - 1))


@kernel
def _tally(cells: Ints, counts: Ints) -> None:
    for cell in cells:
        counts[cell] += 1


@kernel
def _reserve(filled: Ints, count: int) -> int:
    """Claim room for so many points, on any thread. Gives where it starts."""
    start: int = fetch_add(filled, 0, count)
    return start
