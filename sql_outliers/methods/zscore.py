"""The distance from the mean, in sample standard deviations."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..core.call import option
from ..core.kinds import RangeMethod
from ..core.options import amount

if TYPE_CHECKING:
    from ..core.ranges import Ranges
    from ..kernels.arrays import Floats, Ints


@dataclass(frozen=True)
class ZScore(RangeMethod):
    name = "zscore"
    summary = "Values that are many standard deviations from the mean."
    example = "FROM outlier.zscore('weather', 'wind_speed', threshold := 4)"
    sql_aggregates = "moments"

    threshold: float = option(amount("threshold", "Flag values more standard deviations away than this.", 3.0))

    @property
    def too_few(self) -> str:
        return self.cannot_reach("z", "Use grubbs or mad, which suit small groups")

    def fit(self, values: "Floats", offsets: "Ints", threads: int) -> "Ranges":
        from ..core.ranges import around_the_mean

        sizes = offsets[1:] - offsets[:-1]
        return around_the_mean(values, offsets, cut=self.threshold, highest=(sizes - 1) / sizes**0.5)
