"""Grubbs (1969): a z-score, against the critical value for the group's size."""

from typing import TYPE_CHECKING

from .method import Method, Options, Scalar
from .one_column import DIRECTION, ONE_COLUMN, TOO_FEW_TO_TEST, prepare_one_column
from .options import ALL_ROWS, ALPHA, GROUP_BY, count

if TYPE_CHECKING:
    from ..kernels.arrays import Floats, Ints


def _critical(values: "Floats", offsets: "Ints", _: Options) -> tuple["Floats", "Ints"]:
    from ..kernels.critical import grubbs_critical

    return grubbs_critical(values[::2], values[1::2]), offsets // 2


GRUBBS = Method(
    "grubbs",
    "Grubbs' test: values too far from the mean for a normal sample of this size.",
    "FROM outlier.grubbs('weather', 'wind_speed', alpha := 0.01)",
    (ALPHA, *ONE_COLUMN, GROUP_BY, ALL_ROWS),
    prepare=lambda options: prepare_one_column(options, TOO_FEW_TO_TEST),
)
GRUBBS_CRITICAL = Scalar(
    "grubbs_critical",
    "The critical value of Grubbs' test; NULL for fewer than 3 rows.",
    "SELECT outlier.grubbs_critical(8, 0.05)",
    (count("n", "The number of rows.").but(required=True), ALPHA, DIRECTION),
    compute=_critical,
)
