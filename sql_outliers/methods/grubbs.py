"""Grubbs (1969): a z-score, against the critical value for the group's size."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..core.call import Scalar, option
from ..core.kinds import RangeMethod
from ..core.options import ALPHA, DIRECTION, count
from ..core.schema import FINDINGS, ResultColumn

if TYPE_CHECKING:
    from ..core.findings import Findings
    from ..core.outcome import Values
    from ..core.ranges import Ranges
    from ..kernels.arrays import Floats, Ints
    from ..kernels.stats.critical_values import Series

CRITICAL = ResultColumn("outlier_critical", "double")


@dataclass(frozen=True)
class OutlierTest(RangeMethod):
    """What Grubbs' and Rosner's tests share. A test is of a sample's own values, so it takes no reference."""

    alpha: float = option(ALPHA)
    reference: None = None

    @property
    def too_few(self) -> str:
        return "the test needs 3 rows, but has {rows}. Use larger groups"

    @property
    def two_sided_alpha(self) -> float:
        return _two_sided(self.alpha, self.direction)


@dataclass(frozen=True)
class Grubbs(OutlierTest):
    name = "grubbs"
    summary = "Grubbs' test: values too far from the mean for a normal sample of this size."
    example = "FROM outlier.grubbs('weather', 'wind_speed', alpha := 0.01)"
    result_columns = (*FINDINGS, CRITICAL)
    sql_aggregates = "moments"

    def fit(self, values: "Floats", offsets: "Ints", threads: int) -> "Ranges":
        import numpy as np

        from ..core.ranges import around_the_mean
        from ..kernels.stats.critical_values import grubbs_critical

        sizes = np.diff(offsets).astype(float)
        cut = np.where(sizes > 2, grubbs_critical(sizes, np.full_like(sizes, self.two_sided_alpha)), np.nan)
        return around_the_mean(values, offsets, cut, highest=np.full_like(sizes, np.inf))

    def extra_columns(self, findings: "Findings") -> "tuple[Values, ...]":
        return (findings.details,)

    @property
    def critical_series(self) -> "Series":
        """For SQL, which has no t distribution."""
        from ..kernels.stats.critical_values import grubbs_series

        return grubbs_series(self.two_sided_alpha)


def _two_sided(alpha: float, direction: str) -> float:
    """A one-sided test at alpha has the critical value of a two-sided one at twice alpha."""
    return alpha if direction == "both" else 2 * alpha


def _critical(rows: int, alpha: float, direction: str) -> float | None:
    import numpy as np

    from ..kernels.stats.critical_values import grubbs_critical

    if rows < 3:
        return None
    return float(grubbs_critical(np.array([rows], float), np.array([_two_sided(alpha, direction)]))[0])


GRUBBS_CRITICAL = Scalar(
    "grubbs_critical",
    "The critical value of Grubbs' test; NULL for fewer than 3 rows.",
    "SELECT outlier.grubbs_critical(8, 0.05)",
    (count("n", "The number of rows.", minimum=0).but(required=True), ALPHA, DIRECTION),
    evaluate=_critical,
)
