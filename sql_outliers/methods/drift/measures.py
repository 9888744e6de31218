"""Measures every batch of a table in the same ways, and finds how much the reference's batches vary."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.table import Column
from ...kernels.arrays import Floats, Ints
from ..detect import roles

ROW_COUNT, MISSING, OUT_OF_RANGE = "row count", "share missing", "share out of range"
DISTANCE, NEW_CATEGORIES = "distribution distance", "new categories"

_BINS = 100
_MOST_CATEGORIES_COMPARED = 50
_SIGMAS = 6
_HEADROOM = 1.5  # over the reference's own worst batches
# Where this share of batches bring new values, they pile up as the reference ages. As much again is allowed.
_OPEN_LIST = 0.25
# However steady the reference, so small a change is not a failure.
_LEAST_CHANGE = {ROW_COUNT: 0.1, MISSING: 0.005, OUT_OF_RANGE: 0.02, DISTANCE: 0.1, NEW_CATEGORIES: 0.005}


class Batches(NamedTuple):
    of_row: Ints  # The reference's are numbered first.
    sizes: Ints
    in_reference: int
    reference_rows: int


class Measurement(NamedTuple):
    """Each array has an entry for every batch. A reference batch is measured against the others."""

    measure: str
    values: Floats  # NaN where the batch has nothing to measure
    counts: Ints  # how many values each comes from


def measure_column(column: Column, role: str, batches: Batches) -> Iterator[Measurement]:
    if column.kind == "other":
        return
    known = ~np.isnan(column.values)
    values, of_value, count = column.values[known], batches.of_row[known], len(batches.sizes)
    counts, reference = np.bincount(of_value, minlength=count), values[: known[: batches.reference_rows].sum()]
    yield Measurement(MISSING, _shares(batches.sizes - counts, batches.sizes), batches.sizes)
    # Times, calendar parts and identifiers move on from batch to batch by their nature.
    if role in (roles.MEASURE, roles.CLOCK, roles.ANGLE):
        low, high = usual_range(reference)
        yield Measurement(
            OUT_OF_RANGE,
            _shares(np.bincount(of_value[(values < low) | (values > high)], minlength=count), counts),
            counts,
        )
        edges = np.unique(np.quantile(reference, np.linspace(0, 1, _BINS + 1), method="nearest"))
        # A bin for each edge itself, as well as between them, keeps a repeated value apart from its neighbours.
        bins = np.searchsorted(edges, values)
        gaps = _share_gaps(2 * bins + (edges[np.minimum(bins, len(edges) - 1)] == values), of_value, batches)
        yield Measurement(DISTANCE, _tidy(np.abs(gaps.cumsum(axis=1)).max(axis=1)), counts)
    elif role in (roles.CATEGORY, roles.CODE, roles.CONSTANT) and column.kind != "time":
        labels = np.unique(values, return_inverse=True)[1]
        pairs = np.unique(labels[: len(reference)] * count + of_value[: len(reference)])
        homes = np.bincount(pairs // count, minlength=labels.max() + 1)
        is_new = homes[labels] == (of_value < batches.in_reference)
        yield Measurement(NEW_CATEGORIES, _shares(np.bincount(of_value[is_new], minlength=count), counts), counts)
        ranks = np.argsort(np.argsort(-np.bincount(labels[: len(reference)], minlength=len(homes)), kind="stable"))
        gaps = _share_gaps(np.minimum(ranks, _MOST_CATEGORIES_COMPARED)[labels], of_value, batches)
        yield Measurement(DISTANCE, _tidy(np.abs(gaps).sum(axis=1) / 2), counts)


def usual_range(reference: Floats) -> tuple[float, float]:
    low, high = np.quantile(reference, [0.001, 0.999], method="nearest")
    return low, high


def normal_range(measurement: Measurement, in_reference: int) -> tuple[Floats, Floats]:
    """For each of the source's batches; NaN if too few of the reference's have this measure."""
    measure, values, counts = measurement
    usual, sizes = np.sort(values[:in_reference]), np.maximum(counts[in_reference:], 1)
    usual = usual[~np.isnan(usual)]
    if len(usual) < 3:
        return sizes * np.nan, sizes * np.nan
    middle, spared = np.median(usual), len(usual) // 30  # A few of the reference's own batches may be bad.
    sigma = 1.4826 * np.median(np.abs(usual - middle))
    if measure == ROW_COUNT:
        least = max(_SIGMAS * sigma, _LEAST_CHANGE[measure] * middle)
        low = min(middle - least, usual[spared] * (1 - _LEAST_CHANGE[measure]))
        high = max(middle + least, usual[-1 - spared] * (1 + _LEAST_CHANGE[measure]))
        return np.full(len(sizes), max(low, usual[spared] / 2)), np.full(len(sizes), high)
    high = max(middle + _SIGMAS * sigma, middle + _HEADROOM * (usual[-1 - spared] - middle)) + _LEAST_CHANGE[measure]
    if measure == NEW_CATEGORIES and (usual > 0).mean() > _OPEN_LIST:
        high += _OPEN_LIST
    # A share cannot pass 1, so the limit stays short of it.
    ceiling = (1 + usual[-1 - spared]) / 2
    # Chance alone moves a small batch more than a typical one.
    extra_variance = np.maximum(1 / sizes - 1 / max(np.median(counts[:in_reference]), 1), 0)
    chance = 2 if measure == DISTANCE else 4 * np.sqrt(middle)  # for a batch of one row
    widened = min(high, ceiling) + chance * np.sqrt(extra_variance)
    # Only in a batch so small that chance alone could pass the ceiling may the limit do so.
    ceilings = np.clip(middle + chance / np.sqrt(sizes), ceiling, 1)
    return np.zeros(len(sizes)), np.minimum(widened, ceilings)


def _tidy(distances: Floats) -> Floats:
    """A sum's rounding errors could carry a distance past 1, which is the highest limit."""
    return distances.round(12)


def _shares(parts: Ints, wholes: Ints) -> Floats:
    shares: Floats = parts / np.where(wholes > 0, wholes, np.nan)
    return shares


def _share_gaps(bins: Ints, of_value: Ints, batches: Batches) -> Floats:
    """Batches x bins: a batch's share in each bin, less that of the reference without it."""
    width = int(bins.max(initial=0)) + 1
    counts = np.bincount(of_value * width + bins, minlength=len(batches.sizes) * width).reshape(-1, width)
    others = (
        counts[: batches.in_reference].sum(axis=0) - counts * (np.arange(len(counts)) < batches.in_reference)[:, None]
    )
    return _shares(counts, counts.sum(axis=1, keepdims=True)) - _shares(others, others.sum(axis=1, keepdims=True))
