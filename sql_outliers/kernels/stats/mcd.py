"""The minimum covariance determinant subset, by Rousseeuw and Van Driessen's FAST-MCD (1999).

Rows are shuffled from their canonical order, so the search does not depend on how they arrived, and
any prefix of a group is a fair sample of it. Candidates are refined on longer and longer prefixes.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.threads import share
from ..arrays import Floats, Ints, Mask
from ..coordinates import by_axis
from ..jit import simd
from ..jit.atomics import fetch_add
from ..jit.compiled import helper, kernel
from ..jit.simd import BLOCK
from ..rows import Rows
from .moments import SCALE, fit_moments, new_gaps, squared_distances
from .row_order import canonical_order, next_below

_STARTS = 500
_FINALISTS = 10
_FIRST_SAMPLE = 300
_MOST_STEPS = 200
_MOST_ROWS_FOR_ALL_FINALISTS = 5000


class _Search(NamedTuple):
    """One thread's working space. The last scaling and whitener are the current fit's, the rest the finalists'."""

    scalings: Floats
    whiteners: Floats
    log_determinants: Floats
    covariance: Floats
    gaps: Floats
    weights: Floats
    squares: Floats
    random: Ints


def most_compact_half(rows: Rows, subset_sizes: Ints, threads: int) -> Mask:
    """Which rows are in their group's subset. A group whose subset size is 0 is passed over."""
    order, axes = canonical_order(rows), len(rows.columns)
    _shuffle(order, rows.offsets, np.zeros(1, np.uint64))
    coordinates, chosen = by_axis([column[order] for column in rows.columns], threads), np.zeros(rows.size, bool)

    def work(counter: Ints) -> None:
        slots, (weights, squares) = _FINALISTS + 1, np.zeros((2, coordinates.shape[1]))
        fits = np.empty((slots, 3, axes)), np.zeros((slots, axes, axes)), np.empty(slots), np.empty((axes, axes))
        search = _Search(*fits, new_gaps(axes), weights, squares, np.zeros(1, np.uint64))
        _search_groups(coordinates, rows.offsets, subset_sizes, order, chosen, search, counter)

    share(min(threads, len(subset_sizes)), work)
    return chosen


@kernel
def _shuffle(order: Ints, offsets: Ints, random: Ints) -> None:
    """Shuffle within each group, from the same seed."""
    for group in range(len(offsets) - 1):
        random[0] = 0
        for position in range(offsets[group], offsets[group + 1]):
            other = position + next_below(random, offsets[group + 1] - position)
            order[position], order[other] = order[other], order[position]


@helper
def _whiten(search: _Search) -> float:
    """Invert the covariance's Cholesky factor into the current whitener, and give its log determinant."""
    factor, inverse, log_determinant = search.covariance, search.whiteners[_FINALISTS], 0.0
    for row in range(len(factor)):
        floor = max(1e-12 * factor[row, row], 1e-32)  # A flat subset is the best there is, not an error.
        for column in range(row + 1):
            rest = factor[row, column]
            for inner in range(column):
                rest -= factor[row, inner] * factor[column, inner]
            factor[row, column] = rest / factor[column, column] if column < row else np.sqrt(max(rest, floor))
        log_determinant += 2 * np.log(factor[row, row] / search.scalings[_FINALISTS, SCALE, row])
        for column in range(row + 1):
            rest = 1.0 if column == row else 0.0
            for inner in range(column, row):
                rest -= factor[row, inner] * inverse[inner, column]
            inverse[row, column] = rest / factor[row, row]
    return log_determinant


@helper
def _choose_nearest(search: _Search, start: int, end: int, wanted: int, guess: float) -> None:
    """Give weight 1 to the `wanted` smallest squares. Counting with SIMD is quicker than selecting."""
    squares, low, high, limit, below = search.squares, -1.0, np.inf, guess, 0
    for _ in range(200):
        count = 0
        for block in range(start, end, BLOCK):
            count += simd.count_bits(simd.at_most(simd.load_block(squares, block), limit) & simd.low_bits(end - block))
        if count <= wanted:
            low, below = limit, count
        else:
            high = limit
        limit = max(2 * low, low * low / 64) if high == np.inf else max(low, 0.0) / 2 + high / 2
        if count == wanted or not low < limit < high:
            break
    for position in range(start, end):
        search.weights[position] = squares[position] <= low
    # Rows that tie at the edge are taken in order.
    position = start
    while below < wanted:
        if low < squares[position] <= high:
            search.weights[position], below = 1.0, below + 1
        position += 1


@kernel
def _concentrate(
    coordinates: Floats, search: _Search, start: int, end: int, wanted: int, steps: int, refit_first: bool
) -> float:
    """Move the current fit to its nearest points, `steps` times or until it stays, and give its log determinant."""
    scaling, previous = search.scalings[_FINALISTS], np.inf
    for step in range(-refit_first, steps):
        if step >= 0:
            squared_distances(
                coordinates, start, end, scaling, search.whiteners[_FINALISTS], search.gaps, search.squares
            )
            _choose_nearest(search, start, end, wanted, 2.0 * len(coordinates))
        fit_moments(coordinates, search.weights, start, end, scaling, search.covariance, search.gaps)
        current = _whiten(search)
        if step >= 0:
            if current > previous - 1e-12:
                return current
            previous = current
    return previous


@helper
def _copy_fit(search: _Search, source: int, target: int) -> None:
    for axis in range(len(search.covariance)):
        for field in range(3):
            search.scalings[target, field, axis] = search.scalings[source, field, axis]
        for other in range(axis + 1):
            search.whiteners[target, axis, other] = search.whiteners[source, axis, other]


@helper
def _pick_finalists(coordinates: Floats, search: _Search, start: int, end: int, wanted: int) -> None:
    """Refine many random starts by two steps each, and keep the fits with the smallest determinants."""
    scores = search.log_determinants
    for slot in range(_FINALISTS):
        scores[slot] = np.inf
    for _ in range(_STARTS):
        for position in range(start, end):
            search.weights[position] = 0.0
        picked = 0
        while picked <= len(coordinates) and picked < end - start:
            position = start + next_below(search.random, end - start)
            picked += search.weights[position] == 0
            search.weights[position] = 1.0
        score, worst, known = _concentrate(coordinates, search, start, end, wanted, 2, True), 0, False
        for slot in range(_FINALISTS):
            worst = slot if scores[slot] > scores[worst] else worst
            known |= scores[slot] == score
        if score < scores[worst] and not known:
            scores[worst] = score
            _copy_fit(search, _FINALISTS, worst)


@kernel
def _search_groups(
    coordinates: Floats, offsets: Ints, subset_sizes: Ints, order: Ints, chosen: Mask, search: _Search, counter: Ints
) -> None:
    """Mark each group's most compact subset in `chosen`."""
    scores = search.log_determinants
    for _ in range(len(subset_sizes)):
        group = fetch_add(counter, 0, 1)
        if group >= len(subset_sizes) or subset_sizes[group] == 0:
            continue
        start, size, wanted = offsets[group], offsets[group + 1] - offsets[group], subset_sizes[group]
        search.random[0], sample, best = 1, min(size, max(_FIRST_SAMPLE, 10 * len(coordinates))), -1
        _pick_finalists(coordinates, search, start, start + sample, -(-wanted * sample // size))
        while True:
            sample, leader = min(size, 5 * sample), best
            for slot in range(_FINALISTS):
                if scores[slot] < np.inf and (leader < 0 or slot == leader or sample <= _MOST_ROWS_FOR_ALL_FINALISTS):
                    _copy_fit(search, slot, _FINALISTS)
                    part = -(-wanted * sample // size)
                    scores[slot] = _concentrate(coordinates, search, start, start + sample, part, _MOST_STEPS, False)
                    _copy_fit(search, _FINALISTS, slot)
                else:
                    scores[slot] = np.inf
            best = 0
            for slot in range(_FINALISTS):
                best = slot if scores[slot] < scores[best] else best
            if sample == size:
                break
        _copy_fit(search, best, _FINALISTS)
        _concentrate(coordinates, search, start, start + size, wanted, 1, False)
        for position in range(start, start + size):
            chosen[order[position]] = search.weights[position] > 0
