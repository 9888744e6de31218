"""Atomic operations on int64 arrays, with which compiled threads share work and results."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from .simd import address


def _read_and(operation: str) -> Any:
    def update(_: Any, array: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            cell = address(context, builder, signature, arguments)
            return builder.atomic_rmw(operation, cell, arguments[2], "acq_rel")

        return types.int64(array, index, types.int64), emit

    return intrinsic(update)


# Both take (array, index, value) and return what the cell held before.
fetch_add = _read_and("add")
exchange = _read_and("xchg")
