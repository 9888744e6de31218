"""The isolation forest of Liu, Ting and Zhou (2008), on samples of 256 rows."""

from typing import TYPE_CHECKING

from ...core.method import Method, Options
from ...core.options import SHARED, TOP_N, count
from ...reasons.wording import obstacles

if TYPE_CHECKING:
    from ...core.batch import Batch, Findings


def _prepare(options: Options) -> Options:
    return {**obstacles(options, "a forest needs 3 rows", "Use larger groups"), "evidence": "isolation score {score}"}


def _kernel(batch: "Batch", options: Options) -> "Findings":
    from ...core.judge import Request, judge
    from .model import IsolationForest

    return judge(
        batch,
        Request.for_top_n(options),
        lambda layer: IsolationForest(layer.baseline, options["trees"], options["seed"], batch.threads),
    )


IFOREST = Method(
    "iforest",
    "The n rows that random splits isolate soonest. It needs no scaling.",
    "FROM outlier.iforest('weather', ['temp', 'dewp', 'wind_speed', 'visib'], n := 3)",
    (
        count("trees", "How many random trees to average.", 100, maximum=10_000),
        count("seed", "The same seed gives the same scores, in any order of rows.", 0, minimum=0),
        *TOP_N,
        *SHARED,
    ),
    prepare=_prepare,
    kernel=_kernel,
)
