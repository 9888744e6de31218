"""Tukey's fences, on quartiles interpolated as in NumPy and R's default."""

from ..core.method import Method
from ..core.options import SHARED, amount
from .one_column import ONE_COLUMN, cannot_reach, prepare_one_column

IQR = Method(
    "iqr",
    "Values far outside the quartiles, as on a box plot.",
    "FROM outlier.iqr('weather', ['pressure', 'wind_speed'], threshold := 3)",
    (amount("threshold", "Flag values more interquartile ranges outside than this.", 1.5), *ONE_COLUMN, *SHARED),
    prepare=lambda options: prepare_one_column(
        options,
        cannot_reach(options, "score", "Use larger groups or a lower threshold"),
        note="the IQR is 0, so the range comes from the mean absolute deviation",
    ),
    without_python=lambda _: {},
)
