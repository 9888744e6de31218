"""The local outlier factor of Breunig, Kriegel, Ng and Sander (2000), with their k-distinct-distance."""

from typing import TYPE_CHECKING

from ...core.method import Method, Options
from ...core.options import SHARED, TOP_N, count
from ...limits import MOST_LOF_K
from ...reasons.wording import obstacles
from ..space import SPACE, prepare_space

if TYPE_CHECKING:
    from ...core.batch import Batch, Findings


def _prepare(options: Options) -> Options:
    return {
        **prepare_space(options),
        **obstacles(options, f"k = {options['k']} needs {options['k'] + 1} different points", "Lower k"),
        "bytes_a_row": 32 * options["k"] + 100,  # for the neighbourhoods
        "evidence": "its surroundings are {score} times as sparse as its neighbours'",
    }


def _kernel(batch: "Batch", options: Options) -> "Findings":
    from ...core.judge import Request, judge
    from ...kernels.neighbours.unit_vectors import locator
    from .model import LocalOutlierFactor

    return judge(
        batch,
        Request.for_top_n(options),
        lambda layer: LocalOutlierFactor(layer, options["metric"], options["k"], batch.threads),
        locator(options["metric"]),
    )


LOF = Method(
    "lof",
    "The n rows that are most isolated for their neighbourhood, where dense and sparse regions mix.",
    "FROM outlier.lof('weather', ['temp', 'dewp', 'wind_speed'], n := 3)",
    (
        count("k", "How many different nearby points make a neighbourhood.", 20, maximum=MOST_LOF_K),
        *TOP_N,
        *SPACE,
        *SHARED,
    ),
    prepare=_prepare,
    kernel=_kernel,
)
