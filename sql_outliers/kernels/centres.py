"""The median of a point's nearest rows: what the neighbour methods expected to find there."""

import numpy as np

from .arrays import Floats, Ints
from .atomics import fetch_add
from .batch import Rows
from .compiled import helper, kernel
from .search import Probe, aim, find_nearest, new_probe
from .threads import share, worth_using
from .tree import END, START, Tree


def median_of_nearest(tree: Tree, rows: Rows, positions: Ints, k: int, own: int, threads: int) -> Floats:
    """Over each row's k nearest others and any that tie with the last. `own` is 1 if rows find themselves."""
    points = np.array([column[positions] for column in rows.columns])
    groups, centres = rows.groups(positions), np.empty((len(positions), len(rows.columns)))

    def work(counter: Ints) -> None:
        probe = new_probe(tree, k + own)
        _fill_centres(tree, points, groups, k, own, centres, probe, np.empty_like(probe.copies), counter)

    if len(positions):
        share(worth_using(threads, 100 * points.size), work)
    return centres


@helper
def _select(values: Floats, copies: Ints, size: int, rank: int) -> float:
    """The value at a 0-based rank, where each stands `copies` times. It reorders both arrays."""
    low, high = 0, size
    while True:
        pivot: float = values[(low + high) // 2]
        less, index, greater, under, equal = low, low, high, 0, 0
        while index < greater:
            value, weight = values[index], copies[index]
            if value == pivot:
                equal += weight
                index += 1
                continue
            other = less if value < pivot else greater - 1
            values[index], copies[index] = values[other], copies[other]
            values[other], copies[other] = value, weight
            if value < pivot:
                under, less, index = under + weight, less + 1, index + 1
            else:
                greater -= 1
        if rank < under:
            high = less
        elif rank < under + equal:
            return pivot
        else:
            low, rank = greater, rank - under - equal


@kernel
def _fill_centres(
    tree: Tree, points: Floats, groups: Ints, k: int, own: int, centres: Floats, probe: Probe, copies: Ints, counter: Ints
) -> None:
    for _ in range(len(groups)):
        index = fetch_add(counter, 0, 1)
        if index >= len(groups):
            return
        root = groups[index]
        wanted = min(k + own, tree.nodes[root, END] - tree.nodes[root, START])
        centres[index] = np.nan
        if wanted <= own:
            continue
        aim(probe, points, index)
        found, neighbours, to_remove = find_nearest(tree, probe, root, wanted)[1], 0, own
        for entry in range(found):
            if to_remove and probe.distances[entry] == 0:
                probe.copies[entry] -= 1
                to_remove = 0
            neighbours += probe.copies[entry]
        for axis in range(len(points)):
            values, centre = probe.distances, 0.0
            for entry in range(found):
                values[entry], copies[entry] = tree.coordinates[axis, probe.positions[entry]], probe.copies[entry]
            for rank in range((neighbours - 1) // 2, neighbours // 2 + 1):
                centre += _select(values, copies, found, rank) / (2 - neighbours % 2)
            centres[index, axis] = centre
