"""Judges each row of many series against its own past. The batch's last column is the time."""

import numpy as np

from ...core.batch import Batch
from ...core.findings import Scored, blank_findings, skipped_rows
from ...kernels.arrays import Floats, Ints, Mask, pairs, run_of, runs
from ...kernels.stats.seasons import forecast
from ...reasons.explain import ALL_MISSING, NO_LOCATION
from . import Series


def score_series(call: Series, batch: Batch) -> Scored:
    calendar = batch.axes.types[-1].startswith(("DATE", "TIMESTAMP"))
    order, is_placed = _in_time_order(batch.rows.columns[-1], batch.rows.offsets)
    *columns, times = (column[order] for column in batch.rows.columns)
    placed = slice(None) if is_placed.all() else np.flatnonzero(is_placed)
    offsets = batch.rows.offsets if isinstance(placed, slice) else np.searchsorted(placed, batch.rows.offsets)
    forecasts, scores, blame = [], np.full(len(order), np.nan), np.zeros(len(order), np.int64)
    for index, values in enumerate(columns):
        expected, sigmas = np.full((2, len(order)), np.nan)
        lengths = call.period, call.history
        expected[placed], sigmas[placed] = forecast(
            times[placed], values[placed], offsets, *lengths, calendar, batch.threads
        )
        own = _scores(values, expected, sigmas, call)
        blame[(own > scores) | np.isnan(scores)], scores = index, np.fmax(scores, own)
        forecasts.append((values, expected, sigmas))

    flagged = scores > call.threshold
    kept = np.flatnonzero(~np.isnan(scores) if call.all_rows else flagged)
    judged = blank_findings(order[kept], scores[kept], 0)
    judged.flagged[:], judged.blame[:] = flagged[kept], blame[kept]
    for index, (values, expected, sigmas) in enumerate(forecasts):
        own = blame[kept] == index
        judged.values[own], judged.expected[own] = values[kept[own]], expected[kept[own]]
        judged.lows[own], judged.highs[own] = _normal_range(expected[kept[own]], sigmas[kept[own]], call)

    rest = np.flatnonzero(np.isnan(scores))
    earlier = rest - batch.rows.offsets[run_of(batch.rows.offsets, rest)]
    missing = np.isnan([values[rest] for values in columns]).all(axis=0)
    why = np.where(missing, ALL_MISSING, np.where(is_placed[rest], earlier + 1, NO_LOCATION))
    return Scored(judged, skipped_rows(order[rest], why))


def _in_time_order(times: Floats, offsets: Ints) -> tuple[Ints, Mask]:
    """The rows by series and time, and which of them have a time that is theirs alone."""
    keys = pairs(runs(offsets), np.where(np.isfinite(times), times, np.inf))
    order = np.argsort(keys, kind="stable")  # which is quick where rows arrive in order
    keys = keys[order]
    repeats = keys[1:] == keys[:-1]
    return order, np.isfinite(keys.imag) & ~np.append(repeats, False) & ~np.append(False, repeats)


def _scores(values: Floats, expected: Floats, sigmas: Floats, call: Series) -> Floats:
    with np.errstate(all="ignore"):
        change = values - expected
        change = {"both": np.abs, "high": np.positive, "low": np.negative}[call.direction](change)
        scores = change / sigmas
    scores[(change <= 0) | (change < (call.min_change or 0))] = 0
    least, most = call.limits
    scores[np.isinf(values) | (values < least) | (values > most)] = np.inf
    return scores


def _normal_range(expected: Floats, sigmas: Floats, call: Series) -> tuple[Floats, Floats]:
    reach, (least, most) = np.maximum(call.threshold * sigmas, call.min_change or 0), call.limits
    low = np.fmax(expected - (np.inf if call.direction == "high" else reach), least)
    return low, np.fmin(expected + (np.inf if call.direction == "low" else reach), most)
