"""`scale`: a column's differences are divided by its spread in the baseline. Plain SQL has steps/scales.sql."""

from dataclasses import replace

import numpy as np

from ..kernels.arrays import Floats, Ints, Mask, for_rows, reduce_runs
from ..kernels.rows import Rows
from ..kernels.stats.deviations import mean_and_deviation
from ..kernels.stats.quantiles import order_statistics
from ..kernels.stats.rounding import NO_SPREAD, SAME_VALUE
from ..runtime.threads import for_each
from .batch import Batch, Scales


def with_scales(batch: Batch, scale: str) -> Batch:
    """An engine that sends only some of a group's rows has measured the scales itself."""
    if scale == "none" or batch.scales:
        return batch
    columns, offsets = batch.rows.columns, batch.rows.offsets
    in_baseline = np.ones(batch.rows.size, bool) if batch.is_source is None else ~batch.is_source
    for column in columns:
        in_baseline &= ~np.isinf(column)
    weights, constants = np.empty((2, len(offsets) - 1, len(columns)))

    def measure(axis: int) -> None:
        known = Rows([columns[axis]], offsets).where(in_baseline & ~np.isnan(columns[axis]))
        weights[:, axis], constants[:, axis] = _weights(known.columns[0], known.offsets, scale == "winsorized")

    for_each(batch.threads, range(len(columns)), measure)
    weights[np.isnan(constants).all(axis=1)] = 1  # A group with no baseline has nothing to scale by.
    return replace(batch, scales=Scales(weights, constants))


def is_novel(points: Floats, weights: Floats, constants: Floats) -> Mask:
    novel: Mask = (weights == 0) & (np.abs(points - constants) > SAME_VALUE * np.abs(constants))
    return novel


def novel_rows(batch: Batch, infinite: Ints) -> Ints:
    """The source's rows, but for the `infinite`, that differ from a constant of the reference."""
    if batch.scales is None or batch.is_source is None or batch.scales.weights.all():
        return infinite[:0]
    novel = np.zeros(batch.rows.size, bool)
    for axis in np.flatnonzero((batch.scales.weights == 0).any(axis=0)):
        weights, constants = (for_rows(part[:, axis], batch.rows.offsets) for part in batch.scales)
        novel |= is_novel(batch.rows.columns[axis], weights, constants)
    novel[infinite] = False
    return np.flatnonzero(novel & batch.is_source)


def _weights(values: Floats, offsets: Ints, winsorized: bool) -> tuple[Floats, Floats]:
    """Each group's weight and least value."""
    least, sizes = reduce_runs(np.minimum, values, offsets), np.diff(offsets)
    spreads = mean_and_deviation(values, offsets).deviations
    spreads[~(spreads > NO_SPREAD * np.abs(least))] = np.inf
    if winsorized:
        pulled = np.maximum(1, sizes // 100)
        places = np.clip([pulled, sizes - 1 - pulled], 0, sizes - 1)
        low, high = order_statistics(values, offsets, places, threads=1)
        inner = mean_and_deviation(np.clip(values, for_rows(low, offsets), for_rows(high, offsets)), offsets).deviations
        spreads = np.where((low < high) & (inner > NO_SPREAD * np.abs(low)), inner, spreads)
    return 1 / spreads, least
