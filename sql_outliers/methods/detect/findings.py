"""The facts about bad cells, from which reasons and problems are made."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...kernels.arrays import Floats, Ints, Mask
from ...reasons.typos import SENTINEL
from .rows import Labels

if TYPE_CHECKING:
    from .check import Check


class Domain(NamedTuple):
    """What a numeric column could hold, by its good values in the baseline."""

    low: float
    high: float
    is_whole: bool

    def could_hold(self, values: Floats) -> Mask:
        is_within = (values >= self.low) & (values <= self.high)
        return is_within & (values == np.round(values)) if self.is_whole else is_within


@dataclass(frozen=True)
class Findings:
    """Cells of one column that are wrong in the same way. Each array has an entry for each cell."""

    column: str
    cause: "Check"  # what they break
    estimator: "Check"  # what knows best what they should be
    rows: Ints
    scores: Floats
    expected: Labels  # NaN or None where there is none, as in the next four
    low: Floats
    high: Floats
    ordinary: tuple[Floats, Floats]  # a narrower range, of values that would be quite usual
    suggestions: Labels
    slips: Labels  # the typing error that would explain the cell, such as "decimal point"; or empty
    swapped_with: Labels  # the other column, for the slip "swapped columns"

    @property
    def kinds(self) -> Labels:
        """A lone 9999 is found by how far off it is, but is a placeholder all the same."""
        return np.where(self.slips == SENTINEL, "placeholder", self.cause.kind)

    def where(self, keep: Mask) -> "Findings":
        arrays: dict[str, Any] = {
            name: array[keep] for name, array in vars(self).items() if isinstance(array, np.ndarray)
        }
        return replace(self, **arrays, ordinary=(self.ordinary[0][keep], self.ordinary[1][keep]))
