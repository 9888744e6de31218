"""An order of rows that depends on their values alone, and random numbers that depend on a seed alone."""

from typing import Any

import numpy as np

from ..arrays import Floats, Ints, runs, stable_order
from ..jit.compiled import helper, kernel, widen
from ..rows import Rows


@helper
def _mix(bits: Any) -> Any:
    """Steele, Lea and Flood's SplitMix64 finaliser."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def next_uniform(state: Ints) -> float:
    """From 0 up to 1. `state` is one uint64, which starts as the seed."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return widen(_mix(state[0]) >> np.uint64(11)) * 2.0**-53


@helper
def next_below(state: Ints, limit: int) -> int:
    return widen(next_uniform(state) * limit)


@kernel
def _fold_into(hashes: Ints, bits: Ints) -> None:
    for row in range(len(hashes)):
        hashes[row] = _mix((hashes[row] ^ bits[row]) + np.uint64(0x9E3779B97F4A7C15))


def canonical_order(rows: Rows) -> Ints:
    """Positions, still group after group, in an order of their hashes. Equal rows come together."""
    hashes = np.zeros(rows.size, np.uint64)
    for column in rows.columns:
        unsigned_zeros: Floats = column + 0.0
        _fold_into(hashes, unsigned_zeros.view(np.uint64))
    order, groups = np.argsort(hashes), len(rows.offsets) - 1
    if groups == 1:
        return order
    return order[stable_order(runs(rows.offsets)[order])]
