"""Cosine and haversine are Euclidean searches on unit vectors. This gives rows theirs."""

import math
from collections.abc import Sequence

import numpy as np

from ...runtime.threads import for_each, share
from ..arrays import Floats, Ints, runs
from ..coordinates import by_axis
from ..jit import simd
from ..jit.atomics import fetch_add
from ..jit.compiled import kernel
from ..jit.simd import BLOCK
from ..rows import Locate, Rows
from . import metrics

_ROWS_A_CHUNK = 16_384


def locator(metric: str) -> Locate | None:
    """What turns rows into unit vectors for this metric, or None if it needs none."""
    return {"cosine": _directions, "haversine": _on_sphere}.get(metric)


def between(first: Sequence[float | None], second: Sequence[float | None], metric: str) -> float:
    """The distance between two points; NaN if it has none."""
    pair, code = Rows(list(np.array([first, second], float).T), np.array([0, 2])), metrics.METRICS.index(metric)
    with np.errstate(all="ignore"):
        columns = locate(pair, None, 1) if (locate := locator(metric)) else pair.columns
        raw = float(metrics.raw_of_gaps(np.abs(np.diff(columns)), code)[0])
    return raw if math.isnan(raw) else metrics.from_raw(raw, code)


def _directions(rows: Rows, weights: Floats | None, threads: int) -> list[Floats]:
    """NaN for a row of zeros."""
    located = by_axis(rows.columns, threads)
    if weights is not None:
        located[:, : rows.size] *= weights[runs(rows.offsets)].T
    share(threads, lambda counter: _normalise(located, rows.size, counter))
    return list(located[:, : rows.size])


@kernel
def _normalise(vectors: Floats, size: int, counter: Ints) -> None:
    """Scale each point to length 1, in place."""
    step = vectors.shape[1]
    for _ in range(0, size, 8 * BLOCK):
        first = fetch_add(counter, 0, 8 * BLOCK)
        for block in range(first, min(first + 8 * BLOCK, size), BLOCK):
            peak = squares = simd.fill_block(0.0)
            for at in range(block, vectors.size, step):
                peak = simd.larger(peak, simd.absolute(simd.load_block(vectors, at)))
            # Dividing by the largest value first avoids overflow, and makes parallel rows identical.
            for at in range(block, vectors.size, step):
                shrunk = simd.divide(simd.load_block(vectors, at), peak)
                simd.store(vectors, at, shrunk)
                squares = simd.add(squares, simd.multiply(shrunk, shrunk))
            length = simd.square_root(squares)
            for at in range(block, vectors.size, step):
                simd.store(vectors, at, simd.divide(simd.load_block(vectors, at), length))


def _on_sphere(rows: Rows, _: Floats | None, threads: int) -> list[Floats]:
    """Latitudes and longitudes as points on the unit sphere."""
    if len(rows.columns) < 2:
        return [np.full(rows.size, np.nan)]
    located = np.empty((3, rows.size))

    def fill(start: int) -> None:
        chunk = slice(start, start + _ROWS_A_CHUNK)
        np.stack(metrics.on_sphere(*(column[chunk] for column in rows.columns)), out=located[:, chunk])

    for_each(threads, range(0, rows.size, _ROWS_A_CHUNK), fill)
    return list(located)
