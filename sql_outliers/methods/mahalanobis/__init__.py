"""The Mahalanobis distance, from the sample's mean and covariance or from the reweighted MCD's."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...core.call import option
from ...core.kinds import ModelMethod
from ...core.options import ALPHA, amount, flag
from ...core.schema import FINDINGS
from ...reasons.wording import SkipReasons
from ..grubbs import CRITICAL

if TYPE_CHECKING:
    from ...core.findings import Findings
    from ...core.missing_values import Subspace
    from ...core.model import Model
    from ...core.outcome import Values


@dataclass(frozen=True)
class Mahalanobis(ModelMethod):
    name = "mahalanobis"
    summary = "Rows that break the correlations between columns, even where each value is normal."
    example = "FROM outlier.mahalanobis('weather', ['temp', 'dewp', 'humid'], group_by := 'month')"
    result_columns = (*FINDINGS, CRITICAL)

    alpha: float | None = option(ALPHA.but(competes_with="threshold"))
    threshold: float | None = option(amount("threshold", "Flag every distance above this, in place of a test."))
    robust: bool = option(
        flag("robust", "Fit the most compact half of the rows, so that outliers cannot hide each other.")
    )

    @property
    def skip_reasons(self) -> SkipReasons:
        needs = "a covariance needs well over as many rows as columns"
        if self.threshold is not None:
            needs += f", and enough for one to pass threshold {self.threshold:g}"
        return self.lacking(needs, "Use larger groups or fewer columns")

    @property
    def evidence(self) -> str:
        return "Mahalanobis distance {score}, above {detail}"

    def fit(self, subspace: "Subspace", threads: int) -> "Model":
        from .model import Classical, Robust

        return (Robust if self.robust else Classical)(subspace.baseline, self.alpha, self.threshold, threads)

    def extra_columns(self, findings: "Findings") -> "tuple[Values, ...]":
        return (findings.details,)
