"""Turns findings into sentences."""

import numpy as np

from ....reasons import display, wording
from ....reasons.typos import hints
from ..check import Evidence
from ..findings import Findings
from ..rows import Rows
from ..slips import SWAP
from ..words import cell_texts, texts


def expected_texts(findings: Findings, rows: Rows) -> list[str | None]:
    """An expected value is shown no more finely than it is known."""
    column, expected = rows.columns[findings.column], findings.expected
    if findings.estimator.evidence == Evidence.REPAIR:
        return suggested_texts(findings, rows, expected)
    gaps, (low, high) = np.abs(column.values[findings.rows] - expected), findings.ordinary
    scales = np.fmin(gaps * 10, np.fmax((high - low) * 30, np.abs(expected) * 1e-9))
    return texts(column, display.coarsely(expected, scales))


def suggested_texts(findings: Findings, rows: Rows, values: np.ndarray) -> list[str | None]:
    return texts(rows.columns[findings.column], values, 0.0 if values.dtype == object else np.abs(values) / 1e5)


def clauses(findings: Findings, rows: Rows) -> list[str]:
    """One for each cell: its column and value, what is wrong, what was expected, and a likely slip."""
    name, cause, estimator = findings.column, findings.cause, findings.estimator
    column = rows.columns[name]
    values = cell_texts(column, findings.rows)
    if cause.kind == "infinite":
        return [wording.INFINITE.format(name=name, value=value) for value in values]
    quote = "'" if column.kind == "text" or cause.kind == "unreadable" else ""
    subjects = [name if cause.kind == "blank" else f"{name} {quote}{value}{quote}" for value in values]
    nothing = [""] * len(values)
    faults = _each(cause.complaint(findings, rows), len(values))
    lead, expected = (
        "expected " if estimator.evidence == Evidence.REPAIR else "expected about ",
        expected_texts(findings, rows),
    )
    grounds = _each(estimator.grounds(findings, rows), len(values))
    estimates = [
        "" if own is None else f", {lead}{quote}{own}{quote}{ground}"
        for own, ground in zip(expected, grounds, strict=True)
    ]
    # With no expected value to show, a reason must still say what is wrong.
    faults = [
        fault or ("" if estimate else f" {cause.problem(name)}")
        for fault, estimate in zip(faults, estimates, strict=True)
    ]
    slips = _hints(findings, rows) if estimator.evidence == Evidence.DISTANCE else nothing
    return list(map("".join, zip(subjects, faults, estimates, slips, strict=True)))


def _hints(findings: Findings, rows: Rows) -> list[str]:
    clauses = hints(findings.slips, findings.suggestions)
    for cell in np.flatnonzero(findings.slips == SWAP):
        clauses[cell] = f"; {findings.swapped_with[cell]} {clauses[cell].removeprefix('; ')}"
    return list(clauses.tolist())


def _each(text: str | list[str], count: int) -> list[str]:
    return [text] * count if isinstance(text, str) else text
