"""Scores a whole table."""

from typing import NamedTuple

import numpy as np

from ...core.table import Column, Table
from ...kernels.arrays import Floats, Ints
from ...runtime.threads import for_each
from .cells import CERTAIN, Cells
from .plan import Plan
from .spelling import misspellings

_CELLS_AT_ONCE = 100_000


class Misspelling(NamedTuple):
    column: Column
    rows: Ints
    meant: dict[int, int]  # by label
    counts: Ints  # of each label in the baseline


class Detection(NamedTuple):
    """Scores are for the source's rows, with NaN where there was nothing to judge."""

    cells: Cells | None
    number_scores: Floats
    text_scores: Floats
    misspellings: list[Misspelling]
    strays: list[tuple[Column, int]]  # text in a row of a measure


def detect(table: Table, plan: Plan, threads: int) -> Detection:
    first, size = table.source.start, table.source.stop - table.source.start
    number_scores, text_scores = np.full((2, size), np.nan)
    cells = Cells(table, plan) if plan.measures else None
    if cells:
        step = max(_CELLS_AT_ONCE // len(plan.measures), 2000)

        def score(start: int) -> None:
            rows, best = slice(first + start, first + min(start + step, size)), number_scores[start : start + step]
            for sigmas in cells.sigmas(cells.values(rows), rows).values():
                np.fmax(best, np.fmax.reduce(sigmas, axis=1), out=best)

        for_each(threads, range(0, size, step), score)
    found = []
    for column in plan.spelt:
        codes = column.label_codes()
        counts = np.bincount(codes[table.baseline], minlength=len(column.labels) + 1)[:-1]
        meant, by_label = misspellings(column.labels, counts), np.append(np.zeros(len(counts)), np.nan)
        for label, common in meant.items():
            by_label[label] = CERTAIN + np.log10(counts[common] / max(counts[label], 1))
        scores = by_label[codes[table.source]]
        # A label that is spelt right does not vouch for numbers that could not be judged.
        np.fmax(text_scores, np.where(scores > 0, scores, np.nan) if cells else scores, out=text_scores)
        found.append(Misspelling(column, np.flatnonzero(scores > 0), meant, counts))
    strays = [(column, row - first) for column in plan.measures for row in column.strays if row >= first]
    text_scores[[row for _, row in strays]] = CERTAIN
    return Detection(cells, number_scores, text_scores, found, strays)
