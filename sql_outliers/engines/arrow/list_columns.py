"""A column of lists, such as embeddings, counts as a column for each item.

Between the engine and the kernel it is one array, of 1 + items by rows. The first stands for the list in a join.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ... import limits
from ...errors import OutlierError
from ...kernels.arrays import Floats, Ints
from ...runtime.threads import for_each
from . import convert

_ROWS_AT_ONCE = 256  # So many are turned on their side within the cache.


class Spread(NamedTuple):
    columns: list[Floats]
    names: list[str]
    types: list[str]
    owners: Ints  # the source's column that each came from
    keys: list[Floats]  # for each of the source's columns, what its rows are joined on


def read_lists(name: str, chunks: list[pa.Array], threads: int) -> Floats:
    """Each chunk has structs of a key and a list. A list that is NULL or empty has every item missing."""
    parts = [(convert.floats(chunk.field("key")), *_items(chunk.field("items"))) for chunk in chunks]
    lengths = sorted({int(length) for *_, offsets in parts for length in np.unique(np.diff(offsets))} - {0}) or [1]
    if len(lengths) > 1:
        raise OutlierError(f'Column "{name}" has lists of {lengths[0]} and of {lengths[-1]} items. Keep one length.')
    if (width := lengths[0]) > limits.MOST_LIST_ITEMS:
        raise OutlierError(
            f'Column "{name}" has lists of {width:,} items, and the limit is {limits.MOST_LIST_ITEMS:,}. '
            "Reduce their dimension first."
        )
    table, start = np.empty((1 + width, sum(map(len, chunks)))), 0
    for keys, items, offsets in parts:
        table[0, start : start + len(keys)] = keys
        _turn(items.reshape(-1, width), offsets, table[1:, start : start + len(keys)], threads)
        start += len(keys)
    return table


def spread(points: list[Floats], names: list[str], types: list[str]) -> Spread:
    parts = [
        (column, f"{name}[{place}]" if values.ndim > 1 else name, types[owner], owner)
        for owner, (values, name) in enumerate(zip(points, names, strict=True))
        for place, column in enumerate(values[1:] if values.ndim > 1 else [values], 1)
    ]
    columns, own_names, own_types, owners = map(list, zip(*parts, strict=True))
    keys = [values[0] if values.ndim > 1 else values for values in points]
    return Spread(columns, own_names, own_types, np.array(owners), keys)


def _items(lists: pa.Array) -> tuple[Any, Ints]:
    items, offsets = convert.unlist(lists)
    if items.type == pa.float32() and not items.null_count:
        return convert.view(items, np.float32), offsets
    return convert.floats(items.cast(pa.float64())), offsets


def _turn(rows: Floats, offsets: Ints, target: Floats, threads: int) -> None:
    def fill(start: int) -> None:
        own = offsets[start : start + _ROWS_AT_ONCE + 1] // len(target)
        block, is_known = target[:, start : start + _ROWS_AT_ONCE], np.diff(own) > 0
        block[:, slice(None) if is_known.all() else is_known] = rows[own[0] : own[-1]].T
        block[:, ~is_known] = np.nan

    for_each(threads, range(0, len(offsets) - 1, _ROWS_AT_ONCE), fill)
