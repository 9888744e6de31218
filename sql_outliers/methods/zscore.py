"""The distance from the mean, in sample standard deviations."""

from ..core.method import Method
from ..core.options import SHARED, amount
from .one_column import ONE_COLUMN, cannot_reach, prepare_one_column

ZSCORE = Method(
    "zscore",
    "Values that are many standard deviations from the mean.",
    "FROM outlier.zscore('weather', 'wind_speed', threshold := 4)",
    (amount("threshold", "Flag values more standard deviations away than this.", 3.0), *ONE_COLUMN, *SHARED),
    prepare=lambda options: prepare_one_column(
        options, cannot_reach(options, "z", "Use grubbs or mad, which suit small groups"), only_streams=True
    ),
    without_python=lambda _: {},
)
