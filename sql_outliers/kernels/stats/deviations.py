"""The mean and sample standard deviation of each run of values, without cancellation or overflow."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, for_rows, reduce_runs
from .rounding import LARGE, SAFE_UNIT


class Deviations(NamedTuple):
    origins: Floats  # near the mean
    centres: Floats  # the mean, measured from the origin
    deviations: Floats  # NaN for fewer than two values


def mean_and_deviation(values: Floats, offsets: Ints) -> Deviations:
    found = _two_passes(values, offsets)
    magnitudes = np.abs(found.origins) + found.deviations
    units = np.where(magnitudes < 1 / LARGE, 1 / SAFE_UNIT, np.where(magnitudes <= LARGE, 1, SAFE_UNIT))
    units[np.diff(offsets) < 2] = 1
    if (units == 1).all():
        return found
    return Deviations._make(part * units for part in _two_passes(values / for_rows(units, offsets), offsets))


def _two_passes(values: Floats, offsets: Ints) -> Deviations:
    sizes = np.diff(offsets)
    origins = reduce_runs(np.add, values, offsets) / sizes
    gaps = values - for_rows(origins, offsets)
    centres = reduce_runs(np.add, gaps, offsets) / sizes  # the first pass's rounding error
    squares = reduce_runs(np.add, np.square(gaps, out=gaps), offsets) - sizes * centres**2
    return Deviations(origins, centres, np.sqrt(np.abs(squares) / (sizes - 1)))
