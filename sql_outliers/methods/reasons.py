"""Writes the reason for each of a kernel's findings."""

import numpy as np

from ..kernels.arrays import Ints
from ..kernels.batch import ALL_MISSING, PLACELESS, Findings
from . import display, wording
from .method import Options


def write_reasons(findings: Findings, options: Options, types: list[str]) -> np.ndarray:
    """An array of text, with None for a row that needs no reason."""
    reasons = np.full(len(findings.rows), None, object)
    unjudged = np.isnan(findings.scores)
    if unjudged.any():
        reasons[unjudged] = _obstacles(findings.baseline_rows[unjudged], options)
    if not findings.explained.any():
        return reasons
    flagged = Findings._make(field[findings.explained] for field in findings)
    count, values, expected, blame = len(flagged.rows), flagged.values, flagged.expected, flagged.blame
    with np.errstate(invalid="ignore"):
        gaps = np.abs(values - expected)
    evidence = options["evidence"]
    fields = {
        "name": np.array(options["columns"], object)[blame].tolist(),
        "value": display.cells(values, np.fmin(np.abs(values) / 1e6, gaps), blame, types),
        "expected": display.cells(expected, gaps, blame, types),
        "score": display.numbers(flagged.scores, flagged.scores),
        "detail": display.numbers(flagged.details, flagged.details) if "{detail}" in evidence else (),
        "others": (flagged.baseline_rows - (not options["reference"])).tolist(),
    }
    texts = np.array(display.sentences(f"{wording.UNEXPECTED}; {evidence}", count, **fields), object)
    for sentence, applies in ((evidence, ~(gaps > 0)), (wording.INFINITE, np.isinf(values))):
        if applies.any():
            texts[applies] = np.array(display.sentences(sentence, count, **fields), object)[applies]
    reasons[findings.explained] = texts
    return reasons


def _obstacles(baseline_rows: Ints, options: Options) -> np.ndarray:
    fixed = {ALL_MISSING: options["all_missing"], PLACELESS: options.get("placeless"), 0: options["no_reference"]}
    sizes, which = np.unique(baseline_rows, return_inverse=True)
    texts = [
        fixed.get(size) or options["too_few"].format(rows=f"{size} row" + "s" * (size > 1)) for size in sizes.tolist()
    ]
    return np.array(texts, object)[which]
