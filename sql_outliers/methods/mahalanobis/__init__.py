"""The Mahalanobis distance, from the sample's mean and covariance or from the reweighted MCD's."""

from typing import TYPE_CHECKING

from ...core.method import Method, Options
from ...core.options import ALPHA, SHARED, amount, flag
from ...reasons.wording import obstacles

if TYPE_CHECKING:
    from ...core.batch import Batch, Findings


def _prepare(options: Options) -> Options:
    needs = "a covariance needs well over as many rows as columns"
    if options["threshold"] is not None:
        needs += f", and enough for one to pass threshold {options['threshold']:g}"
    return {
        **obstacles(options, needs, "Use larger groups or fewer columns"),
        "evidence": "Mahalanobis distance {score}, above {detail}",
    }


def _kernel(batch: "Batch", options: Options) -> "Findings":
    from ...core.judge import Request, judge
    from .model import Classical, Robust

    model = Robust if options["robust"] else Classical
    return judge(
        batch,
        Request(options["all_rows"]),
        lambda layer: model(layer.baseline, options["alpha"], options["threshold"], batch.threads),
    )


MAHALANOBIS = Method(
    "mahalanobis",
    "Rows that break the correlations between columns, even where each value is normal.",
    "FROM outlier.mahalanobis('weather', ['temp', 'dewp', 'humid'], group_by := 'month')",
    (
        ALPHA.but(competes_with="threshold"),
        amount("threshold", "Flag every distance above this, in place of a test."),
        flag("robust", "Fit the most compact half of the rows, so that outliers cannot hide each other."),
        *SHARED,
    ),
    prepare=_prepare,
    kernel=_kernel,
)
