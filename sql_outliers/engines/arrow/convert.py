"""Between Arrow and NumPy without copying.

PyArrow's own conversions import pandas, which would add half a second to a process's first call.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from ...kernels.arrays import Floats, Ints, Mask, offsets_of


def view(values: pa.Array, dtype: DTypeLike) -> np.ndarray:
    if not len(values):
        return np.empty(0, dtype)
    return np.frombuffer(values.buffers()[1], dtype, values.offset + len(values))[values.offset :]


def _bitmap(valid: Mask | None) -> pa.Buffer | None:
    return None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))


def array(values: Floats | Ints, valid: Mask | None = None) -> pa.Array:
    buffers = [_bitmap(valid), pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def nullable(values: Floats) -> pa.Array:
    """With NULL for NaN."""
    return array(values, ~np.isnan(values))


def texts(strings: Iterable[str], valid: Mask) -> pa.Array:
    """The strings go where `valid`, with NULL elsewhere."""
    encoded = list(map(str.encode, strings))
    lengths = np.zeros(len(valid), np.int64)
    lengths[valid] = list(map(len, encoded))
    buffers = [_bitmap(valid), pa.py_buffer(offsets_of(lengths)), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(valid), buffers)


def floats(values: pa.Array) -> Floats:
    """With NaN for NULL."""
    numbers = view(values, np.float64)
    return np.where(flags(values.is_valid()), numbers, np.nan) if values.null_count else numbers


def flags(values: pa.Array) -> Mask:
    return view(values.cast(pa.int8()), np.int8).view(np.bool_)


def to_list(values: pa.Array) -> list[Any]:
    if pa.types.is_large_string(values.type):
        return list(values.to_pylist())
    items = view(values, np.float64 if pa.types.is_floating(values.type) else np.int64).astype(object)
    items[~flags(values.is_valid())] = None
    return list(items.tolist())


def structs(fields: dict[str, pa.Array]) -> pa.Array:
    return pa.StructArray.from_arrays(list(fields.values()), list(fields))


def unlist(lists: pa.Array) -> tuple[pa.Array, Ints]:
    """The items, and where each list starts."""
    offsets = view(lists.offsets, np.int64 if pa.types.is_large_list(lists.type) else np.int32).astype(np.int64)
    return lists.values.slice(offsets[0], offsets[-1] - offsets[0]), offsets - offsets[0]


def lists(items: pa.Array, offsets: Ints, valid: Mask | None = None) -> pa.Array:
    buffers = [_bitmap(valid), pa.py_buffer(offsets.astype(np.int32))]
    return pa.Array.from_buffers(pa.list_(items.type), len(offsets) - 1, buffers, children=[items])
