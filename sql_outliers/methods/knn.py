"""Ramaswamy, Rastogi and Shim (2000): the n rows farthest from their k-th nearest other row."""

from typing import TYPE_CHECKING

from ..core.method import Bounding, Method, Options
from ..core.options import GROUP_BY, SHARED, TOP_N, choice, count
from ..limits import MOST_K
from ..reasons.wording import obstacles, ordinal
from .space import ALGORITHM, SPACE, prepare_space, sql_algorithm

if TYPE_CHECKING:
    from ..core.batch import Batch, Findings


def _prepare(options: Options) -> Options:
    k, space = options["k"], prepare_space(options)
    neighbour = "nearest neighbour"
    if k > 1:
        neighbour = f"{k} {neighbour}s on average" if options["aggregate"] == "mean" else f"{ordinal(k)} {neighbour}"
    return {
        **space,
        **obstacles(options, f"k = {k} needs {k + (not options['reference'])} rows", "Lower k"),
        "evidence": f"{{score}}{space['unit']} from its {neighbour}",
        "rows_that_explain": k,
    }


def _kernel(batch: "Batch", options: Options) -> "Findings":
    from ..core.judge import Request, judge
    from ..kernels.neighbours.index import Index
    from ..kernels.neighbours.unit_vectors import locator
    from .neighbour_models import KthNeighbour

    metric, mean, prune = options["metric"], options["aggregate"] == "mean", options["algorithm"] != "index"
    return judge(
        batch,
        Request.for_top_n(options),
        lambda layer: KthNeighbour(
            layer, Index(layer.baseline, layer.weights, metric, batch.threads), options["k"], mean, prune
        ),
        locator(metric),
        holes=True,
    )


KNN = Method(
    "knn",
    "The n rows that are farthest from their k-th nearest neighbour.",
    "FROM outlier.knn('weather', ['temp', 'dewp', 'wind_speed'], k := 5, n := 3)",
    (
        count("k", "Which neighbour to measure to. A row is not its own neighbour.", 5, maximum=MOST_K),
        *TOP_N,
        choice("aggregate", "Score by the k-th distance, or by the mean of the first k.", "kth", "mean"),
        *SPACE,
        ALGORITHM.but(
            allowed="one of 'auto', 'nested_loop', 'index', 'partition' ('cells' serves distance only)",
            accepts=lambda name: name != "cells" and ALGORITHM.accepts(name),
        ),
        *SHARED,
    ),
    prepare=_prepare,
    kernel=_kernel,
    bounding=lambda options, _: Bounding(
        options["k"], options["aggregate"] == "mean", options["k"], options["threshold"] or 0.0
    ),
    without_python=lambda options: sql_algorithm(options, "nested_loop"),
)


def _prepare_choose_d(options: Options) -> Options:
    # "At most k others within d" means that the next nearest row is farther than d.
    search = {option.name: option.default for option in KNN.options} | dict(options)
    search |= {"k": options["k"] + 1, "n": 1, "all_rows": True}
    return {**search, **_prepare(search)}


CHOOSE_D = Method(
    "choose_d",
    "The d at which distance flags 1, 2, 5, 10, ... rows.",
    "FROM outlier.choose_d('weather', ['temp', 'dewp'], k := 5)",
    (count("k", "The k that you will give to distance.", 5, minimum=0, maximum=MOST_K), *SPACE, GROUP_BY),
    prepare=_prepare_choose_d,
    kernel=_kernel,
)
