"""Means, covariances and Mahalanobis distances of runs of points, with SIMD."""

import numpy as np

from ..arrays import Floats
from ..jit.compiled import helper
from ..jit.simd import (
    BLOCK,
    absolute,
    add,
    fill_block,
    highest,
    keep,
    larger,
    load_block,
    multiply,
    smaller,
    store,
    subtract,
    total,
)

CHUNK = 8 * BLOCK

# A point is standardised as ((x - origin) x scale - centre), which keeps every digit of a small spread.
ORIGIN, SCALE, CENTRE = range(3)


def new_gaps(axes: int) -> Floats:
    return np.empty((axes, CHUNK))


@helper
def fit_moments(
    coordinates: Floats, weights: Floats, start: int, end: int, scaling: Floats, covariance: Floats, gaps: Floats
) -> int:
    """Fill `scaling` (3 x axes) and the standardised sample covariance of the points of weight 1, and count them."""
    axes, stride, counts = len(coordinates), coordinates.shape[1], fill_block(0.0)
    for block in range(start, end, BLOCK):
        counts = add(counts, keep(load_block(weights, block), end - block, 0.0))
    count = max(total(counts), 1.0)
    for axis in range(axes):
        sums = peaks = fill_block(0.0)
        for block in range(start, end, BLOCK):
            values = multiply(load_block(coordinates, axis * stride + block), load_block(weights, block))
            values = keep(values, end - block, 0.0)
            sums, peaks = add(sums, multiply(values, 1 / count)), larger(peaks, absolute(values))
        scaling[ORIGIN, axis], scaling[SCALE, axis], scaling[CENTRE, axis] = (
            total(sums),
            1 / max(highest(peaks), 1e-300),
            0.0,
        )
        for other in range(axis + 1):
            covariance[axis, other] = 0.0
    for first in range(start, end, CHUNK):
        size = min(CHUNK, end - first)
        for axis in range(axes):
            sums = fill_block(0.0)
            for slot in range(0, size, BLOCK):
                values = subtract(load_block(coordinates, axis * stride + first + slot), scaling[ORIGIN, axis])
                values = multiply(multiply(values, load_block(weights, first + slot)), scaling[SCALE, axis])
                values = keep(values, size - slot, 0.0)
                store(gaps, axis * CHUNK + slot, values)
                sums = add(sums, values)
            scaling[CENTRE, axis] += total(sums) / count
            for other in range(axis + 1):
                sums = fill_block(0.0)
                for slot in range(0, size, BLOCK):
                    sums = add(
                        sums, multiply(load_block(gaps, axis * CHUNK + slot), load_block(gaps, other * CHUNK + slot))
                    )
                covariance[axis, other] += total(sums)
    for axis in range(axes):
        for other in range(axis + 1):
            # The origin is the mean to within rounding, so this correction cancels nothing that matters.
            products = covariance[axis, other] - count * scaling[CENTRE, axis] * scaling[CENTRE, other]
            covariance[axis, other] = covariance[other, axis] = products / max(count - 1, 1.0)
    return int(total(counts))


@helper
def squared_distances(
    coordinates: Floats, start: int, end: int, scaling: Floats, whitener: Floats, gaps: Floats, target: Floats
) -> None:
    """Write |whitener x standardised point|² at each point's position. Overflow gives Infinity."""
    axes, stride = len(coordinates), coordinates.shape[1]
    for block in range(start, end, BLOCK):
        for axis in range(axes):
            values = subtract(load_block(coordinates, axis * stride + block), scaling[ORIGIN, axis])
            store(gaps, axis * BLOCK, subtract(multiply(values, scaling[SCALE, axis]), scaling[CENTRE, axis]))
        squares = fill_block(0.0)
        for axis in range(axes):
            white = fill_block(0.0)
            for other in range(axes):
                white = add(white, multiply(load_block(gaps, other * BLOCK), whitener[axis, other]))
            squares = add(squares, multiply(white, white))
        squares = smaller(squares, np.inf)
        if end - block >= BLOCK:
            store(target, block, squares)
        else:  # What follows is another group's.
            store(gaps, 0, squares)
            for slot in range(end - block):
                target[block + slot] = gaps[0, slot]
