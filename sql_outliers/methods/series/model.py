"""Judges each row of many series against its own past. The batch's last column is the time."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.batch import ALL_MISSING, PLACELESS, Batch, Findings
from ...core.findings import combine, entries
from ...kernels.arrays import Floats, Ints, Mask, run_of, runs
from ...kernels.stats.seasons import forecast


def judge_series(batch: Batch, options: Mapping[str, Any], calendar: bool) -> Findings:
    order, is_placed = _in_time_order(batch.rows.columns[-1], batch.rows.offsets)
    *columns, times = (column[order] for column in batch.rows.columns)
    placed = slice(None) if is_placed.all() else np.flatnonzero(is_placed)
    offsets = batch.rows.offsets if isinstance(placed, slice) else np.searchsorted(placed, batch.rows.offsets)
    forecasts, scores, blame = [], np.full(len(order), np.nan), np.zeros(len(order), np.int64)
    for index, values in enumerate(columns):
        expected, sigmas = np.full((2, len(order)), np.nan)
        lengths = options["period"], options["history"]
        expected[placed], sigmas[placed] = forecast(
            times[placed], values[placed], offsets, *lengths, calendar, batch.threads
        )
        own = _scores(values, expected, sigmas, options)
        blame[(own > scores) | np.isnan(scores)], scores = index, np.fmax(scores, own)
        forecasts.append((values, expected, sigmas))

    flagged = scores > options["threshold"]
    kept = np.flatnonzero(~np.isnan(scores) if options["all_rows"] else flagged)
    judged = entries(order[kept], scores[kept], 0)
    judged.explained[:], judged.blame[:] = flagged[kept], blame[kept]
    for index, (values, expected, sigmas) in enumerate(forecasts):
        own = blame[kept] == index
        judged.values[own], judged.expected[own] = values[kept[own]], expected[kept[own]]
        judged.lows[own], judged.highs[own] = _normal_range(expected[kept[own]], sigmas[kept[own]], options)

    rest = np.flatnonzero(np.isnan(scores))
    earlier = rest - batch.rows.offsets[run_of(batch.rows.offsets, rest)]
    missing = np.isnan([values[rest] for values in columns]).all(axis=0)
    why = np.where(missing, ALL_MISSING, np.where(is_placed[rest], earlier + 1, PLACELESS))
    return combine(batch, [judged, entries(order[rest], np.nan, why)], options["all_rows"])


def _in_time_order(times: Floats, offsets: Ints) -> tuple[Ints, Mask]:
    """The rows by series and time, and which of them have a time that is theirs alone."""
    # Complex numbers sort by one part and then the other, and rows mostly arrive in order.
    keys = np.empty(len(times), complex)
    keys.real, keys.imag = runs(offsets), np.where(np.isfinite(times), times, np.inf)
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    repeats = keys[1:] == keys[:-1]
    return order, np.isfinite(keys.imag) & ~np.append(repeats, False) & ~np.append(False, repeats)


def _scores(values: Floats, expected: Floats, sigmas: Floats, options: Mapping[str, Any]) -> Floats:
    with np.errstate(all="ignore"):
        change = values - expected
        change = {"both": np.abs, "high": np.positive, "low": np.negative}[options["direction"]](change)
        scores = change / sigmas
    scores[(change <= 0) | (change < (options["min_change"] or 0))] = 0
    least, most = _limits(options)
    scores[np.isinf(values) | (values < least) | (values > most)] = np.inf
    return scores


def _normal_range(expected: Floats, sigmas: Floats, options: Mapping[str, Any]) -> tuple[Floats, Floats]:
    reach, (least, most) = np.maximum(options["threshold"] * sigmas, options["min_change"] or 0), _limits(options)
    low = np.fmax(expected - (np.inf if options["direction"] == "high" else reach), least)
    return low, np.fmin(expected + (np.inf if options["direction"] == "low" else reach), most)


def _limits(options: Mapping[str, Any]) -> tuple[float, float]:
    least, most = options["min_value"], options["max_value"]
    return -np.inf if least is None else least, np.inf if most is None else most
