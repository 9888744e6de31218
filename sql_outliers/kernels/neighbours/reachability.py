"""The averages over a neighbourhood from which a local outlier factor is made."""

import numpy as np

from ...runtime.threads import share, worth_using
from ..arrays import Floats, Ints
from ..jit.atomics import fetch_add
from ..jit.compiled import helper, kernel
from .index import Neighbourhoods

# The fields of a location: how many rows are there, their k-distance, and their local reachability density.
ROWS, K_DISTANCE, DENSITY = range(3)

_QUERIES_A_TASK = 1024


def mean_reach_and_density(near: Neighbourhoods, locations: Floats, k: int, own: int, threads: int) -> Floats:
    """For each query, its neighbours' mean reachability distance from it, and their mean density.

    `locations` has the fields of each point in the tree. `own` is 1 if each query is one of the rows there.
    """
    means = np.empty((2, len(near.rows)))
    share(
        worth_using(threads, len(near.rows) * k // 4), lambda counter: _average(near, locations, k, own, means, counter)
    )
    return means


@helper
def _k_distance(distances: Floats, radius: float, k: int) -> float:
    """The search allowed for a location of the query's own. Without one, it went a step too far."""
    nearer, inner, nearest = 0, 0.0, np.inf
    for distance in distances:
        nearest = min(nearest, distance)
        if distance < radius:
            nearer, inner = nearer + 1, max(inner, distance)
    return inner if nearest > 0 and nearer == k else radius


@kernel
def _average(near: Neighbourhoods, locations: Floats, k: int, own: int, means: Floats, counter: Ints) -> None:
    for _ in range(0, len(near.rows), _QUERIES_A_TASK):
        first = fetch_add(counter, 0, _QUERIES_A_TASK)
        for query in range(first, min(first + _QUERIES_A_TASK, len(near.rows))):
            entries = slice(near.extents[query, 0], near.extents[query, 1])
            distances, neighbours = near.distances[entries], near.neighbours[entries]
            radius = near.radii[query] if own else _k_distance(distances, near.radii[query], k)
            rows = reach = density = 0.0
            for entry in range(len(distances)):
                distance, other = distances[entry], locations[np.uint32(neighbours[entry])]
                count = other[ROWS] - (own if distance == 0 else 0)
                if (distance <= radius) & (count > 0):
                    rows += count
                    reach += count * max(distance, other[K_DISTANCE])
                    density += count * other[DENSITY]
            means[0, query], means[1, query] = reach / rows, density / rows
