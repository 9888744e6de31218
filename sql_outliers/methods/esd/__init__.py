"""Rosner's generalized extreme Studentized deviate test (1983)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...core.call import option
from ...core.options import ALPHA, count
from ...core.schema import FINDINGS, ResultColumn
from ..grubbs import CRITICAL, OutlierTest

if TYPE_CHECKING:
    from ...core.findings import Findings
    from ...core.outcome import Values
    from ...core.ranges import Ranges
    from ...kernels.arrays import Floats, Ints


@dataclass(frozen=True)
class Esd(OutlierTest):
    name = "esd"
    summary = "Rosner's test: like grubbs, but several outliers cannot hide each other."
    example = "FROM outlier.esd('weather', 'wind_speed', max_outliers := 20)"
    result_columns = (*FINDINGS, CRITICAL, ResultColumn("outlier_statistic", "double"))
    note = "the cap of max_outliers was reached, so there may be more"

    alpha: float = option(ALPHA)
    max_outliers: int = option(count("max_outliers", "The most values to test in a group.", 10))

    def fit(self, values: "Floats", offsets: "Ints", threads: int) -> "Ranges":
        from .model import fit_tests

        return fit_tests(values, offsets, self.two_sided_alpha, self.max_outliers, self.direction)

    def extra_columns(self, findings: "Findings") -> "tuple[Values, ...]":
        return findings.details, findings.second_details
