"""The score that a row must reach to be flagged: a threshold, or the n-th highest score so far."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Mask, offsets_of
from ..jit.atomics import exchange
from ..jit.compiled import helper, kernel
from ..jit.heap import replace_largest


class Cutoff(NamedTuple):
    """Each array has an entry for every group, or one entry that all groups share."""

    levels: Floats  # These only rise, so a thread may read them without the lock.
    offsets: Ints  # into `negated`; a run is empty where the level is fixed
    negated: Floats  # the n highest scores, negated to suit a max-heap
    locks: Ints


def fixed_cutoff(level: float) -> Cutoff:
    return Cutoff(np.array([float(level)]), np.zeros(2, np.int64), np.empty(0), np.zeros(1, np.int64))


def top_cutoff(n: int, group_sizes: Ints, per_group: bool) -> Cutoff:
    sizes = group_sizes if per_group else group_sizes.sum(keepdims=True)
    offsets = offsets_of(np.where(sizes >= n, n, 0))
    return Cutoff(np.zeros(len(sizes)), offsets, np.zeros(offsets[-1]), np.zeros(len(sizes), np.int64))


def reaches(cutoff: Cutoff, scores: Floats, groups: Ints) -> Mask:
    """Which scores are flagged at the present level. A score of 0 never is."""
    return (scores > 0) & (scores >= cutoff.levels[groups if len(cutoff.levels) > 1 else 0])


@helper
def level_of(cutoff: Cutoff, group: int) -> float:
    level: float = cutoff.levels[min(group, len(cutoff.levels) - 1)]
    return level


@helper
def offer(cutoff: Cutoff, group: int, score: float) -> None:
    """Count a score towards the top n, which may raise the level. Any thread may call it."""
    slot = min(group, len(cutoff.levels) - 1)
    start, size = cutoff.offsets[slot], cutoff.offsets[slot + 1] - cutoff.offsets[slot]
    if size == 0 or not score > cutoff.levels[slot]:
        return
    while exchange(cutoff.locks, slot, 1):
        pass
    if score > cutoff.levels[slot]:
        replace_largest(cutoff.negated, start, size, -score)
        cutoff.levels[slot] = -cutoff.negated[start]
    exchange(cutoff.locks, slot, 0)


@kernel
def offer_all(cutoff: Cutoff, groups: Ints, scores: Floats) -> None:
    for index in range(len(scores)):
        offer(cutoff, groups[index], scores[index])
