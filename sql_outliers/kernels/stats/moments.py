"""Means, covariances and Mahalanobis distances of runs of points, with SIMD."""

import numpy as np

from ..arrays import Floats
from ..jit import simd
from ..jit.compiled import helper
from ..jit.simd import BLOCK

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
    axes, stride, counts = len(coordinates), coordinates.shape[1], simd.fill_block(0.0)
    for block in range(start, end, BLOCK):
        counts = simd.add(counts, simd.keep(simd.load_block(weights, block), end - block, 0.0))
    count = max(simd.total(counts), 1.0)
    for axis in range(axes):
        sums = peaks = simd.fill_block(0.0)
        for block in range(start, end, BLOCK):
            values = simd.multiply(simd.load_block(coordinates, axis * stride + block), simd.load_block(weights, block))
            values = simd.keep(values, end - block, 0.0)
            sums, peaks = simd.add(sums, simd.multiply(values, 1 / count)), simd.larger(peaks, simd.absolute(values))
        scaling[ORIGIN, axis], scaling[SCALE, axis], scaling[CENTRE, axis] = (
            simd.total(sums),
            1 / max(simd.highest(peaks), 1e-300),
            0.0,
        )
        for other in range(axis + 1):
            covariance[axis, other] = 0.0
    for first in range(start, end, CHUNK):
        size = min(CHUNK, end - first)
        for axis in range(axes):
            sums = simd.fill_block(0.0)
            for slot in range(0, size, BLOCK):
                values = simd.subtract(
                    simd.load_block(coordinates, axis * stride + first + slot), scaling[ORIGIN, axis]
                )
                values = simd.multiply(
                    simd.multiply(values, simd.load_block(weights, first + slot)), scaling[SCALE, axis]
                )
                values = simd.keep(values, size - slot, 0.0)
                simd.store(gaps, axis * CHUNK + slot, values)
                sums = simd.add(sums, values)
            scaling[CENTRE, axis] += simd.total(sums) / count
            for other in range(axis + 1):
                sums = simd.fill_block(0.0)
                for slot in range(0, size, BLOCK):
                    sums = simd.add(
                        sums,
                        simd.multiply(
                            simd.load_block(gaps, axis * CHUNK + slot), simd.load_block(gaps, other * CHUNK + slot)
                        ),
                    )
                covariance[axis, other] += simd.total(sums)
    for axis in range(axes):
        for other in range(axis + 1):
            # The origin is the mean to within rounding, so this correction cancels nothing that matters.
            products = covariance[axis, other] - count * scaling[CENTRE, axis] * scaling[CENTRE, other]
            covariance[axis, other] = covariance[other, axis] = products / max(count - 1, 1.0)
    return int(simd.total(counts))


@helper
def squared_distances(
    coordinates: Floats, start: int, end: int, scaling: Floats, whitener: Floats, gaps: Floats, target: Floats
) -> None:
    """Write |whitener x standardised point|² at each point's position. Overflow gives Infinity."""
    axes, stride = len(coordinates), coordinates.shape[1]
    for block in range(start, end, BLOCK):
        for axis in range(axes):
            values = simd.subtract(simd.load_block(coordinates, axis * stride + block), scaling[ORIGIN, axis])
            simd.store(
                gaps, axis * BLOCK, simd.subtract(simd.multiply(values, scaling[SCALE, axis]), scaling[CENTRE, axis])
            )
        squares = simd.fill_block(0.0)
        for axis in range(axes):
            white = simd.fill_block(0.0)
            for other in range(axes):
                white = simd.add(white, simd.multiply(simd.load_block(gaps, other * BLOCK), whitener[axis, other]))
            squares = simd.add(squares, simd.multiply(white, white))
        squares = simd.smaller(squares, np.inf)
        if end - block >= BLOCK:
            simd.store(target, block, squares)
        else:  # What follows is another group's.
            simd.store(gaps, 0, squares)
            for slot in range(end - block):
                target[block + slot] = gaps[0, slot]
