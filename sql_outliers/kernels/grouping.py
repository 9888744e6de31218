"""Puts rows that arrive in any order into runs of one group each."""

from collections.abc import Sequence

import numpy as np

from ..runtime.threads import for_each
from .arrays import Ints, offsets_of, read_only
from .jit.compiled import kernel


def into_runs(groups: Ints, columns: Sequence[np.ndarray], threads: int) -> tuple[list[np.ndarray], Ints]:
    """The columns in order of group, and the runs' offsets. Each column's items take 1 or 8 bytes.

    NumPy's own sort would need as much memory again.
    """
    offsets = offsets_of(np.bincount(groups))
    placed = [np.empty_like(column) for column in columns]

    def place(index: int) -> None:
        kind = np.uint8 if columns[index].itemsize == 1 else np.int64
        _place(read_only(groups), offsets[:-1].copy(), read_only(columns[index].view(kind)), placed[index].view(kind))

    for_each(threads, range(len(columns)), place)
    return placed, offsets


@kernel
def _place(groups: Ints, next_places: Ints, values: Ints, placed: Ints) -> None:
    for row in range(len(groups)):
        placed[next_places[groups[row]]] = values[row]
        next_places[groups[row]] += 1
