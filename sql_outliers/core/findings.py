"""Builds a kernel's findings."""

import numpy as np

from ..kernels.arrays import Floats, Ints
from .batch import Batch, Findings


def entries(rows: Ints, scores: Floats | float, baseline_rows: Ints | int) -> Findings:
    size = len(rows)
    details, *blamed = np.full((5, size), np.nan)
    tallies, baselines, blame = np.ones(size, np.int64), np.full(size, baseline_rows), np.full(size, -1)
    return Findings(rows, np.full(size, scores), tallies, baselines, details, blame >= 0, blame, *blamed)


def combine(batch: Batch, parts: list[Findings], all_rows: bool) -> Findings:
    """Adds one entry for the rows that no part mentions. A part's rows are all judged, or none is."""
    parts = [part if all_rows else _fold_unjudged(part) for part in parts if len(part.rows)]
    is_whole = batch.is_source is None and batch.wanted is None
    cleared = (
        batch.cleared
        + (batch.rows.size if is_whole else int(batch.is_counted.sum()))
        - sum(int(part.tallies.sum()) for part in parts)
    )
    if len(parts) == 1 and not cleared:
        return parts[0]
    rest = entries(np.zeros(min(cleared, 1), np.int64), 0.0, 0)
    rest.tallies[:] = cleared
    return Findings._make(map(np.concatenate, zip(*parts, rest, strict=True)))


def _fold_unjudged(part: Findings) -> Findings:
    """Rows that were not judged are only counted. The one with the most rows to compare says why."""
    if not np.isnan(part.scores[0]):
        return part
    return part.where(part.baseline_rows.argmax(axis=0, keepdims=True))._replace(
        tallies=part.tallies.sum(keepdims=True)
    )
