"""What a series should hold next, from its past alone: the median at that phase, plus the trend."""

from typing import NamedTuple

import numpy as np

from ...runtime.threads import share
from ..arrays import Floats, Ints
from ..jit.atomics import fetch_add
from ..jit.compiled import helper, kernel, widen

FEWEST_AT_PHASE, FEWEST_RESIDUALS = 3, 20
_SHORTEST_WINDOW = 50
_BUCKETS_AN_OCTAVE = 8  # Gaps within about 9% of each other count as the same step.
_BUCKETS = 128 * _BUCKETS_AN_OCTAVE
_MONTH = 365.2425 / 12 * 86400
_NOISE = 2.0**-44


class _Memory(NamedTuple):
    """One thread's. A window is a ring of its latest values, and then the same values sorted."""

    phases: Floats  # a window for each phase
    places: Floats  # and the step number of each value in its ring
    phase_counts: Ints
    rates: Floats  # a window of residuals per step: the trend
    misses: Floats  # a window of how far values were from what was expected
    gaps: Floats  # for each size of gap: how many there were, and their sum
    steps: Floats  # for each row, the step as it was known then


def forecast(
    times: Floats, values: Floats, offsets: Ints, period: int, history: int, calendar: bool, threads: int
) -> tuple[Floats, Floats]:
    """Each row's expected value and sigma, or NaN. A series' times must rise; its values may be missing."""
    expected, sigmas = np.full((2, len(times)), np.nan)
    longest = int(np.diff(offsets).max())
    # No window can hold more than the longest series.
    window, history = min(max(_SHORTEST_WINDOW, history * period), longest + 1), min(history, longest + 1)

    def work(counter: Ints) -> None:
        by_phase = np.empty((period, 2, history)), np.empty((period, history)), np.empty(period, np.int64)
        memory = _Memory(
            *by_phase, np.empty((2, window)), np.empty((2, window)), np.zeros((_BUCKETS, 2)), np.empty(longest + 1)
        )
        _forecast(times, values, offsets, calendar, memory, expected, sigmas, counter)

    share(min(threads, len(offsets) - 1), work)
    return expected, sigmas


@helper
def _push(window: Floats, count: int, value: float) -> None:
    """Add the value after `count` others, in place of the oldest if the window is full."""
    ring, ascending, size = window[0], window[1], window.shape[1]
    place, slot, filled = count, count % size, min(count + 1, size)
    if count >= size:
        place, oldest = 0, ring[slot]
        for held in ascending:
            place += held < oldest
    ring[slot] = value
    while place > 0 and ascending[place - 1] > value:
        ascending[place], place = ascending[place - 1], place - 1
    while place < filled - 1 and ascending[place + 1] < value:
        ascending[place], place = ascending[place + 1], place + 1
    ascending[place] = value


@helper
def _median(window: Floats, count: int) -> float:
    filled = min(count, window.shape[1])
    median: float = window[1, (filled - 1) // 2] / 2 + window[1, filled // 2] / 2
    return median


@helper
def _trend(rates: Floats, count: int) -> float:
    """The median rate, if three quarters of them point the same way. Less than that is wandering."""
    last = min(count, rates.shape[1]) - 1
    return _median(rates, count) if rates[1, last // 4] > 0 or rates[1, last - last // 4] < 0 else 0.0


@helper
def _bucket(gap: float) -> int:
    return min(max(widen(np.floor(np.log2(gap) * _BUCKETS_AN_OCTAVE + 0.3)) + _BUCKETS // 2, 0), _BUCKETS - 1)


@helper
def _find_steps(times: Floats, calendar: bool, memory: _Memory) -> None:
    """The commonest gap so far, at each row."""
    gaps, commonest, bucket, last_gap, lowest, highest = memory.gaps, 0, 0, 0.0, _BUCKETS, 0
    for row in range(1, len(times)):
        gap = times[row] - times[row - 1]
        if gap != last_gap:
            bucket, last_gap = _bucket(gap), gap
        lowest, highest = min(lowest, bucket), max(highest, bucket)
        gaps[bucket, 0] += 1
        gaps[bucket, 1] += gap
        commonest = bucket if gaps[bucket, 0] > gaps[commonest, 0] else commonest
        step = gaps[commonest, 1] / gaps[commonest, 0]
        months = np.rint(step / _MONTH)
        is_monthly = calendar and months > 0 and abs(step - months * _MONTH) < 1.5 * 86400
        memory.steps[row] = months * _MONTH if is_monthly else step
    for bucket in range(lowest, highest + 1):
        gaps[bucket, 0] = gaps[bucket, 1] = 0.0
    memory.steps[0] = memory.steps[1] if len(times) > 1 else 1.0


@helper
def _sigma(misses: Floats, count: int, noise: float) -> float:
    filled = min(count, misses.shape[1])
    sigma = 1.4826 * _median(misses, count)
    if sigma <= noise:  # As in mad, the mean absolute deviation stands in.
        sigma = 0.0
        for miss in misses[1, :filled]:
            sigma += 1.2533 * miss / filled
    # A sigma from few residuals is often too small, which would make young series noisier than old ones.
    return sigma * filled / (filled - 3) if sigma > noise else 0.0


@helper
def _follow(
    times: Floats, values: Floats, first: int, since: int, until: int, memory: _Memory, expected: Floats, sigmas: Floats
) -> None:
    """Learn from row `first` on, and forecast the rows from `since` up to `until`, which share a step."""
    period, history = memory.places.shape
    for phase in range(period):
        memory.phase_counts[phase] = 0
    place, residuals = 0.0, 0
    for row in range(first, until):
        if row > first:
            place += min(np.rint((times[row] - times[row - 1]) / memory.steps[max(row, since)]), 1e12)
        value, phase = values[row], widen(place) % period
        seen, places = memory.phase_counts[phase], memory.places[phase]
        if seen >= FEWEST_AT_PHASE:
            usual, held = _median(memory.phases[phase], seen), min(seen, history)
            lag = max(
                place - (places[(seen - 1 - held // 2) % history] + places[(seen - 1 - (held - 1) // 2) % history]) / 2,
                1.0,
            )
            rate = (value - usual) / lag
            trend = lag * (_trend(memory.rates, residuals) if residuals else rate)
            if row >= since and residuals >= FEWEST_RESIDUALS:
                noise = _NOISE * (abs(usual) + 16 * abs(trend))
                sigmas[row] = _sigma(memory.misses, residuals, noise)
                expected[row] = value if abs(value - usual - trend) <= noise else usual + trend
            if np.isfinite(rate) and np.isfinite(trend):
                _push(memory.rates, residuals, rate)
                _push(memory.misses, residuals, abs(value - usual - trend))
                residuals += 1
        if np.isfinite(value):
            _push(memory.phases[phase], seen, value)
            places[seen % history], memory.phase_counts[phase] = place, seen + 1


@kernel
def _forecast(
    times: Floats,
    values: Floats,
    offsets: Ints,
    calendar: bool,
    memory: _Memory,
    expected: Floats,
    sigmas: Floats,
    counter: Ints,
) -> None:
    reach, steps = 2 * (memory.misses.shape[1] + memory.places.size), memory.steps
    for _ in range(len(offsets) - 1):
        series = fetch_add(counter, 0, 1)
        if series >= len(offsets) - 1:
            return
        own, since = slice(offsets[series], offsets[series + 1]), 0
        size = len(times[own])
        _find_steps(times[own], calendar, memory)
        # When another gap becomes the commonest, the recent past is read again in that step.
        for until in range(1, size + 1):
            if until == size or not 0.9 < steps[until] / steps[until - 1] < 1.1:
                _follow(
                    times[own], values[own], max(since - reach, 0), since, until, memory, expected[own], sigmas[own]
                )
                since = until
