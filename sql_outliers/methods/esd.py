"""Rosner's generalized extreme Studentized deviate test (1983)."""

from typing import TYPE_CHECKING

from ..core.method import Method, Options
from ..core.options import ALL_ROWS, ALPHA, GROUP_BY, count
from .one_column import ONE_COLUMN, TOO_FEW_TO_TEST, prepare_one_column

if TYPE_CHECKING:
    from ..kernels.arrays import Floats, Ints


def _prepare(options: Options) -> Options:
    shared = prepare_one_column(
        options, TOO_FEW_TO_TEST, note="the cap of max_outliers was reached, so there may be more"
    )
    test = {"alpha": shared["two_sided_alpha"], "steps": options["max_outliers"], "direction": options["direction"]}
    return {**shared, "test": test}


def _test(values: "Floats", offsets: "Ints", test: Options) -> tuple["Floats", "Ints"]:
    from ..kernels.stats.esd import run_tests

    return run_tests(values, offsets, **test)


ESD = Method(
    "esd",
    "Rosner's test: like grubbs, but several outliers cannot hide each other.",
    "FROM outlier.esd('weather', 'wind_speed', max_outliers := 20)",
    (ALPHA, count("max_outliers", "The most values to test in a group.", 10), *ONE_COLUMN, GROUP_BY, ALL_ROWS),
    prepare=_prepare,
    compute=_test,
)
