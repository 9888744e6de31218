"""Lists of numbers, which SQLite holds as blobs of doubles."""

import json
import math
import struct
from array import array
from collections.abc import Callable

import numpy as np

from ...kernels.stats import quantiles
from ...methods import METHODS


class List:
    """The aggregate that makes one."""

    def __init__(self) -> None:
        self._numbers = array("d")
        self.step = self._numbers.append

    def finalize(self) -> bytes:
        return self._numbers.tobytes()

    final = finalize  # APSW's name for it


def item(numbers: bytes | None, position: int | None) -> float | None:
    """Positions count from 1."""
    return struct.unpack_from("d", numbers, 8 * position - 8)[0] if numbers and position else None


def position(numbers: bytes | None, wanted: float | None) -> int | None:
    return next((place for place, number in enumerate(array("d", numbers or b""), 1) if number == wanted), None)


def mean(numbers: bytes | None) -> float | None:
    """Infinity where the sum overflows."""
    if not numbers:
        return None
    with np.errstate(all="ignore"):
        return _or_infinity(np.frombuffer(numbers).sum() / (len(numbers) // 8))


def deviation(numbers: bytes | None) -> float | None:
    if len(values := np.frombuffer(numbers or b"")) < 2:
        return None
    with np.errstate(all="ignore"):
        gaps = values - values.sum() / len(values)
        # The gaps' own sum is the rounding error of the mean.
        return _or_infinity(np.sqrt(abs((gaps * gaps).sum() - gaps.sum() ** 2 / len(gaps)) / (len(gaps) - 1)))


def _or_infinity(value: float) -> float:
    return math.inf if math.isnan(value) else float(value)


def quantile(numbers: bytes | None, fraction: float) -> float | None:
    return quantiles.quantile(np.frombuffer(numbers), fraction) if numbers else None


def mad(numbers: bytes | None) -> float | None:
    if not numbers:
        return None
    values = np.frombuffer(numbers)
    with np.errstate(over="ignore"):
        return quantiles.quantile(np.abs(values - quantiles.quantile(values, 0.5)), 0.5)


def compute(name: str, options: str, numbers: bytes | None) -> bytes:
    values, function = np.frombuffer(numbers or b""), METHODS[name].compute
    assert function is not None
    return function(values, np.array([0, len(values)]), json.loads(options))[0].tobytes()


FUNCTIONS: tuple[Callable[..., object], ...] = (item, position, mean, deviation, quantile, mad, compute)
