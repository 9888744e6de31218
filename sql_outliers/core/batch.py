"""What an engine hands to a kernel, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Floats, Ints, Mask
from ..kernels.rows import Rows

# In place of a number of baseline rows, for a row that has nothing to be compared on.
PLACELESS, ALL_MISSING = -1, -2


@dataclass(frozen=True)
class Batch:
    """Whole groups of points, with NaN for a missing value."""

    rows: Rows
    is_source: Mask | None  # None without a reference
    weights: Floats | None  # groups x columns: what a difference is multiplied by
    threads: int
    # For one group whose other rows are elsewhere, and are too far from the wanted rows to matter:
    wanted: Mask | None = None  # the rows to judge
    populations: Mapping[tuple[int, ...], int] | None = None  # by set of columns, how many baseline rows have them
    cleared: int = 0  # how many of the source's other rows were found normal

    @cached_property
    def is_counted(self) -> Mask:
        """Which rows the findings must account for."""
        masks = [mask for mask in (self.is_source, self.wanted) if mask is not None]
        return np.logical_and.reduce(masks) if masks else np.broadcast_to(True, self.rows.size)


class Findings(NamedTuple):
    """One entry for each row that may be flagged, and a few that stand for all the others."""

    rows: Ints  # positions in the batch
    scores: Floats  # NaN where the row cannot be judged
    tallies: Ints  # how many source rows the entry stands for
    baseline_rows: Ints  # how many rows it was judged against
    details: Floats  # one more number, whose meaning is the method's
    explained: Mask  # whether it may be flagged, and so has the fields below
    blame: Ints  # the column farthest from what was expected; -1 for none
    values: Floats  # what that column holds
    expected: Floats
    lows: Floats  # its normal range, where the method has one
    highs: Floats

    def where(self, chosen: Mask | Ints) -> "Findings":
        positions = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Findings._make(field[positions] for field in self)
