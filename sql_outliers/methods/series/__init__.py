"""A robust seasonal forecast: each value against the median of earlier ones at the same phase."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...core.call import option
from ...core.kinds import LimitedMethod
from ...core.options import amount, count, names
from ...errors import OutlierError
from ...limits import MOST_LOOKBACK
from ...reasons.wording import SkipReasons

if TYPE_CHECKING:
    from ...core.batch import Batch
    from ...core.findings import Scored

_ORDER_BY = names("order_by", "The column of times or numbers that puts the rows in order.")
_PERIOD = "How many steps of order_by a season takes, such as 7 for days in a week."
_HISTORY = "How many earlier seasons to take the median of."


@dataclass(frozen=True)
class Series(LimitedMethod):
    name = "series"
    summary = "Values that break a series' own seasonal pattern."
    example = "FROM outlier.series('weather', 'temp', order_by := 'time_hour', group_by := 'origin', period := 24)"

    order_by: tuple[str, ...] = option(_ORDER_BY.but(required=True, allowed="one column's name"))
    period: int = option(count("period", _PERIOD, 1, maximum=MOST_LOOKBACK))
    history: int = option(count("history", _HISTORY, 8, minimum=3, maximum=MOST_LOOKBACK))
    threshold: float = option(amount("threshold", "Flag values more robust standard deviations away than this.", 3.5))
    min_change: float | None = option(amount("min_change", "Ignore differences smaller than this."))
    reference: None = None

    def __post_init__(self) -> None:
        if len(self.order_by) != 1:
            raise OutlierError("order_by must be one column of times or numbers. Combine several in a CTE or view.")
        if (lookback := self.period * self.history) > MOST_LOOKBACK:
            raise OutlierError(f"period × history may be {MOST_LOOKBACK:,} at most, but it is {lookback:,}.")
        super().__post_init__()

    @property
    def point_columns(self) -> tuple[str, ...]:
        return self.columns + self.order_by

    @property
    def bytes_a_row(self) -> int:
        return 100  # for the order and the forecasts

    @property
    def skip_reasons(self) -> SkipReasons:
        needs = f"a series needs {3 * self.period + 20} earlier values with period {self.period}"
        return self.lacking("", "")._replace(
            too_few=f"{needs}, and has {{rows}} so far",
            no_location="its order_by value is missing, or another row has it too. Add group_by, or aggregate first",
        )

    @property
    def evidence(self) -> str:
        usual = "{score} sigmas from its usual level"
        return f"{usual} at this phase" if self.period > 1 else usual

    def score(self, batch: "Batch") -> "Scored":
        from .model import score_series

        return score_series(self, batch)
