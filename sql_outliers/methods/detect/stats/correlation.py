"""Which columns move together."""

import numpy as np

from ....kernels.arrays import Floats


def correlations(sample: Floats) -> Floats:
    """The size of the correlation between each two columns, with 0 for a column and itself.

    Extremes are clipped, and NaN counts as the column's mean.
    """
    ascending, counts = np.sort(sample, axis=0), np.isfinite(sample).sum(axis=0)
    low, high = (ascending[(share * (counts - 1)).astype(int), np.arange(len(counts))] for share in (0.02, 0.98))
    clipped = np.clip(sample, low, high)
    centred = np.nan_to_num(clipped - np.nansum(clipped, axis=0) / np.maximum(counts, 1))
    centred /= np.maximum(np.sqrt((centred**2).sum(axis=0)), 1e-300)
    sizes: Floats = np.abs(centred.T @ centred)
    np.fill_diagonal(sizes, 0)
    return sizes


def blocks(sizes: Floats, least: float, largest: int) -> list[list[int]]:
    """Sets of up to `largest` columns, joined by their strongest correlations. None has a single column."""
    block_of = [[column] for column in range(len(sizes))]
    firsts, seconds = np.nonzero(np.triu(sizes >= least))
    for pair in np.argsort(-sizes[firsts, seconds], kind="stable")[: len(sizes) * largest]:
        first, second = block_of[firsts[pair]], block_of[seconds[pair]]
        if first is not second and len(first) + len(second) <= largest:
            first += second
            for column in second:
                block_of[column] = first
    return [sorted(block) for column, block in enumerate(block_of) if len(block) > 1 and column == min(block)]
