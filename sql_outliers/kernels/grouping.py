"""Puts rows that arrive in any order into runs of one group each."""

import numpy as np

from .arrays import Ints, offsets_of
from .jit.compiled import kernel


def into_runs(groups: Ints, count: int) -> tuple[Ints, Ints]:
    """The order, and the runs' offsets. A row of group -1 is left out.

    NumPy's own sort would need as much memory again.
    """
    offsets = offsets_of(np.bincount(groups + 1, minlength=count + 1)[1:])
    order = np.empty(offsets[-1], np.int64)
    _place(groups, offsets[:-1].copy(), order)
    return order, offsets


@kernel
def _place(groups: Ints, next_places: Ints, order: Ints) -> None:
    for row in range(len(groups)):
        if groups[row] >= 0:
            order[next_places[groups[row]]] = row
            next_places[groups[row]] += 1
