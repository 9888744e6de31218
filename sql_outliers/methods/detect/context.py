"""Finds the categories that explain a measure, and each of their groups' centre and spread."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...core.table import levels_of
from ...kernels.arrays import Floats, Ints, offsets_of, stable_order

FEWEST_ROWS = 8
_WORTH_ONE, _WORTH_ANOTHER = 0.85, 0.92  # What a category must shrink the residuals to.
_PRIOR_ROWS = 10  # A group's spread is pulled toward the typical one as if by so many rows.


class Context(NamedTuple):
    names: tuple[str, ...]
    levels: Ints  # for each row of the table
    centres: Floats  # for each level; NaN where it has too few rows
    spreads: Floats  # relative to a typical group's


def best_categories(scaled: Floats, categories: Mapping[str, Ints]) -> tuple[str, ...]:
    """None, one or two of the categories. All are arrays over the sample."""
    known = np.isfinite(scaled)
    if not categories or known.sum() < 2 * FEWEST_ROWS:
        return ()
    values = np.clip(scaled[known], *np.quantile(scaled[known], [0.01, 0.99]))
    chosen: tuple[str, ...] = ()
    levels: Ints = np.zeros(len(values), np.int64)
    misses = np.abs(values - np.median(values))
    for worth in (_WORTH_ONE, _WORTH_ANOTHER):
        trials = {name: levels_of(levels, own[known]) for name, own in categories.items() if name not in chosen}
        results = {name: _misses(values, trial, misses) for name, trial in trials.items()}
        best = min(results, key=lambda name: results[name].mean(), default=None)
        if best is None or not results[best].mean() < worth * misses.mean() or misses.mean() < 1e-6:
            break
        chosen, levels, misses = (*chosen, best), trials[best], results[best]
    return chosen


def _misses(values: Floats, levels: Ints, otherwise: Floats) -> Floats:
    """How far each value is from the mean of the others in its group."""
    counts, sums = np.bincount(levels)[levels], np.bincount(levels, values)[levels]
    return np.where(counts >= FEWEST_ROWS, np.abs(values - (sums - values) / np.maximum(counts - 1, 1)), otherwise)


def fit_context(names: tuple[str, ...], levels: Ints, scaled: Floats, least_unit: float) -> Context:
    """`scaled` is the baseline's values, which are the table's first rows."""
    known = np.flatnonzero(np.isfinite(scaled))
    known = known[np.argsort(scaled[known])]
    count = int(levels.max()) + 1
    groups = levels[known]
    ascending = np.append(scaled[known[stable_order(groups)]], np.nan)
    sizes = np.bincount(groups, minlength=count)
    starts = offsets_of(sizes)[:-1]

    def quantile(share: float | Floats) -> Floats:
        place = starts + share * np.maximum(sizes - 1, 0)
        middle: Floats = (ascending[np.floor(place).astype(np.int64)] + ascending[np.ceil(place).astype(np.int64)]) / 2
        return middle

    enough, tail = sizes >= FEWEST_ROWS, np.where(sizes >= 30, 0.1, 0.25)
    spreads = np.maximum((quantile(1 - tail) - quantile(tail)) / np.where(sizes >= 30, 2.56, 1.35), least_unit)
    typical = np.exp(np.average(np.log(spreads[enough]), weights=sizes[enough])) if enough.any() else 1.0
    # Too small a spread raises false alarms and too large a one does not, so only narrow ones are pulled in.
    relative = np.where(
        spreads < typical, (spreads / typical) ** (sizes / (sizes + 3 * _PRIOR_ROWS)), spreads / typical
    )
    return Context(names, levels, np.where(enough, quantile(0.5), np.nan), np.where(enough, relative, np.nan))
