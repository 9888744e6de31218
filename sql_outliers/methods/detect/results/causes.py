"""Gathers findings into problems: the cells that share a cause."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ....core.table import levels_of
from ....kernels.arrays import Floats, Ints
from ....reasons.typos import SENTINEL
from ..check import Check, Evidence, listed
from ..findings import Findings
from ..rows import Rows
from ..words import cell_texts

FEWEST_SHARING = 3  # rows, for a slip or a value to be a cause and not a coincidence
_MOST_VALUES = 5  # With more, a value that few rows hold is not listed by itself.


class Problem(NamedTuple):
    column: str
    cause: Check
    rows: Ints
    scores: Floats
    value: str | None = None  # which all its cells hold, if that is the cause
    slip: str = ""  # which explains them all
    other: str = ""  # the column that they were swapped with

    @property
    def kind(self) -> str:
        return "placeholder" if self.slip == SENTINEL else self.cause.kind

    def name(self, rows: Rows) -> str | None:
        """A short one, if enough rows share the problem. Cells that are only far off need not share anything."""
        if len(self.rows) < FEWEST_SHARING:
            return None
        if self.value is not None:
            return f"{self.column} {quoted(rows, self.column, self.rows[0], self.value)}"
        if self.other:
            return f"{listed(sorted([self.column, self.other]))}: swapped"
        if self.slip or self.cause.evidence > Evidence.DISTANCE:
            return f"{self.column}: {self.slip or self.kind.replace('_', ' ')}"
        return None


def quoted(rows: Rows, name: str, row: int, text: str) -> str:
    column = rows.columns[name]
    return f"'{text}'" if column.kind == "text" or row in column.strays else text


def gather(found: list[Findings], rows: Rows, threshold: float) -> list[Problem]:
    """The worst first."""
    by_cause: dict[tuple[str, int], list[Findings]] = {}
    for findings in found:
        by_cause.setdefault((findings.column, id(findings.cause)), []).append(
            findings.where(findings.scores > threshold)
        )
    problems = [problem for alike in by_cause.values() for problem in _split(alike, rows) if len(problem.rows)]
    return sorted(problems, key=lambda problem: (-problem.scores.max(), -len(problem.rows)))


def _split(alike: list[Findings], rows: Rows) -> Iterator[Problem]:
    """One check's findings in one column."""
    name, cause = alike[0].column, alike[0].cause
    at, scores, slips, others = (
        np.concatenate([getattr(findings, field) for findings in alike])
        for field in ("rows", "scores", "slips", "swapped_with")
    )
    column, is_left = rows.columns[name], np.ones(len(at), bool)
    if (own := slips == SENTINEL).any():
        yield Problem(name, cause, at[own], scores[own], slip=SENTINEL)
        is_left &= ~own
    if cause.is_by_value:
        values = levels_of((column.text or column).values[at] if column.strays else column.values[at])
        fewest = FEWEST_SHARING if values.max(initial=0) >= _MOST_VALUES else 1
        for value in np.flatnonzero(np.bincount(values[is_left]) >= fewest):
            own = is_left & (values == value)
            yield Problem(name, cause, at[own], scores[own], cell_texts(column, at[own][:1])[0])
            is_left &= ~own
    elif cause.evidence == Evidence.DISTANCE:
        for slip, other in sorted(set(zip(slips[is_left], others[is_left], strict=True)) - {("", "")}):
            own = is_left & (slips == slip) & (others == other)
            share = own.sum() / len(at)
            if share >= 0.8 or (own.sum() >= FEWEST_SHARING and (other or share >= 0.3)):
                # Where a slip explains nearly all, the others only landed where it is less plain.
                own = is_left if share >= 0.8 else own
                yield Problem(name, cause, at[own], scores[own], slip=slip, other=other)
                is_left = is_left & ~own
    yield Problem(name, cause, at[is_left], scores[is_left])
