"""Rosner's generalized ESD test. Only each group's tails are sorted, so a step costs almost nothing."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, offsets_of, read_only, runs
from ..jit.compiled import helper, kernel
from ..jit.heap import replace_largest, sort_heap
from .critical_values import grubbs_critical
from .rounding import NO_SPREAD

# A group's summary holds these. Centre and spread are those of the unflagged values.
ORIGIN, CENTRE, SPREAD, CUT, LOW_FLAGGED, HIGH_FLAGGED, CAPPED = range(7)


class Steps(NamedTuple):
    """Every group's steps, in order. One that was not taken has NaN for its value."""

    groups: Ints
    values: Floats
    statistics: Floats  # Rosner's R
    criticals: Floats  # his lambda


def run_tests(values: Floats, offsets: Ints, alpha: float, steps: int, direction: str) -> tuple[Floats, Steps]:
    """The groups' summaries, as columns, and their steps."""
    sizes = np.diff(offsets)
    step_counts = np.clip((sizes - 1) // 2, 0, steps)
    # There is one more critical value than steps, for the rows that are left.
    firsts = offsets_of(step_counts + 1)
    groups = runs(firsts)
    remaining = sizes[groups] - (np.arange(len(groups)) - firsts[groups])
    criticals = grubbs_critical(np.maximum(remaining, 3.0), np.full(len(groups), alpha))
    summaries, tested = np.full((len(sizes), CAPPED + 1), np.nan), np.full((2, len(groups)), np.nan)
    low_side, high_side, tails = direction != "high", direction != "low", np.empty((6, step_counts.max() + 1))
    _run_tests(read_only(values), offsets, criticals, firsts, low_side, high_side, steps, summaries, tested, tails)
    return summaries.T, Steps(groups, tested[0], tested[1], criticals)


@helper
def _sorted_tail(values: Floats, sign: float, tail: Floats) -> None:
    """The smallest of sign x values, in ascending order."""
    for index in range(len(tail)):
        tail[index] = np.inf
    for value in values:
        if sign * value < tail[0]:
            replace_largest(tail, 0, len(tail), sign * value)
    sort_heap(tail, len(tail))


@helper
def _moments(values: Floats, low: float, high: float, origin: float, unit: float) -> tuple[int, float, float]:
    """The count, sum and sum of squares of (value - origin) / unit, over values strictly between two."""
    count, total, squares, per_unit = 0, 0.0, 0.0, 1 / unit
    for start in range(0, len(values), 1024):
        part_total = part_squares = 0.0
        for value in values[start : start + 1024]:
            inside = (value > low) & (value < high)
            gap = (value - origin) * per_unit if inside else 0.0
            count, part_total, part_squares = count + inside, part_total + gap, part_squares + gap * gap
        total, squares = total + part_total, squares + part_squares
    return count, total, squares


@helper
def _merge(count: int, mean: float, spread: float, value: float, copies: int) -> tuple[int, float, float]:
    """Add copies of a value. `spread` is the root of the sum of squared deviations, which cannot overflow."""
    if copies == 0:
        return count, mean, spread
    gap, share = value - mean, copies / (count + copies)
    return count + copies, mean + gap * share, np.hypot(spread, gap * np.sqrt(count * share))


@helper
def _remaining(
    core: tuple[int, float, float], tails: Floats, steps: int, lows: int, highs: int
) -> tuple[int, float, float]:
    """The moments once so many have left each tail. Parts are only ever added, so nothing cancels."""
    count, mean, spread = core
    for side in range(2):
        gone = highs if side else lows
        count, mean, spread = _merge(
            count, mean, np.hypot(spread, tails[4 + side, gone]), tails[2 + side, gone], steps - gone
        )
    return count, mean, spread


@kernel
def _run_tests(
    values: Floats,
    offsets: Ints,
    criticals: Floats,
    firsts: Ints,
    low_side: bool,
    high_side: bool,
    cap: int,
    summaries: Floats,
    tested: Floats,
    tails: Floats,
) -> None:
    for group in range(len(offsets) - 1):
        own, answer = values[offsets[group] : offsets[group + 1]], summaries[group]
        steps = firsts[group + 1] - firsts[group] - 1
        if steps == 0:
            continue
        lowest, highest = tails[0, : steps + 1], tails[1, : steps + 1]
        _sorted_tail(own, 1.0, lowest)
        _sorted_tail(own, -1.0, highest)
        core, origin = _fit_parts(own, tails, steps)
        lows = highs = flagged_lows = flagged_highs = 0
        for step in range(steps):
            count, mean, spread = _remaining(core, tails, steps, lows, highs)
            deviation = spread / np.sqrt(count - 1)
            if deviation <= NO_SPREAD * abs(origin + mean):
                break
            under, over = mean - (lowest[lows] - origin), -highest[highs] - origin - mean
            from_top = high_side and (not low_side or over >= under * (1 - 1e-12))
            tested[0, firsts[group] + step] = -highest[highs] if from_top else lowest[lows]
            statistic = tested[1, firsts[group] + step] = (over if from_top else under) / deviation
            critical = criticals[firsts[group] + step]
            lows, highs = lows + (not from_top), highs + from_top
            if statistic > critical:
                flagged_lows, flagged_highs = lows, highs
        low = lowest[flagged_lows - 1] if flagged_lows else -np.inf
        high = -highest[flagged_highs - 1] if flagged_highs else np.inf
        count, mean, spread = _remaining(core, tails, steps, flagged_lows, flagged_highs)
        if lowest[flagged_lows] == low or -highest[flagged_highs] == high:  # Equal values leave together.
            count, mean, spread = _between(own, low, high, origin, max(spread, 1e-300))
        deviation = spread / np.sqrt(max(count - 1, 1))
        answer[ORIGIN], answer[CENTRE], answer[LOW_FLAGGED], answer[HIGH_FLAGGED] = origin, mean, low, high
        answer[SPREAD] = deviation if deviation > NO_SPREAD * abs(origin + mean) else 0.0
        answer[CUT] = criticals[firsts[group] + flagged_lows + flagged_highs]
        answer[CAPPED] = flagged_lows + flagged_highs == cap


@helper
def _between(values: Floats, low: float, high: float, origin: float, unit: float) -> tuple[int, float, float]:
    """The count, mean from `origin` and spread of the values strictly between two."""
    count, total, _ = _moments(values, low, high, origin, unit)
    if count == 0:
        return 0, 0.0, 0.0
    centre = origin + total / count * unit
    _, total, squares = _moments(values, low, high, centre, unit)
    return count, centre - origin + total / count * unit, np.sqrt(max(squares - total * total / count, 0.0)) * unit


@helper
def _fit_parts(values: Floats, tails: Floats, steps: int) -> tuple[tuple[int, float, float], float]:
    """The moments of the core that no step reaches, and their origin.

    Rows 2 to 5 of `tails` get the mean and spread of each tail from each place inward.
    """
    low, high = tails[0, steps], -tails[1, steps]
    origin = low / 2 + high / 2
    count, mean, spread = _between(values, low, high, origin, max(high / 2 - low / 2, 1e-300))
    at_low = -steps
    for value in values:
        at_low += value <= low
    at_low = min(at_low, len(values) - 2 * steps)
    count, mean, spread = _merge(count, mean, spread, low - origin, at_low)
    core = _merge(count, mean, spread, high - origin, len(values) - 2 * steps - count)
    for side in range(2):
        count, mean, spread = 0, 0.0, 0.0
        tails[2 + side, steps] = tails[4 + side, steps] = 0.0
        for place in range(steps - 1, -1, -1):
            count, mean, spread = _merge(count, mean, spread, (1 - 2 * side) * tails[side, place] - origin, 1)
            tails[2 + side, place], tails[4 + side, place] = mean, spread
    return core, origin
