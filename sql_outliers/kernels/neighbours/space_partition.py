"""Cuts space into parts that hold about as many points each, by a sample of them."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints


class Splits(NamedTuple):
    """A tree whose root is node 0. A missing value goes to the right."""

    axes: Ints
    values: Floats
    lefts: Ints  # The right child follows the left one. A leaf has -1.
    first_parts: Ints
    part_counts: Ints  # A leaf has several parts if its points are too alike to split.

    def parts_of(self, points: Floats, ids: Ints) -> Ints:
        """`points` has a row for each axis."""
        nodes, rows = np.zeros(len(ids), np.int64), np.arange(len(ids))
        while len(rows := rows[self.lefts[nodes[rows]] >= 0]):
            at = nodes[rows]
            nodes[rows] = self.lefts[at] + ~(points[self.axes[at], rows] < self.values[at])
        return self.first_parts[nodes] + ids % self.part_counts[nodes]


def choose_splits(sample: Floats, parts: int) -> Splits:
    nodes, pending, first_part = [], [(np.where(np.isfinite(sample), sample, np.nan), parts)], 0
    for points, count in pending:
        axis, value = _best_split(points, count // 2 / count) if count > 1 else (0, np.nan)
        is_left = points[axis] < value
        if not is_left.any():
            nodes.append((0, np.nan, -1, first_part, count))
            first_part += count
            continue
        on_left = min(max(round(count * is_left.mean()), 1), count - 1)
        nodes.append((axis, value, len(pending), 0, 1))
        pending += [(points[:, is_left], on_left), (points[:, ~is_left], count - on_left)]
    return Splits._make(map(np.array, zip(*nodes, strict=True)))


def _best_split(points: Floats, share: float) -> tuple[int, float]:
    """The axis on which the bulk of the points is widest, and the value that this share of them is below."""
    known = [values[~np.isnan(values)] for values in points]
    widths = [np.ptp(np.quantile(values / 2, [0.05, 0.95])) if len(values) > 1 else 0.0 for values in known]
    axis = int(np.argmax(widths))
    if not widths[axis]:
        return 0, np.nan
    value = np.quantile(known[axis], share, method="nearest")
    return axis, float(max(value, np.unique(known[axis])[1]))
