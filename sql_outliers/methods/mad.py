"""Iglewicz and Hoaglin's modified z-score: the distance from the median, in units of 1.4826 MAD."""

from ..core.method import Method
from ..core.options import SHARED, amount
from .one_column import ONE_COLUMN, cannot_reach, prepare_one_column

MAD = Method(
    "mad",
    "Values far from the median, by a spread that outliers cannot inflate.",
    "FROM outlier.mad('weather', 'temp', group_by := ['origin', 'month'], direction := 'low')",
    (amount("threshold", "Flag values more robust standard deviations away than this.", 3.5), *ONE_COLUMN, *SHARED),
    prepare=lambda options: prepare_one_column(
        options,
        cannot_reach(options, "score", "Use larger groups or a lower threshold"),
        note="the MAD is 0, so the range comes from the mean absolute deviation",
    ),
    without_python=lambda _: {},
)
