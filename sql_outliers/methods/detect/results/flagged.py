"""The result of `detect`: each flagged row with its worst cell, its reason and all its findings."""

from typing import NamedTuple

import numpy as np

from ....core.judge_table import TableFindings
from ....kernels.arrays import Floats, Ints, Mask
from ..account import Account
from ..findings import Findings
from ..rows import Rows
from ..run import Run
from ..words import cell_texts
from .causes import gather
from .problems import problem_lines
from .profile import uses_of
from .reasons import clauses, expected_texts, suggested_texts

_MOST_CLAUSES = 3  # in a reason. `outlier_findings` has all the cells.


class _Cells(NamedTuple):
    """Each array has an entry for each cell. The last two are None for one that is under the threshold."""

    rows: Ints
    scores: Floats
    columns: np.ndarray
    expected: Floats
    low: Floats
    high: Floats
    clauses: np.ndarray
    records: np.ndarray  # as `outlier_findings` lists them

    def take(self, at: Ints | Mask) -> "_Cells":
        return _Cells._make(field[at] for field in self)


def errors_of(run: Run) -> TableFindings:
    cells = _all_cells(run)
    described, firsts = np.unique(cells.rows, return_index=True)
    worst = cells.take(firsts)
    reasons, records = _by_row(cells, described, run.threshold)
    problems = np.full(len(described), None, object)
    causes = gather(run.verdicts.findings, run.source, run.threshold)
    for problem in causes:
        if name := problem.name(run.source):
            at = np.searchsorted(described, problem.rows)
            at = at[worst.columns[at] == problem.column]
            problems[at] = name
            reasons[at] += f"; {len(problem.rows):,} rows have this problem"
    columns = worst.columns, worst.expected, worst.low, worst.high, reasons, problems, records
    account = Account(uses_of(run.model), problem_lines(run, causes, None))
    return TableFindings(run.verdicts.scores, described, columns, run.skip_reasons, account)


def _all_cells(run: Run) -> _Cells:
    """By row, and within a row the worst first."""
    nothing = _Cells(*(np.empty(0, kind) for kind in (int, float, object, float, float, float, object, object)))
    parts = [_cells_of(findings, run.source, run.threshold) for findings in run.verdicts.findings]
    cells = _Cells(*map(np.concatenate, zip(nothing, *parts, strict=True)))
    return cells.take(np.lexsort((-cells.scores, cells.rows)))


def _cells_of(findings: Findings, rows: Rows, threshold: float) -> _Cells:
    size, is_flagged = len(findings.rows), findings.scores > threshold
    flagged, (sentences, records) = findings.where(is_flagged), np.full((2, size), None, object)
    if count := len(flagged.rows):
        sentences[is_flagged] = clauses(flagged, rows)
        fields = (
            [flagged.column] * count,
            flagged.kinds.tolist(),
            cell_texts(rows.columns[flagged.column], flagged.rows),
            expected_texts(flagged, rows),
            suggested_texts(flagged, rows, flagged.suggestions),
            flagged.scores.tolist(),
        )
        records[is_flagged] = np.fromiter(zip(*fields, strict=True), object, count)
    expected = np.full(size, np.nan) if findings.expected.dtype == object else findings.expected
    names = np.full(size, findings.column, object)
    return _Cells(findings.rows, findings.scores, names, expected, findings.low, findings.high, sentences, records)


def _by_row(cells: _Cells, rows: Ints, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """The reason and the list of findings for each of these rows, or None if it is not flagged."""
    flagged = cells.take(cells.scores > threshold)
    starts, stops = np.searchsorted(flagged.rows, rows), np.searchsorted(flagged.rows, rows, "right")
    reasons, is_flagged = np.full(len(rows), None, object), stops > starts
    reasons[is_flagged] = flagged.clauses[starts[is_flagged]]
    for place in range(1, _MOST_CLAUSES):
        has_more = stops > starts + place
        reasons[has_more] += "; also " + flagged.clauses[starts[has_more] + place]
    records = flagged.records.tolist()
    lists = (records[start:stop] or None for start, stop in zip(starts.tolist(), stops.tolist(), strict=True))
    return reasons, np.fromiter(lists, object, len(rows))
