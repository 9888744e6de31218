"""The neighbour search over a table that is held in parts, no one of which sees the others.

Leaving rows out can only move a row's neighbours farther away. So a score within one part is a bound, which rules
out all but a few candidates. The other parts then give each candidate's nearest rows, its witnesses, and among
these the ordinary kernel finds its exact score and reason.
"""

from typing import NamedTuple

import numpy as np

from . import metrics
from .arrays import Floats, Ints, offsets_of, runs
from .batch import Batch, Rows
from .cutoff import fixed_cutoff, reaches, top_cutoff
from .index import Index
from .layers import Layer, find_irregular, split_into_layers
from .model import Queries
from .neighbours import KthNeighbour, locator

_JUST_OVER = 1 + 1e-9


class Search(NamedTuple):
    metric: str
    k: int  # of the score that bounds a row's
    mean: bool
    witnesses: int  # how many neighbours settle a row's score and reason


class Candidates(NamedTuple):
    rows: Ints
    bounds: Floats
    reaches: Floats  # no witness is farther
    level: float  # no other row's bound is above it
    cleared: int  # how many of the source's rows are no outliers at that level


def find_candidates(batch: Batch, search: Search, level: float, top: int | None, judge_reference: bool) -> Candidates:
    """The rows that may score `level` or more, or else the baseline's `top` that may score highest."""
    cutoff = fixed_cutoff(level) if top is None else top_cutoff(top, batch.rows.group_sizes, per_group=False)
    irregular, cleared = find_irregular(batch), 0
    # One row that cannot be judged is enough to say why, should no row be.
    found = [_unbounded(irregular.infinite), _unbounded(irregular.empty[:1])]
    for layer in split_into_layers(batch, irregular, locator(search.metric), judge_reference):
        found.append(_unbounded(layer.placeless[:1]))
        index = Index(layer.baseline, layer.weights, search.metric, batch.threads)
        for rows, own in ((layer.members, 1), (layer.visitors, 0))[: 1 if top else 2]:
            if layer.baseline.size < search.k + own:
                found.append(_unbounded(rows.in_batch(np.arange(rows.size))))
            elif rows.size:
                scored = KthNeighbour(index, search.k, search.mean, prune=True).score(
                    Queries(rows, bool(own), False), cutoff
                )
                kept = np.flatnonzero(reaches(cutoff, scored.scores, scored.positions * 0))
                kept = kept[np.argsort(scored.positions[kept])]
                positions, radii = scored.positions[kept], np.full(len(kept), np.inf)
                if len(kept) and layer.baseline.size >= search.witnesses + own:
                    near = index.neighbourhoods(
                        rows.take(positions), np.array([True]), np.array([search.witnesses + own])
                    )
                    radii[near.rows] = near.radii
                found.append((rows.in_batch(positions), scored.scores[kept], radii))
                cleared += (rows.size - len(kept)) * (batch.is_source is None or not own)
    positions, bounds, radii = map(np.concatenate, zip(*found, strict=True))
    return Candidates(positions, bounds, radii, float(cutoff.levels[0]), cleared)


def _unbounded(rows: Ints) -> tuple[Ints, Floats, Floats]:
    return rows, np.full(len(rows), np.inf), np.full(len(rows), np.inf)


def find_witnesses(batch: Batch, search: Search, radii: Floats) -> tuple[Ints, dict[tuple[int, ...], int]]:
    """The batch's source is the candidates, with these reaches, and comes first. The rest is one part's baseline.

    Gives the witnesses' positions, and how many rows the part has for each set of columns that a candidate has.
    """
    found: list[Ints] = [np.empty(0, np.int64)]
    sizes = {}
    for layer in split_into_layers(batch, find_irregular(batch), locator(search.metric), judge_reference=False):
        sizes[tuple(layer.present)] = layer.baseline.size
        if layer.baseline.size and layer.visitors.size:
            near = (
                _box_distances(layer, search.metric)
                <= radii[layer.visitors.in_batch(np.arange(layer.visitors.size))] * _JUST_OVER
            )
            if near.any():
                found.append(_nearest(layer, layer.visitors.take(np.flatnonzero(near)), search, radii, batch.threads))
    return np.unique(np.concatenate(found)), sizes


def _nearest(layer: Layer, queries: Rows, search: Search, radii: Floats, threads: int) -> Ints:
    index = Index(layer.baseline, layer.weights, search.metric, threads)
    # One more, since a candidate may find itself.
    near = index.neighbourhoods(queries, np.array([True]), np.array([min(search.witnesses + 1, layer.baseline.size)]))
    lengths = np.diff(near.extents).ravel()
    entries = _ranges(near.extents[:, 0], lengths)
    entries = entries[near.distances[entries] <= np.repeat(radii[queries.in_batch(near.rows)], lengths) * _JUST_OVER]
    # An entry stands for the run of equal points that starts there.
    starts, firsts = np.unique(near.neighbours[entries], return_index=True)
    return layer.baseline.in_batch(index.tree.rows[_ranges(starts, near.copies[entries[firsts]])].astype(np.int64))


def _ranges(starts: Ints, lengths: Ints) -> Ints:
    offsets = offsets_of(lengths)
    owners = runs(offsets)
    return starts[owners] + np.arange(offsets[-1]) - offsets[owners]


def _box_distances(layer: Layer, metric: str) -> Floats:
    """From each visitor to the box round the baseline."""
    pairs = zip(layer.baseline.columns, layer.visitors.columns, strict=True)
    with np.errstate(over="ignore"):
        gaps = np.array([np.abs(own - np.clip(own, others.min(), others.max())) for others, own in pairs])
        gaps *= 1 if layer.weights is None else layer.weights.T
        code = metrics.METRICS.index(metric)
        return np.array([metrics.from_raw(raw, code) for raw in metrics.raw_of_gaps(gaps, code).tolist()])
