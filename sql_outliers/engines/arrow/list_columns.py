"""A column of lists, such as embeddings, counts as a column for each item."""

from typing import Any

import numpy as np
import pyarrow as pa

from ... import limits
from ...errors import OutlierError
from ...kernels.arrays import Floats, Ints, offsets_of
from ...runtime.threads import for_each
from . import convert
from .column_types import as_floats

_ROWS_AT_ONCE = 256  # So many are turned on their side within the cache.


def read_lists(name: str, chunks: list[pa.Array], threads: int) -> Floats:
    """A row for each item. A list that is NULL or empty has every item missing."""
    parts = list(map(_items, chunks))
    lengths = sorted({int(length) for _, offsets in parts for length in np.unique(np.diff(offsets))} - {0}) or [1]
    if len(lengths) > 1:
        raise OutlierError(f'Column "{name}" has lists of {lengths[0]} and of {lengths[-1]} items. Keep one length.')
    if (width := lengths[0]) > limits.MOST_LIST_ITEMS:
        raise OutlierError(
            f'Column "{name}" has lists of {width:,} items, and the limit is {limits.MOST_LIST_ITEMS:,}. '
            "Reduce their dimension first."
        )
    table, start = np.empty((width, sum(map(len, chunks)))), 0
    for items, offsets in parts:
        _turn(items.reshape(-1, width), offsets, table[:, start : start + len(offsets) - 1], threads)
        start += len(offsets) - 1
    return table


def _items(lists: pa.Array) -> tuple[Any, Ints]:
    """The items, and where each list starts."""
    items, lengths = lists.flatten(), convert.floats(lists.value_lengths().cast(pa.float64()))
    offsets = offsets_of(np.nan_to_num(lengths).astype(np.int64))
    if items.type == pa.float32() and not items.null_count:
        return convert.view(items, np.float32), offsets
    return as_floats([items]), offsets


def _turn(rows: Floats, offsets: Ints, target: Floats, threads: int) -> None:
    def fill(start: int) -> None:
        own = offsets[start : start + _ROWS_AT_ONCE + 1] // len(target)
        block, is_known = target[:, start : start + _ROWS_AT_ONCE], np.diff(own) > 0
        block[:, slice(None) if is_known.all() else is_known] = rows[own[0] : own[-1]].T
        block[:, ~is_known] = np.nan

    for_each(threads, range(0, len(offsets) - 1, _ROWS_AT_ONCE), fill)
