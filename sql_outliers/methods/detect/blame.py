"""Which cells of a strange row are wrong, and what they should hold."""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Floats, Ints
from .cells import CERTAIN, RELATION, Cells
from .measure import DECIMAL_SHIFTS

_MOST_BAD_CELLS = 3
_SUSPECTS = 5
_ORDINARY = 3.5  # sigmas
_SIDES = np.array([[-1], [1], [-1], [1]])
_SLIPS = np.append(-1, DECIMAL_SHIFTS)


class Blame(NamedTuple):
    """Each array has an entry for each bad cell, with a row's worst first among its own."""

    rows: Ints  # among those asked about
    measures: Ints
    values: Floats
    expected: Floats
    ranges: Floats  # cells x (low, high): what would not be flagged
    ordinary: Floats  # the same for what would be quite usual
    views: list[str]
    givens: list[list[int]]  # for a relation, the measures that it leans on most
    swapped_with: Ints  # another measure, or -1


def blame(cells: Cells, rows: Ints, threshold: float) -> Blame:
    values = cells.values(rows)
    masked, open_rows, found = values.copy(), np.arange(len(rows)), []
    swaps = np.full(len(rows), -1)
    for turn in range(_MOST_BAD_CELLS):
        worst = _most_to_blame(cells, masked[open_rows], rows[open_rows])
        masked[open_rows, worst] = np.nan
        found.append((open_rows, worst))
        left = _row_scores(cells, masked[open_rows], rows[open_rows])
        if turn == 0:
            swaps = _swaps(cells, values, rows, worst, left)
            masked[swaps >= 0, swaps[swaps >= 0]] = np.nan
        open_rows = open_rows[(left > threshold) & (swaps[open_rows] < 0)]
        if not len(open_rows):
            break
    which, measures = map(np.concatenate, zip(*found, strict=True))
    swapped_with = np.concatenate([swaps, np.full(len(which) - len(rows), -1)])
    return Blame(
        which,
        measures,
        values[which, measures],
        *_expect(cells, masked[which], rows[which], measures, values[which, measures], threshold),
        swapped_with,
    )


def _row_scores(cells: Cells, values: Floats, rows: Ints) -> Floats:
    scores: Floats = np.fmax.reduce(list(cells.sigmas(values, rows).values()), axis=(0, 2), initial=0)
    return scores


def _strain(cells: Cells, values: Floats, rows: Ints) -> Floats:
    """How strange a row is as a whole. A relation's sigmas echo each other, so only their worst counts."""
    strain = np.zeros(len(rows))
    for name, sigmas in cells.sigmas(values, rows).items():
        squares = np.minimum(np.nan_to_num(sigmas), 1e100) ** 2
        strain += squares.max(axis=1) if name == RELATION else squares.sum(axis=1)
    return strain


def _most_to_blame(cells: Cells, values: Floats, rows: Ints) -> Ints:
    """The cell without which the row is least strange, favouring one that a slip of the hand explains."""
    sigmas, each = cells.sigmas(values, rows), np.arange(len(rows))
    worst = np.fmax.reduce(list(sigmas.values()), initial=-1)
    # A cell that is far off by itself is wrong, whatever a relation says of the others.
    alone = np.fmax.reduce([own for name, own in sigmas.items() if name != RELATION], initial=-1)
    worst = np.where(alone.max(axis=1, keepdims=True) > CERTAIN, np.where(alone > CERTAIN, worst, -1), worst)
    suspects = np.argsort(-worst, axis=1, kind="stable")[:, :_SUSPECTS].T
    strains = np.empty(suspects.shape)
    for place, suspect in enumerate(suspects):
        trial = values.copy()
        trial[each, suspect] = np.nan
        without = _strain(cells, trial, rows)
        expected, _, ordinary, _, _ = _expect(
            cells, trial, rows, suspect, values[each, suspect], _ORDINARY, with_givens=False
        )
        with np.errstate(all="ignore"):
            edits = values[each, suspect, None] * _SLIPS
            # The tighter the range that an edit lands in, the less likely it is by chance.
            fits = ((edits >= ordinary[:, :1]) & (edits <= ordinary[:, 1:])).any(axis=1)
            credit = np.clip(2 * np.log(np.abs(expected) / np.diff(ordinary)[:, 0]) + 4, 0, 12)
        strains[place] = np.where(
            worst[each, suspect] >= np.minimum(worst.max(axis=1) / 4, 2), without - np.where(fits, credit, 0), np.inf
        )
    return np.take_along_axis(suspects, strains.argmin(axis=0)[None], axis=0).ravel()


def _swaps(cells: Cells, values: Floats, rows: Ints, worst: Ints, left: Floats) -> Ints:
    """The measure that each row's worst was swapped with, where that makes two strange values ordinary."""
    best, scores = np.full(len(rows), -1), np.minimum(left - 1, _ORDINARY + 1)
    able = np.flatnonzero(left > _ORDINARY)
    for other in range(values.shape[1] if len(able) else 0):
        trial, each = values[able], np.arange(len(able))
        trial[each, worst[able]], trial[:, other] = values[able, other], values[able, worst[able]]
        score = np.where(np.isnan(values[able, other]), np.inf, _row_scores(cells, trial, rows[able]))
        better = score < scores[able]
        best[able[better]], scores[able[better]] = other, score[better]
    return best


def _expect(
    cells: Cells, masked: Floats, rows: Ints, measures: Ints, values: Floats, threshold: float, with_givens: bool = True
) -> tuple[Floats, Floats, Floats, list[str], list[list[int]]]:
    """By the surest view that objects to each value, once the row's bad cells are out of the way."""
    scaled, cell = cells.scaled(masked), (np.arange(len(rows)), measures)
    views = cells.views(scaled, rows)
    options = []
    for name, view in views.items():
        reach = np.vstack([cells.tails[name].reach(sigmas)[:, measures] for sigmas in (threshold, _ORDINARY)])
        options.append(np.vstack([view.expected[cell], view.expected[cell] + _SIDES * reach * view.widths[cell]]))
    # A relation is a harder story to check, so it must be clearly surer than the rest.
    widths = np.array(
        [
            (option[4] - option[3]) * (1.25 if name == RELATION else 1)
            for name, option in zip(views, options, strict=True)
        ]
    )
    held = np.empty(len(rows))
    for index, measure in enumerate(cells.measures):
        held[measures == index] = measure.scaled(values[measures == index])
    widths[np.array([(option[3] <= held) & (held <= option[4]) for option in options])] *= 1e6
    surest = np.nan_to_num(widths, nan=np.inf, posinf=np.inf).argmin(axis=0)
    numbers = np.array(options)[surest, :, cell[0]]
    for index, measure in enumerate(cells.measures):
        own = measures == index
        numbers[own] = measure.usual if measure.constant else measure.unscaled(numbers[own])
        if not cells.varied[index] and index not in cells.contexts:
            numbers[own, 0] = measure.usual
    names = [list(views)[view] for view in surest]
    givens: list[list[int]] = [[] for _ in names]
    if with_givens and cells.relation:
        known = ~np.isnan(cells.predictors(scaled, views))
        givens = [
            cells.relation.leans_on(measure, has.tobytes()) if name == RELATION else []
            for name, measure, has in zip(names, measures.tolist(), known, strict=True)
        ]
    return numbers[:, 0], numbers[:, 1:3], numbers[:, 3:], names, givens
