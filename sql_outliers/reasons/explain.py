"""Writes the reasons: for a kernel's findings, and for values outside a range."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.batch import ALL_MISSING, PLACELESS, Findings
from ..core.method import Options
from ..kernels.arrays import Floats, Ints, Mask
from . import display, wording
from .typos import typing_errors


def explain_findings(findings: Findings, options: Options, types: list[str]) -> np.ndarray:
    """An array of text, for findings that are all either flagged or not judged."""
    reasons = np.full(len(findings.rows), None, object)
    unjudged = np.isnan(findings.scores)
    if unjudged.any():
        reasons[unjudged] = _obstacles(findings.baseline_rows[unjudged], options)
    if not findings.explained.any():
        return reasons
    flagged = findings.where(findings.explained)
    values, expected, blame, evidence = flagged.values, flagged.expected, flagged.blame, options["evidence"]
    with np.errstate(invalid="ignore"):
        gaps = np.abs(values - expected)
    fields = {
        **_cell_fields(options["columns"], types, blame, values, gaps),
        "expected": display.cells(expected, gaps, blame, types),
        "score": display.numbers(flagged.scores, flagged.scores),
        "detail": display.numbers(flagged.details, flagged.details) if "{detail}" in evidence else (),
        "others": (flagged.baseline_rows - (not options.get("reference"))).tolist(),
    }
    cases = {evidence: ~(gaps > 0), wording.INFINITE: np.isinf(values)}
    texts = _choose_sentences(f"{wording.UNEXPECTED}; {evidence}", cases, fields)
    if not np.isnan(flagged.lows).all():
        texts += _hints(types, blame, values, expected, flagged.lows, flagged.highs)
    reasons[findings.explained] = texts
    return reasons


def explain_ranges(options: Options, types: list[str], blame: Ints, noted: Mask, *numbers: Floats) -> np.ndarray:
    value, expected, low, high = numbers
    with np.errstate(all="ignore"):
        # Enough digits to show that the value is outside.
        scales = np.fmin(high - low, 100 * np.fmax(low - value, value - high))
    fields = {
        **_cell_fields(options["columns"], types, blame, value, scales),
        "side": np.array(["below", "above"], object)[(value > high).view(np.int8)].tolist(),
        "low": display.cells(low, scales, blame, types),
        "high": display.cells(high, scales, blame, types),
    }
    cases = {wording.OVER: np.isinf(low), wording.UNDER: np.isinf(high), wording.INFINITE: np.isinf(value)}
    texts = _choose_sentences(wording.OUTSIDE, cases, fields)
    texts += _hints(types, blame, value, expected, low, high)
    texts[noted & np.isfinite(value)] += f"; {options['note']}"
    return texts


def _cell_fields(names: Sequence[str], types: list[str], blame: Ints, values: Floats, scales: Floats) -> dict[str, Any]:
    """A stored value is shown to ten digits, or as many more as its scale needs."""
    shown = display.cells(values, np.fmin(np.abs(values) / 1e6, scales), blame, types)
    return {"name": np.array(names, object)[blame].tolist(), "value": shown}


def _choose_sentences(usual: str, cases: dict[str, Mask], fields: dict[str, Any]) -> np.ndarray:
    """The last of the cases that applies to each row, or else the usual sentence."""
    count = len(fields["name"])
    texts = np.array(display.sentences(usual, count, **fields), object)
    for sentence, applies in cases.items():
        if applies.any():
            texts[applies] = np.array(display.sentences(sentence, count, **fields), object)[applies]
    return texts


def _hints(types: list[str], blame: Ints, values: Floats, expected: Floats, low: Floats, high: Floats) -> np.ndarray:
    hints = typing_errors(values, expected, low, high)
    hints[np.array([display.is_time(column_type) for column_type in types])[blame] | np.isnan(low)] = ""
    return hints


def _obstacles(baseline_rows: Ints, options: Options) -> np.ndarray:
    fixed = {ALL_MISSING: options["all_missing"], PLACELESS: options.get("placeless"), 0: options["no_reference"]}
    sizes, which = np.unique(baseline_rows, return_inverse=True)
    texts = [
        fixed.get(size) or options["too_few"].format(rows=f"{size} row" + "s" * (size > 1)) for size in sizes.tolist()
    ]
    return np.array(texts, object)[which]
