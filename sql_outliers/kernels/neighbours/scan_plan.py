"""Plans a scan: which points to search for, in runs that each start from one node of the tree."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Mask, offsets_of, runs
from ..coordinates import by_axis
from ..rows import Rows
from .float32_filter import QUERIES_AT_ONCE
from .kd_tree import END, GROUP, START, Tree


class Visits(NamedTuple):
    """Each visit is a run of the query points, and the node from which their search starts: their home."""

    coordinates: Floats
    rows: Ints  # each point's position among the queries
    starts: Ints
    ends: Ints
    homes: Ints
    in_tree: bool


def visit_leaves(tree: Tree, leaves: Ints, wanted_groups: Mask, widest_first: bool = False) -> Visits:
    """Visits for the tree's own points."""
    nodes = tree.nodes
    leaves = leaves[wanted_groups[nodes[leaves, GROUP]]]
    if widest_first:
        leaves = leaves[np.argsort(-tree.diagonals[leaves])]
    return Visits(tree.coordinates, tree.rows, nodes[leaves, START], nodes[leaves, END], leaves, True)


def visit_query_points(rows: Rows, wanted_groups: Mask, threads: int) -> Visits:
    """Visits for points whose leaf is not known, which start from their group's root."""
    length = min(max(rows.size // (2 * threads), 1), QUERIES_AT_ONCE)
    firsts = offsets_of(-(-rows.group_sizes // length) * wanted_groups)
    groups = runs(firsts)
    starts = rows.offsets[groups] + (np.arange(len(groups)) - firsts[groups]) * length
    ends = np.minimum(starts + length, rows.offsets[groups + 1])
    coordinates, positions = by_axis(rows.columns, threads), np.arange(rows.size, dtype=np.int32)
    return Visits(coordinates, positions, starts.astype(np.int32), ends.astype(np.int32), groups, False)
