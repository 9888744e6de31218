"""Sorts rows by which of their columns are missing."""

import numpy as np

from .arrays import Ints, Mask


def by_pattern(positions: Ints, missing: dict[int, Mask]) -> list[Ints]:
    """The positions, split by which columns are missing, with the fewest missing first."""
    if not missing or not len(positions):
        return [positions] if len(positions) else []
    patterns = np.zeros(len(positions), np.int64)
    for count, mask in enumerate(missing.values(), 1):
        patterns = 2 * patterns + mask[positions]
        if count % 30 == 0:  # Renumber before the bits run out.
            patterns = np.unique(patterns, return_inverse=True)[1]
    order = np.argsort(patterns.astype(np.min_scalar_type(patterns.max())), kind="stable")
    runs = np.split(positions[order], np.flatnonzero(np.diff(patterns[order])) + 1)
    return sorted(runs, key=lambda alike: sum(mask[alike[0]] for mask in missing.values()))
