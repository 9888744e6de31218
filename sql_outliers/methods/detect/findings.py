"""Turns what `detect` found into rows with reasons."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ...core.judge_table import TableFindings
from ...core.table import Table, value_of
from ...kernels.arrays import Floats, Ints
from ...reasons import display, wording
from ...reasons.typos import typing_errors
from . import Detect
from .blame import blame
from .cells import CONTEXT, RELATION, TIME, Cells
from .plan import Plan
from .profile import describe, listed, plan_for
from .run import Detection, detect

_FEWEST_REPEATS = 3
_WORTH_BLAMING = 3.0  # With all_rows, a normal row above this still names its strangest cell.


class _Note(NamedTuple):
    """One bad cell."""

    name: str
    clause: str
    problems: tuple[str, ...]  # names for its fault that other rows may share, the narrowest first
    numbers: tuple[float, ...] = (np.nan,) * 3  # expected, low and high


def find_errors(table: Table, call: Detect, threads: int) -> TableFindings:
    plan, threshold, all_rows = plan_for(table, call), call.threshold, call.all_rows
    found = detect(table, plan, threads)
    scores = np.fmax(found.number_scores, found.text_scores)
    flagged = scores > threshold
    notes = _notes(table, found, min(threshold, _WORTH_BLAMING) if all_rows else threshold, threshold)
    repeats = Counter(problem for row, own in notes.items() if flagged[row] for problem in own[0].problems)

    rows = np.array(sorted(notes), np.int64)
    names, reasons, labels = np.full((3, len(rows)), None, object)
    numbers = np.full((3, len(rows)), np.nan)
    for entry in range(len(rows)):
        first, *others = notes[rows[entry]]
        names[entry], numbers[:, entry] = first.name, first.numbers
        if flagged[rows[entry]]:
            reasons[entry] = "; also ".join(note.clause for note in (first, *others))
            if shared := next((problem for problem in first.problems if repeats[problem] >= _FEWEST_REPEATS), None):
                labels[entry] = shared
                reasons[entry] += f"; {repeats[shared]:,} rows have this problem"
    columns = names, *numbers, reasons, labels
    account = describe(plan, found.cells)  # which saves a picture or a command a second read
    return TableFindings(scores, rows, columns, lambda own: _obstacles(table, plan, own + table.source.start), account)


def _notes(table: Table, found: Detection, least_score: float, threshold: float) -> dict[int, list[_Note]]:
    """By source row, worst cell first."""
    notes: dict[int, list[_Note]] = {}
    rows: Ints = np.flatnonzero(found.number_scores > least_score)
    if found.cells and len(rows):
        for entry, note in _number_notes(table, found.cells, rows + table.source.start, threshold):
            notes.setdefault(int(rows[entry]), []).append(note)
    text_notes = []
    for column, rows, meant, counts in found.misspellings:
        for row, label in zip(rows.tolist(), column.values[table.source][rows].astype(int).tolist(), strict=True):
            typed, right = f"{column.name} '{column.labels[label]}'", meant[label]
            clause = f"{typed}, expected '{column.labels[right]}' as in {counts[right]:,} rows (misspelt?)"
            text_notes.append((row, _Note(column.name, clause, (typed,))))
    for column, row in found.strays:
        typed = f"{column.name} '{column.strays[row + table.source.start]}'"
        text_notes.append((row, _Note(column.name, f"{typed} is not a number", (typed,))))
    for row in {row for row, _ in text_notes if not found.number_scores[row] > threshold}:
        notes[row] = []
    for row, note in text_notes:
        notes[row].insert(len(notes[row]) if found.number_scores[row] > found.text_scores[row] else 0, note)
    return notes


def _number_notes(table: Table, cells: Cells, rows: Ints, threshold: float) -> list[tuple[int, _Note]]:
    bad, columns = blame(cells, rows, threshold), cells.plan.measures
    names, types = [column.name for column in columns], [column.type for column in columns]
    with np.errstate(all="ignore"):
        gaps: Floats = np.abs(bad.values - bad.expected)
        # An expected value is shown no more finely than it is known.
        scales = np.fmin(gaps * 10, np.fmax(np.diff(bad.ordinary)[:, 0] * 30, np.abs(bad.expected) * 1e-9))
    values = display.cells(bad.values, np.fmin(np.abs(bad.values) / 1e6, gaps), bad.measures, types)
    expected = display.cells(display.coarsely(bad.expected, scales), 0.0, bad.measures, types)
    hints = typing_errors(bad.values, bad.expected, *bad.ordinary.T)
    # In a long-tailed range around 0, dropping a digit from any large value would fit.
    vague = (bad.ordinary[:, 0] <= 0) & (bad.ordinary[:, 1] > 10 * np.abs(bad.expected))
    hints[[index for index in np.flatnonzero(vague) if "digit" in hints[index] or "point" in hints[index]]] = ""
    notes = []
    for cell, (entry, measure, other) in enumerate(
        zip(bad.rows.tolist(), bad.measures.tolist(), bad.swapped_with.tolist(), strict=True)
    ):
        name, hint = names[measure], "" if display.is_time(types[measure]) else hints[cell]
        problems = [f"{name} {values[cell]}", *([f"{name}: {hint[hint.rindex('(') + 1 : -2]}"] if hint else [])]
        if other >= 0:
            [held] = display.numbers(columns[other].values[rows[entry], None])
            hint, problems = (
                f"; {names[other]} {held} would fit (swapped columns?)",
                [f"{listed(sorted([name, names[other]]))}: swapped"],
            )
        sentence = wording.UNEXPECTED if np.isfinite(bad.values[cell]) else wording.INFINITE
        clause = sentence.format(name=name, value=values[cell], expected=expected[cell])
        if np.isfinite(bad.values[cell]):
            clause += _grounds(table, cells, bad.views[cell], measure, bad.givens[cell], rows[entry]) + hint
        notes.append((entry, _Note(name, clause, tuple(problems), (bad.expected[cell], *bad.ranges[cell]))))
    return notes


def _grounds(table: Table, cells: Cells, view: str, measure: int, givens: list[int], row: int) -> str:
    plan, context = cells.plan, cells.contexts.get(measure)
    if view == RELATION:
        names = [plan.measures[given].name for given in givens] + cells.categories_behind(measure)
        return f" given {listed(names)}" * bool(names)
    if view == TIME and plan.timeline:
        entity = plan.timeline.entity_names
        return " from the rows before and after it" + f" for {_labels(table, entity, row)}" * bool(entity)
    return f" for {_labels(table, context.names, row)}" if view == CONTEXT and context else ""


def _labels(table: Table, names: tuple[str, ...], row: int) -> str:
    columns = map(table.column, names)
    return listed([f"{column.name} {value_of(column, column.values[row]) or 'missing'}" for column in columns])


def _obstacles(table: Table, plan: Plan, rows: Ints) -> list[str]:
    checked = plan.measures or plan.spelt
    if not checked:
        skipped = "".join(f"\n  {name} ({role.name}): {role.why}" for name, role in plan.roles.items())
        return [f"there is no column to check. Name one in columns, if its role is wrong:{skipped}"] * len(rows)
    missing = np.isnan([column.values[rows] for column in checked]).all(axis=0)
    sentences = wording.skip_reasons(len(checked), bool(plan.group_by), table.has_reference, "", "")
    too_few = sentences.no_reference + ", or too few" if table.has_reference else "its group has too few rows"
    return [sentences.all_missing if lacks else too_few for lacks in np.ravel(missing)]
