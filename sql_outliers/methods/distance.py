"""Knorr and Ng (1998): rows with few others within a distance d. No count includes the row itself."""

import math
from functools import partial
from typing import TYPE_CHECKING

from ..core.method import Bounding, Method, Options
from ..core.options import GROUP_BY, SHARED, Option, amount, count
from ..errors import OutlierError
from ..limits import MOST_PAIRS_COMPARED, MOST_PAIRS_LISTED
from ..reasons.wording import obstacles
from .space import ALGORITHM, SPACE, prepare_space, self_join_limits, sql_algorithm

if TYPE_CHECKING:
    from ..core.batch import Batch, Findings
    from ..kernels.arrays import Ints

_MOST_GRID_COLUMNS = 4
_ROWS_THAT_EXPLAIN = 5

_D = amount("d", "The radius. choose_d helps to find one.").but(required=True)
_P = count("p", "Flag a row with at least p others farther than d.")
_RULES = (
    count("k", "Flag a row with at most k others within d.", minimum=0),
    _P.but(allowed="a whole number of rows, 1 or more (for a share of the rows, use fraction)"),
    Option(
        "fraction",
        float,
        "Flag a row with at least this share of all rows farther than d.",
        "above 0 and at most 1",
        lambda value: 0 < value <= 1,
    ),
)


def _prepare(options: Options) -> Options:
    rules = [rule.name for rule in _RULES if options[rule.name] is not None]
    if len(rules) != 1:
        raise OutlierError(
            "Give one of k (most rows within d), p (fewest rows beyond d) or fraction (their share)"
            + (f", not {' and '.join(rules)} together." if rules else ", such as k := 5.")
        )
    space = prepare_space(options)
    grid = _grid(options, space["axes"]) if options["algorithm"] == "cells" else {}
    return {
        **space,
        **grid,
        **obstacles(options, f"{rules[0]} = {options[rules[0]]} needs more rows", f"Lower {rules[0]}"),
        "evidence": f"{{detail}} of {{others}} other rows within {options['d']:.15g}{space['unit']}",
        "rows_that_explain": _ROWS_THAT_EXPLAIN,
    }


def _grid(options: Options, axes: int) -> Options:
    """Cells so small that any two points in adjacent ones are within d."""
    from ..kernels.neighbours import metrics

    if len(options["columns"]) > _MOST_GRID_COLUMNS:
        raise OutlierError(
            f"cells serves up to {_MOST_GRID_COLUMNS} columns, but got {len(options['columns'])}. "
            "Use distance with algorithm 'auto'."
        )
    metric, reach = options["metric"], options["d"]
    if metric in ("cosine", "haversine"):
        reach = math.sqrt(metrics.to_raw(reach, metrics.METRICS.index(metric)))
    cells_in_reach = 2 * {"manhattan": axes, "chebyshev": 1}.get(metric, math.sqrt(axes))
    # Distances under 1e-160 round to 0, so no cell is smaller than that.
    side = min(max(reach / cells_in_reach, 1e-150), 1e300) if reach else 1e-9
    return {"side": side, "cells_a_block": math.floor(cells_in_reach + 0.01) + 1}


def _most_near(options: Options, sizes: "Ints", others: "Ints") -> "Ints":
    import numpy as np

    if options["k"] is not None:
        return np.minimum(others, int(options["k"]))
    if options["p"] is not None:
        return others - int(options["p"])
    # The product may round either way, so the fewest far rows are found by the rule's own division.
    fraction, sizes = options["fraction"], np.maximum(sizes, 1)
    far: Ints = np.floor(fraction * sizes).astype(np.int64) - 1
    for _ in range(2):
        far += far / sizes < fraction
    return others - far


def _kernel(batch: "Batch", options: Options) -> "Findings":
    from ..core.judge import Request, judge
    from ..kernels.neighbours.index import Index
    from ..kernels.neighbours.unit_vectors import locator
    from .neighbour_models import CountWithin

    metric, prune, most_near = options["metric"], options["algorithm"] != "index", partial(_most_near, options)
    return judge(
        batch,
        Request(options["all_rows"]),
        lambda layer: CountWithin(
            layer,
            Index(layer.baseline, layer.weights, metric, batch.threads),
            _ROWS_THAT_EXPLAIN,
            options["d"],
            most_near,
            prune,
        ),
        locator(metric),
        holes=True,
    )


def _bounding(options: Options, rows: int) -> Bounding:
    """At most k others are within d just where the next nearest is beyond it."""
    import numpy as np

    most = int(_most_near(options, np.array([rows]), np.array([rows]))[0])
    return Bounding(max(most, 0) + 1, False, max(most + 1, _ROWS_THAT_EXPLAIN), options["d"])


def _prepare_cells(options: Options) -> Options:
    rule = {"k": 5} if all(options[rule.name] is None for rule in _RULES) else {}
    return {**rule, **_prepare({**options, **rule, "algorithm": "cells"})}


def _prepare_pairs(options: Options) -> Options:
    if options["d"] is None:
        limit = self_join_limits(
            options, "pairs", MOST_PAIRS_LISTED, "Give d, filter the source or use smaller groups."
        )
    else:
        limit = self_join_limits(options, "pairs", MOST_PAIRS_COMPARED, "Filter the source or use smaller groups.")
    return {**prepare_space(options), **limit}


DISTANCE = Method(
    "distance",
    "The rows with few others within a distance d.",
    "FROM outlier.distance('weather', ['temp', 'dewp'], d := 4, k := 5)",
    (_D, *_RULES, *SPACE, ALGORITHM, *SHARED),
    prepare=_prepare,
    kernel=_kernel,
    bounding=_bounding,
    without_python=lambda options: sql_algorithm(
        options, "cells" if len(options["columns"]) <= _MOST_GRID_COLUMNS else "nested_loop"
    ),
)
CELLS = Method(
    "cells",
    "The grid cells of the cell-based search, with their counts and verdicts. Without a rule, k is 5.",
    "FROM outlier.cells('weather', ['temp', 'dewp'], d := 4, k := 5)",
    (_D, *_RULES, *SPACE, GROUP_BY),
    prepare=_prepare_cells,
)
PAIRS = Method(
    "pairs",
    "The distance table: each row with each other row, or only with those within d.",
    "WITH first_hours AS (FROM weather LIMIT 5) FROM outlier.pairs(first_hours, ['temp', 'dewp'], d := 1)",
    (amount("d", "Keep only the pairs within this distance."), *SPACE, GROUP_BY),
    prepare=_prepare_pairs,
)
