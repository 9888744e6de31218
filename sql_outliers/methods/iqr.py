"""Tukey's fences, on quartiles interpolated as in NumPy and R's default."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..core.call import option
from ..core.kinds import RangeMethod
from ..core.options import amount

if TYPE_CHECKING:
    from ..core.ranges import Ranges
    from ..kernels.arrays import Floats, Ints


@dataclass(frozen=True)
class Iqr(RangeMethod):
    name = "iqr"
    summary = "Values far outside the quartiles, as on a box plot."
    example = "FROM outlier.iqr('weather', ['pressure', 'wind_speed'], threshold := 3)"
    note = "the IQR is 0, so the range comes from the mean absolute deviation"
    sql_aggregates = "quantiles"

    threshold: float = option(amount("threshold", "Flag values more interquartile ranges outside than this.", 1.5))

    @property
    def too_few(self) -> str:
        return self.cannot_reach("score", "Use larger groups or a lower threshold")

    def fit(self, values: "Floats", offsets: "Ints", threads: int) -> "Ranges":
        from ..core.ranges import Quantiles, around_the_median
        from ..kernels.stats.quantiles import quantiles

        lower, median, upper = quantiles(values, offsets, [0.25, 0.5, 0.75], threads)
        found = Quantiles(lower, median, upper, upper - lower)
        # Among four rows or fewer, an extreme value drags a quartile with it.
        return around_the_median(values, offsets, found, self.threshold, sigmas_a_spread=1.349, highest=(0, 0.5, 1, 3))
