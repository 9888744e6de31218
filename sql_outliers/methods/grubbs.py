"""Grubbs (1969): a z-score, against the critical value for the group's size."""

from typing import TYPE_CHECKING

from ..core.method import Method, Options, Scalar
from ..core.options import ALL_ROWS, ALPHA, GROUP_BY, count
from .one_column import DIRECTION, ONE_COLUMN, TOO_FEW_TO_TEST, prepare_one_column, two_sided

if TYPE_CHECKING:
    from ..kernels.arrays import Floats, Ints


def _prepare(options: Options) -> Options:
    from ..kernels.stats.critical_values import grubbs_series

    shared = prepare_one_column(options, TOO_FEW_TO_TEST, only_streams=True)
    return {**shared, "series": grubbs_series(shared["two_sided_alpha"])}


def _one_critical(rows: int, alpha: float, direction: str) -> float | None:
    import numpy as np

    values = np.array([rows, two_sided(alpha, direction)])
    return float(_critical(values, np.array([0, 2]), {})[0][0]) if rows > 2 else None


def _critical(values: "Floats", offsets: "Ints", _: Options) -> tuple["Floats", "Ints"]:
    from ..kernels.stats.critical_values import grubbs_critical

    return grubbs_critical(values[::2], values[1::2]), offsets // 2


GRUBBS = Method(
    "grubbs",
    "Grubbs' test: values too far from the mean for a normal sample of this size.",
    "FROM outlier.grubbs('weather', 'wind_speed', alpha := 0.01)",
    (ALPHA, *ONE_COLUMN, GROUP_BY, ALL_ROWS),
    prepare=_prepare,
    without_python=lambda _: {},
)
GRUBBS_CRITICAL = Scalar(
    "grubbs_critical",
    "The critical value of Grubbs' test; NULL for fewer than 3 rows.",
    "SELECT outlier.grubbs_critical(8, 0.05)",
    (count("n", "The number of rows.", minimum=0).but(required=True), ALPHA, DIRECTION),
    evaluate=_one_critical,
    compute=_critical,
)
