"""The options that say how far apart two rows are."""

import math

from ..core.method import Options, Scalar
from ..core.options import Option, choice
from ..errors import OutlierError
from ..limits import MOST_COLUMNS_IN_A_SELF_JOIN, MOST_PAIRS_COMPARED

METRIC = choice(
    "metric",
    "How to measure. haversine takes latitude and longitude, and gives km.",
    *("euclidean", "manhattan", "chebyshev", "cosine", "haversine"),
)
SCALE = choice("scale", "Divide each column by its spread first, for mixed units.", "none", "std", "winsorized")
SPACE = (METRIC, SCALE)
ALGORITHM = choice(
    "algorithm", "How to search. All give the same answer.", "auto", "nested_loop", "index", "cells", "partition"
)

_INDEX_INSTEAD = "Register the functions and leave algorithm out, or use smaller groups."
_PLACELESS = {
    "haversine": "haversine needs both latitude and longitude",
    "cosine": "a row of zeros has no direction for cosine to compare",
}


def prepare_space(options: Options) -> Options:
    axes = len(options["columns"])
    if options["metric"] == "haversine":
        if axes != 2:
            raise OutlierError(f"haversine takes two columns, latitude then longitude, but got {axes}.")
        if options["scale"] != "none":
            raise OutlierError("haversine measures in km and takes no scale. Leave scale out.")
        axes = 3
    is_self_join = options.get("algorithm") == "nested_loop"
    return {
        **(self_join_limits(options, "nested_loop", MOST_PAIRS_COMPARED, _INDEX_INSTEAD) if is_self_join else {}),
        "axes": axes,
        "uses_kernel": options.get("algorithm") not in ("nested_loop", "cells"),
        "unit": " km" if options["metric"] == "haversine" else "",
        "placeless": _PLACELESS.get(options["metric"]),
    }


def self_join_limits(options: Options, name: str, most: int, remedy: str) -> Options:
    """Checks the columns. sql/neighbours/layers.sql checks the pairs, once it has counted the rows."""
    if (width := len(options["columns"])) > MOST_COLUMNS_IN_A_SELF_JOIN:
        raise OutlierError(
            f"{name} takes up to {MOST_COLUMNS_IN_A_SELF_JOIN} columns, but got {width}. "
            "Leave some out, or use knn or distance with algorithm 'auto' on a registered connection."
        )
    problem = (
        f"{name} takes every pair of rows in a group, and the limit is {most:,} pairs ({math.isqrt(most):,} rows)."
    )
    return {"most_pairs": most, "too_many_pairs": f"{problem} {remedy}"}


def sql_algorithm(options: Options, best: str) -> Options | None:
    """`best` is the method's own choice among the algorithms that run as SQL."""
    return {"auto": {"algorithm": best}, "nested_loop": {}, "cells": {}}.get(options["algorithm"])


def _point_distance(a: list[float | None], b: list[float | None], metric: str) -> float | None:
    from ..kernels.neighbours.unit_vectors import between

    if len(a) != len(b):
        raise OutlierError(f"point_distance needs two lists of one length, but got {len(a)} and {len(b)}.")
    if metric == "haversine" and (len(a) != 2 or max(abs(a[0] or 0), abs(b[0] or 0)) > 90):
        raise OutlierError(f"haversine takes [latitude, longitude] in degrees, but got {a} and {b}.")
    return between(a, b, metric) if a else None


POINT_DISTANCE = Scalar(
    "point_distance",
    "The distance between two lists of numbers.",
    "SELECT outlier.point_distance([0, 0], [3, 4], 'manhattan')",
    (
        Option("a", list, "A point.", "a list of numbers", required=True),
        Option("b", list, "Another point.", "a list of numbers", required=True),
        METRIC,
    ),
    evaluate=_point_distance,
)
