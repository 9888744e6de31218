"""Exact quantiles of each run of values, interpolated as in SQL."""

from collections.abc import Sequence

import numpy as np

from ...runtime.threads import for_each
from ..arrays import Floats, Ints

_LONG_RUN = 2_000  # From here, selecting in one run at a time is quicker than sorting many together.
_VALUES_AT_ONCE = 100_000


def quantiles(values: Floats, offsets: Ints, fractions: Sequence[float], threads: int) -> Floats:
    """A row for each fraction, which must rise, and a column for each run. NaN for an empty run."""
    places = np.outer(fractions, np.diff(offsets) - 1)
    ends = np.stack([np.floor(places), np.ceil(places)], axis=1).astype(np.int64)
    found = order_statistics(values, offsets, ends.reshape(2 * len(fractions), -1), threads)
    low, high, share = found[::2], found[1::2], places % 1
    return np.where(share > 0, low + share * (high - low), low)


def order_statistics(values: Floats, offsets: Ints, places: Ints, threads: int) -> Floats:
    """The value that would be at each place, from 0, if each run were sorted. `places` has a column for each run."""
    sizes, found = np.diff(offsets), np.full(places.shape, np.nan)

    def select(run: int) -> None:
        own, done = values[offsets[run] : offsets[run + 1]].copy(), -1
        for place in sorted(set(places[:, run].tolist())):
            # NumPy partitions at one place far quicker than at several.
            own[done + 1 :].partition(place - done - 1)
            done = place
        found[:, run] = own[places[:, run]]

    def sort_together(runs: Ints) -> None:
        steps = np.arange(sizes[runs[-1]])
        padded = values.take(offsets[runs, None] + steps, mode="clip")
        padded[steps >= sizes[runs, None]] = np.inf
        padded.sort()
        found[:, runs] = padded[np.arange(len(runs)), places[:, runs]]

    for_each(threads, np.flatnonzero(sizes >= _LONG_RUN).tolist(), select)
    short = np.flatnonzero((sizes > 0) & (sizes < _LONG_RUN))
    if len(short):
        short = short[np.argsort(sizes[short])]
        # Runs in one block are within a factor of two in length, so padding at most doubles it.
        blocks = np.cumsum(sizes[short]) // _VALUES_AT_ONCE + np.log2(sizes[short]).astype(np.int64)
        for_each(threads, np.split(short, np.flatnonzero(np.diff(blocks)) + 1), sort_together)
    return found
