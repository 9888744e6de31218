"""Runs a method over a batch: missing values, Infinity, the reference and the cut-off, once for all."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from .arrays import Floats, Ints, Mask
from .batch import Batch, Findings, Rows
from .cutoff import Cutoff, fixed_cutoff, reaches, top_cutoff
from .layers import Layer, Locate, find_irregular, split_into_layers


@dataclass(frozen=True)
class Request:
    all_rows: bool
    n: int | None = None
    per_group: bool = False
    threshold: float | None = None


class Queries(NamedTuple):
    rows: Rows
    in_baseline: bool  # If so, their scores go to the cut-off.
    every_score: bool  # If not, a method may leave out the rows that it will not flag.


class Scores(NamedTuple):
    can_judge: Mask  # by group
    positions: Ints  # among the queries, in any order
    scores: Floats
    details: Floats | None = None
    flagged: Mask | None = None  # None leaves the verdict to the cut-off


class Model(Protocol):
    """A method, fitted to one layer's baseline."""

    def score(self, queries: Queries, cutoff: Cutoff) -> Scores: ...

    def expect(self, queries: Queries, positions: Ints) -> Floats:
        """For each of these queries, one or more rows of numbers, each with an entry a coordinate."""
        ...


def judge(batch: Batch, request: Request, fit: Callable[[Layer], Model], locate: Locate | None = None) -> Findings:
    if request.n is None:
        cutoff = fixed_cutoff(request.threshold or 0.0)
    else:
        cutoff = top_cutoff(request.n, batch.rows.group_sizes, request.per_group)
    irregular = find_irregular(batch)
    parts = [
        _unscored(batch, irregular.infinite, np.inf, -1),
        _unscored(batch, irregular.empty, np.nan, -1),
    ]
    for layer in split_into_layers(batch, irregular, locate, judge_reference=request.n is not None):
        parts.append(_unscored(batch, layer.placeless, np.nan, -1))
        model = fit(layer)
        for rows, in_baseline in ((layer.members, True), (layer.visitors, False)):
            if rows.size:
                from_source = batch.is_source is None or not in_baseline
                queries = Queries(rows, in_baseline, every_score=request.all_rows and from_source)
                parts += _judge_queries(batch, layer, model, queries, cutoff, from_source)
    return _combine(batch, parts, request.all_rows)


def _judge_queries(
    batch: Batch, layer: Layer, model: Model, queries: Queries, cutoff: Cutoff, from_source: bool
) -> list[Findings]:
    rows, baseline_sizes = queries.rows, layer.baseline.group_sizes
    can_judge, positions, scores, details, flagged = model.score(queries, cutoff)
    groups = rows.groups(positions)
    if flagged is None:
        flagged = reaches(cutoff, scores, groups)
    kept = slice(None) if queries.every_score else flagged
    explained = flagged & from_source
    expected = model.expect(queries, positions[explained])
    if len(layer.present) < len(batch.rows.columns):
        widened = np.full((*expected.shape[:2], len(batch.rows.columns)), np.nan)
        widened[:, :, layer.present] = expected
        expected = widened
    scored = Findings(
        rows=rows.in_batch(positions[kept]),
        scores=scores[kept],
        tallies=np.full_like(groups[kept], from_source),
        baseline_rows=baseline_sizes[groups[kept]],
        details=np.full_like(scores[kept], np.nan) if details is None else details[kept],
        explained=explained[kept],
        expected=expected.reshape(len(expected), expected.shape[1] * expected.shape[2]),
    )
    if can_judge.all():
        return [scored]
    unjudged = np.flatnonzero(np.repeat(~can_judge, rows.group_sizes))
    return [scored, _unscored(batch, rows.in_batch(unjudged), np.nan, baseline_sizes[rows.groups(unjudged)])]


def _unscored(batch: Batch, rows: Ints, score: float, baseline_rows: int | Ints) -> Findings:
    """Entries for those of the rows that are the source's, all with one score."""
    baselines = np.broadcast_to(baseline_rows, len(rows))
    if batch.is_source is not None:
        rows, baselines = rows[batch.is_source[rows]], baselines[batch.is_source[rows]]
    ones = np.ones(len(rows), np.int64)
    return Findings(rows, ones * score, ones, baselines, ones * np.nan, ones == 0, np.empty((0, 0)))


def _combine(batch: Batch, parts: list[Findings], all_rows: bool) -> Findings:
    parts = [part if all_rows else _fold_unjudged(part) for part in parts if len(part.rows)]
    source_rows = batch.rows.size if batch.is_source is None else int(batch.is_source.sum())
    cleared = source_rows - sum(int(part.tallies.sum()) for part in parts)
    any_source_row = np.array([0 if batch.is_source is None else batch.is_source.argmax()])
    rest = _unscored(batch, any_source_row[: min(cleared, 1)], 0.0, -1)
    parts.append(rest._replace(tallies=rest.tallies * cleared))
    expected = [part.expected for part in parts if len(part.expected)] or [rest.expected]
    *fields, _ = zip(*parts, strict=True)
    return Findings._make([*map(np.concatenate, fields), np.concatenate(expected)])


def _fold_unjudged(part: Findings) -> Findings:
    """Rows that were not judged are only counted. The one with the most rows to compare says why."""
    if not np.isnan(part.scores[0]):
        return part
    best = [part.baseline_rows.argmax()]
    folded = Findings._make([*(field[best] for field in part[:-1]), part.expected])
    return folded._replace(tallies=part.tallies.sum(keepdims=True))
