"""Each value against those just before and after it, for the same entity."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...core.table import levels_of
from ...kernels.arrays import Floats, Ints

_FEWEST_ROWS = 12  # in an entity, on average
_LONGEST_GAP = 4  # in usual steps
_AT_AN_END = 2.5  # How much less certain a value is with neighbours on one side only.


class Timeline(NamedTuple):
    order_names: tuple[str, ...]
    entity_names: tuple[str, ...]
    rows: Ints  # those that have a time, by entity and then by time
    entities: Ints  # in that order, as is `times`
    times: Floats


class Surroundings(NamedTuple):
    """For each row of the table; NaN where it has no neighbours."""

    low: Floats
    high: Floats
    doubt: Floats  # what its sigma is multiplied by


def find_entity(times: Floats, categories: Mapping[str, Ints]) -> tuple[str, ...] | None:
    """The fewest categories within which a time hardly ever repeats."""
    known = np.isfinite(times)
    moments, sizes = levels_of(times[known]), {name: levels.max() + 1 for name, levels in categories.items()}
    rows, distinct = len(moments), moments.max(initial=0) + 1
    coarsest = sorted(sizes, key=sizes.__getitem__)
    for names in [(), *((name,) for name in coarsest), *combinations(coarsest[:5], 2)]:
        if distinct * np.prod([sizes[name] for name in names]) < 0.95 * rows:
            continue
        entities = levels_of(np.zeros(rows), *(categories[name][known] for name in names))
        if (entities.max(initial=0) + 1) * _FEWEST_ROWS <= rows:
            pairs = np.sort(entities * distinct + moments)
            if (pairs[1:] == pairs[:-1]).mean() <= 0.02:
                return names
    return None


def arrange(times: Floats, entities: Ints, hashes: Ints) -> tuple[Ints, Ints, Floats]:
    """A timeline's arrays. Equal times are ordered by the rows' hashes."""
    rows = np.flatnonzero(np.isfinite(times))
    keys = entities[rows] * len(times) + levels_of(times[rows])
    order = np.argsort(keys)
    if (np.diff(keys[order]) == 0).any():
        order = np.argsort(hashes[rows])
        order = order[np.argsort(keys[order], kind="stable")]
    return rows[order], entities[rows[order]], times[rows[order]]


def surroundings(timeline: Timeline, scaled: Floats) -> Surroundings:
    """The middle two of the two values before and the two after.

    A spike is outside them, while its neighbours and a lasting step are not.
    """
    values = scaled[timeline.rows]
    has = np.isfinite(values)
    rows, values = timeline.rows[has], values[has]
    found = Surroundings(*np.full((3, len(scaled)), np.nan))
    steps, same_entity = np.diff(timeline.times[has]), np.diff(timeline.entities[has]) == 0
    if not same_entity.any():
        return found
    joined = same_entity & (steps <= _LONGEST_GAP * np.quantile(steps[same_entity], 0.9))
    has_before, has_after = np.append(False, joined), np.append(joined, False)
    before, after = np.where(has_before, np.roll(values, 1), np.nan), np.where(has_after, np.roll(values, -1), np.nan)
    earlier, later = np.where(has_before, np.roll(before, 1), np.nan), np.where(has_after, np.roll(after, -1), np.nan)
    lower = np.fmax(np.fmin(earlier, before), np.fmin(after, later))
    upper = np.fmin(np.fmax(earlier, before), np.fmax(after, later))
    # With only one value on a side, that value may be the wrong one.
    thin = np.isnan(earlier) | np.isnan(later)
    found.low[rows] = np.where(thin, np.fmin(np.fmin(lower, before), np.fmin(upper, after)), np.fmin(lower, upper))
    found.high[rows] = np.where(thin, np.fmax(np.fmax(lower, before), np.fmax(upper, after)), np.fmax(lower, upper))
    found.doubt[rows] = np.where(
        has_before & has_after, 1, np.where(np.isnan(earlier) & np.isnan(later), np.nan, _AT_AN_END)
    )
    return found
