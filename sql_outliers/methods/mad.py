"""Iglewicz and Hoaglin's modified z-score: the distance from the median, in units of 1.4826 MAD."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..core.call import option
from ..core.kinds import RangeMethod
from ..core.options import amount

if TYPE_CHECKING:
    from ..core.ranges import Ranges
    from ..kernels.arrays import Floats, Ints


@dataclass(frozen=True)
class Mad(RangeMethod):
    name = "mad"
    summary = "Values far from the median, by a spread that outliers cannot inflate."
    example = "FROM outlier.mad('weather', 'temp', group_by := ['origin', 'month'], direction := 'low')"
    note = "the MAD is 0, so the range comes from the mean absolute deviation"
    sql_aggregates = "quantiles"

    threshold: float = option(amount("threshold", "Flag values more robust standard deviations away than this.", 3.5))

    @property
    def too_few(self) -> str:
        return self.cannot_reach("score", "Use larger groups or a lower threshold")

    def fit(self, values: "Floats", offsets: "Ints", threads: int) -> "Ranges":
        from ..core.ranges import Quantiles, around_the_median
        from ..kernels.arrays import for_rows
        from ..kernels.stats.quantiles import quantiles

        [median] = quantiles(values, offsets, [0.5], threads)
        [mad] = quantiles(abs(values - for_rows(median, offsets)), offsets, [0.5], threads)
        found = Quantiles(median, median, median, 1.4826 * mad)
        return around_the_median(values, offsets, found, self.threshold, sigmas_a_spread=1, highest=(0, 1 / 1.4826))
