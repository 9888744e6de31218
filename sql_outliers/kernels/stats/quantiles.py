"""Exact quantiles, interpolated as in SQL."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Floats, Ints


def quantile(values: Floats, fraction: float) -> float:
    """np.quantile costs 50 microseconds a call, which would be most of the time with small groups."""
    place = fraction * (len(values) - 1)
    below = int(place)
    parted = np.partition(values, below)
    low = float(parted[below])
    return low if place == below else low + (place - below) * (float(parted[below + 1 :].min()) - low)


def quantiles_of_runs(values: Floats, offsets: Ints, options: Mapping[str, Any]) -> tuple[Floats, Ints]:
    fractions = options["fractions"]
    runs = (values[start:end] for start, end in zip(offsets[:-1], offsets[1:], strict=True))
    found = (quantile(run, fraction) if len(run) else np.nan for run in runs for fraction in fractions)
    return np.fromiter(found, float), np.arange(len(offsets)) * len(fractions)
