"""Runs checks over some rows, one after another, and settles what is wrong with each cell."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Floats, Ints
from .check import ORDINARY, Check, ColumnCheck, Evidence
from .findings import Domain, Findings
from .rows import Rows
from .stats.tails import USUAL_THRESHOLD

_NOTEWORTHY = 3.0  # sigmas. Below this a cell counts towards its row's score, but is not kept.


class _Objection(NamedTuple):
    check: Check
    rows: Ints
    scores: Floats


class Review:
    """With `all_rows` it keeps every row's score, and a normal row's strangest cell if that is noteworthy."""

    def __init__(self, rows: Rows, threshold: float, all_rows: bool) -> None:
        self.rows, self.threshold = rows, threshold
        self._least_score = min(threshold, _NOTEWORTHY) if all_rows else threshold
        self._minor_scores, self._keeps_minor_scores = np.zeros(rows.size), all_rows
        self._lock = Lock()
        self._checks: dict[str, list[Check]] = {name: [] for name in rows.columns}
        self._objections: dict[str, list[_Objection]] = {name: [] for name in rows.columns}

    def run(self, checks: Sequence[Check]) -> None:
        """Checks of one kind. Later checks do not trust the cells that these flag."""
        # Those that share out the blame among several columns must see what the others have done.
        are_separate = all(isinstance(check, ColumnCheck) for check in checks)
        for batch in [checks] if are_separate else [[check] for check in checks]:
            for check, objections in zip(batch, self.rows.in_parallel(self._objections_of, batch), strict=True):
                for column in check.columns:
                    self._checks[column].append(check)
                for column, objection in objections:
                    self._objections[column].append(objection)
                    self.rows.flag(column, objection.rows[objection.scores > USUAL_THRESHOLD], check.removes)

    def _objections_of(self, check: Check) -> list[tuple[str, _Objection]]:
        kept_from, objections = min(self._least_score, USUAL_THRESHOLD), []
        for column, scores in check.score(self.rows):
            if len(at := np.flatnonzero(scores > kept_from)):
                objections.append((column, _Objection(check, at, scores[at])))
            if self._keeps_minor_scores:
                with self._lock:
                    np.fmax(self._minor_scores, np.minimum(scores, kept_from), out=self._minor_scores)
        return objections

    def conclude(self, domains: Mapping[str, Domain]) -> tuple[Floats, list[Findings]]:
        """Each row's score, which is its worst cell's, and the findings."""
        row_scores, found = self._minor_scores.copy(), []
        for column in self.rows.columns:
            objections = [self._unexcused(column, objection) for objection in self._objections[column]]
            for objection in objections:
                row_scores[objection.rows] = np.maximum(row_scores[objection.rows], objection.scores)
            for cause, estimator, at, scores in _settled(objections, self._least_score, self.threshold):
                findings = self._estimated(column, cause, estimator, at, scores)
                found.append(_plausible(findings, self.rows.columns[column].values[at], domains.get(column)))
        return row_scores, found

    def _unexcused(self, column: str, objection: _Objection) -> _Objection:
        check, at, scores = objection
        for other in self._checks[column]:
            if len(at) and other is not check:
                stands = ~other.excuses(self.rows, check, column, at, scores)
                at, scores = at[stands], scores[stands]
        return _Objection(check, at, scores)

    def _estimated(self, column: str, cause: Check, estimator: Check, at: Ints, scores: Floats) -> Findings:
        expected, low, high = estimator.estimate(self.rows, column, at, self.threshold)
        suggestions, ordinary = expected, (low, high)
        if estimator.evidence != Evidence.REPAIR:
            suggestions, ordinary = np.full(len(at), np.nan), estimator.estimate(self.rows, column, at, ORDINARY)[1:]
        nothing = np.full(len(at), "", object)
        return Findings(
            column, cause, estimator, at, scores, expected, low, high, ordinary, suggestions, nothing, nothing
        )


def _settled(
    objections: list[_Objection], least_score: float, threshold: float
) -> Iterator[tuple[Check, Check, Ints, Floats]]:
    """Each cell of a column once, with its highest score, in sets that share a cause and an estimator.

    Of the checks that flag a cell, the cause is the first with the best evidence. The estimator is the cause
    if that knows the right value, and otherwise the check that is surest.
    """
    if not objections:
        return
    cells = np.unique(np.concatenate([at[scores > least_score] for _, at, scores in objections]))
    table = np.zeros((len(objections), len(cells)))
    for line, (_, at, scores) in zip(table, objections, strict=True):
        line[np.searchsorted(cells, at[scores > least_score])] = scores[scores > least_score]
    evidence, best = np.array([check.evidence for check, _, _ in objections]), table.max(axis=0)
    flags = (table > min(threshold, USUAL_THRESHOLD)) | (table == best)
    causes = np.where(flags, evidence[:, None], -1).argmax(axis=0)
    estimators = np.where(evidence[causes] == Evidence.REPAIR, causes, table.argmax(axis=0))
    pairs = causes * len(objections) + estimators
    for pair in np.unique(pairs).tolist():
        cause, estimator = (objections[index].check for index in divmod(pair, len(objections)))
        yield cause, estimator, cells[pairs == pair], best[pairs == pair]


def _plausible(findings: Findings, values: Floats, domain: Domain | None) -> Findings:
    """With only an expected value that the column could hold, and only a range that the flagged value is outside."""
    if domain is None or findings.expected.dtype == object:
        return findings
    expected = np.round(findings.expected) if domain.is_whole else findings.expected
    inside = np.clip(expected, domain.low, domain.high)
    if findings.estimator.evidence == Evidence.REPAIR:
        inside = np.where(inside == expected, inside, np.nan)
    expected = np.where(inside == values, np.nan, inside)
    low = np.where(findings.low < 0, 0.0, findings.low) if domain.low >= 0 else findings.low
    # A cell that was flagged later can move the range so far that it holds the value.
    is_void = (low <= values) & (values <= findings.high) & (findings.scores > USUAL_THRESHOLD)
    return replace(
        findings,
        expected=expected,
        low=np.where(is_void, np.nan, low),
        high=np.where(is_void, np.nan, findings.high),
        suggestions=np.where(np.isnan(findings.suggestions), np.nan, expected),
    )
