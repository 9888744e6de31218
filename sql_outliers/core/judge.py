"""Runs a method over a batch: missing values, Infinity, the reference and the cut-off, once for all."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels.arrays import Floats, Ints, Mask
from ..kernels.neighbours.cutoff import Cutoff, fixed_cutoff, reaches, top_cutoff
from ..kernels.rows import Locate
from .batch import ALL_MISSING, PLACELESS, Batch, Findings
from .findings import combine, entries
from .missing_values import Subspace, find_irregular, split_into_subspaces, subspace_with_missing
from .model import Expectation, Model, Queries, Scores


@dataclass(frozen=True)
class Request:
    all_rows: bool
    n: int | None = None
    per_group: bool = False
    threshold: float | None = None

    @classmethod
    def for_top_n(cls, options: Mapping[str, Any]) -> "Request":
        return cls(options["all_rows"], options["n"], options["per_group"], options["threshold"])


def judge(
    batch: Batch, request: Request, fit: Callable[[Subspace], Model], locate: Locate | None = None, holes: bool = False
) -> Findings:
    """`holes` says that the model takes rows with missing values, unless they must be located."""
    if request.n is None:
        cutoff = fixed_cutoff(request.threshold or 0.0)
    else:
        cutoff = top_cutoff(request.n, batch.rows.group_sizes, request.per_group)
    irregular = find_irregular(batch)
    parts = []
    if irregular.missing:
        parts.append(_unscored(batch, irregular.infinite, np.inf, 0))
        parts.append(_unscored(batch, irregular.empty, np.nan, ALL_MISSING))
    subspaces: Iterable[Subspace] = split_into_subspaces(
        batch, irregular, locate, judge_reference=request.n is not None
    )
    if holes and not locate and batch.populations is None and any(mask.any() for mask in irregular.missing.values()):
        subspaces = [subspace_with_missing(batch, irregular, judge_reference=request.n is not None)]
    for subspace in subspaces:
        if len(subspace.placeless):
            parts.append(_unscored(batch, subspace.placeless, np.nan, PLACELESS))
        model = fit(subspace)
        for rows, in_baseline in ((subspace.members, True), (subspace.query_points, False)):
            if rows.size:
                from_source = batch.is_source is None or not in_baseline
                queries = Queries(rows, in_baseline, every_score=request.all_rows and from_source)
                parts += _judge_queries(batch, subspace, model, queries, cutoff, from_source)
    return combine(batch, parts, request.all_rows)


def _judge_queries(
    batch: Batch, subspace: Subspace, model: Model, queries: Queries, cutoff: Cutoff, from_source: bool
) -> list[Findings]:
    rows, baseline_sizes = queries.rows, subspace.sizes
    can_judge, positions, scores, details, flagged, constant = model.score(queries, cutoff)
    groups = rows.groups(positions)
    if flagged is None:
        flagged = reaches(cutoff, scores, groups)
    kept = slice(None) if queries.every_score else flagged
    scored = entries(rows.in_batch(positions[kept]), scores[kept], baseline_sizes[rows.strata_at(positions[kept])])
    scored.tallies[:] = from_source
    if details is not None:
        scored.details[:] = details[kept]
    if constant is not None:
        flagged = flagged & (~constant[groups] | np.isinf(scores))
    if from_source and flagged.any():
        points = _points(batch, rows.in_batch(positions[flagged]), subspace.present)
        weights = 1.0 if batch.weights is None else batch.weights[:, subspace.present][groups[flagged]]
        outliers = Scores(can_judge, positions[flagged], scores[flagged], scored.details[flagged[kept]])
        _blame(scored, flagged[kept], subspace.present, points, model.expect(queries, outliers, points, weights))
    if can_judge.all():
        return [scored]
    unjudged = np.flatnonzero(~can_judge[rows.strata_at(np.arange(rows.size))])
    return [scored, _unscored(batch, rows.in_batch(unjudged), np.nan, baseline_sizes[rows.strata_at(unjudged)])]


def _points(batch: Batch, rows: Ints, present: Sequence[int]) -> Floats:
    return np.array([batch.rows.columns[index][rows] for index in present]).T


def _blame(found: Findings, which: Mask, present: Sequence[int], points: Floats, expectation: Expectation) -> None:
    expected, gaps, reach = expectation
    gaps = np.where(np.isnan(gaps), -1, gaps)
    worst = np.arange(len(points)), gaps.argmax(axis=1)
    found.explained[which] = True
    found.blame[which] = np.where(gaps[worst] >= 0, np.array(present)[worst[1]], -1)
    found.values[which], found.expected[which] = points[worst], expected[worst]
    if reach is not None:
        found.lows[which], found.highs[which] = expected[worst] - reach[worst], expected[worst] + reach[worst]


def _unscored(batch: Batch, rows: Ints, score: float, baseline_rows: int | Ints) -> Findings:
    """Entries for those of the rows that are the source's, all with one score."""
    found = entries(rows, score, baseline_rows)
    if score == np.inf:
        every_column = range(len(batch.rows.columns))
        points = _points(batch, rows, every_column)
        _blame(
            found,
            found.tallies > 0,
            every_column,
            points,
            Expectation(np.full_like(points, np.nan), 1.0 * np.isinf(points)),
        )
    return found.where(batch.is_counted[rows])
