"""A robust seasonal forecast: each value against the median of earlier ones at the same phase."""

from typing import TYPE_CHECKING

from ...core.method import Method, Options
from ...core.options import ALL_ROWS, GROUP_BY, amount, count, names
from ...errors import OutlierError
from ...limits import MOST_LOOKBACK
from ..one_column import ONE_COLUMN, prepare_one_column

if TYPE_CHECKING:
    from ...core.batch import Batch, Findings


def _prepare(options: Options) -> Options:
    period, history = options["period"], options["history"]
    if len(options["order_by"]) != 1:
        raise OutlierError("order_by must be one column of times or numbers. Combine several in a CTE or view.")
    if period * history > MOST_LOOKBACK:
        raise OutlierError(f"period × history may be {MOST_LOOKBACK:,} at most, but it is {period * history:,}.")
    too_few = f"a series needs {3 * period + 20} earlier values with period {period}, and has {{rows}} so far"
    return {
        **prepare_one_column(options, too_few),
        # The time is one more coordinate of a point, so equal points still have equal scores.
        "columns": options["columns"] + options["order_by"],
        "bytes_a_row": 100,  # for the order and the forecasts
        "evidence": "{score} sigmas from its usual level" + " at this phase" * (period > 1),
        "placeless": "its order_by value is missing, or another row has it too. Add group_by, or aggregate first",
    }


def _kernel(batch: "Batch", options: Options) -> "Findings":
    from .model import judge_series

    return judge_series(
        batch, options, calendar=options["types"][len(options["columns"]) - 1].startswith(("DATE", "TIMESTAMP"))
    )


SERIES = Method(
    "series",
    "Values that break a series' own seasonal pattern.",
    "FROM outlier.series('weather', 'temp', order_by := 'time_hour', group_by := 'origin', period := 24)",
    (
        names("order_by", "The column of times or numbers that puts the rows in order.").but(
            required=True, allowed="one column's name"
        ),
        count(
            "period",
            "How many steps of order_by a season takes, such as 7 for days in a week.",
            1,
            maximum=MOST_LOOKBACK,
        ),
        count("history", "How many earlier seasons to take the median of.", 8, minimum=3, maximum=MOST_LOOKBACK),
        amount("threshold", "Flag values more robust standard deviations away than this.", 3.5),
        amount("min_change", "Ignore differences smaller than this."),
        *ONE_COLUMN,
        GROUP_BY,
        ALL_ROWS,
    ),
    prepare=_prepare,
    kernel=_kernel,
)
