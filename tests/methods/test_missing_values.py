"""One tree serves every pattern of missing values. These tables are large enough for it to be deep."""

import numpy as np
import oracle
import pytest
from cases import SHAPES, make_points
from scipy.spatial.distance import cdist
from support import by_id, call, column, store_points

ROWS = 1500


def sorted_distances(queries, baseline, metric):
    """On each query's own columns. A row that lacks one of them is at NaN, which sorts last."""
    gaps = np.empty((len(queries), len(baseline)))
    for query, row in zip(queries, gaps, strict=True):
        known = ~np.isnan(query)
        row[:] = cdist([query[known]], baseline[:, known], metric.replace("manhattan", "cityblock"))
        row[np.isnan(baseline[:, known]).any(axis=1)] = np.nan
    return np.sort(gaps, axis=1)


def with_holes(random, rows, width, shape, share):
    points = make_points(random, rows, width, shape)
    points[random.random(points.shape) < share] = np.nan
    return points[~np.isnan(points).all(axis=1)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("width", "metric", "share"),
    [
        (3, "euclidean", 0.3),
        (6, "manhattan", 0.1),
        (5, "chebyshev", 0.1),
        (30, "euclidean", 0.01),
        (70, "euclidean", 0.02),
    ],
)
def test_knn_and_distance_on_rows_with_holes(con, shape, width, metric, share):
    random = np.random.default_rng(width)
    points = with_holes(random, ROWS, width, shape, share)
    columns, gaps = store_points(con, points), sorted_distances(points, points, metric)[:, 1:]
    for k in (4, 400):
        scores = np.array(by_id(call(con, "knn", "t", columns, k=k, metric=metric, all_rows=True)), float)
        assert scores == pytest.approx(gaps[:, k - 1], rel=1e-12, nan_ok=True)
        top = -np.sort(-gaps[np.isfinite(gaps[:, k - 1]), :k].mean(axis=1))[:20]
        found = call(con, "knn", "t", columns, k=k, n=20, metric=metric, aggregate="mean")
        assert column(found, "outlier_score")[:20] == pytest.approx(top, rel=1e-12)
        assert not any(np.isnan(row[row["outlier_column"]]) for row in found)
    d, sizes = np.nanquantile(gaps[:, 4], 0.9) * (1 + 1e-7), np.isfinite(gaps).sum(axis=1) + 1
    near = (gaps <= d).sum(axis=1)
    found = call(con, "distance", "t", columns, d=d, fraction=0.99, metric=metric)
    shares = (sizes - 1 - near) / sizes
    assert by_id(found, "id") == list(np.flatnonzero(shares >= 0.99))
    assert by_id(found) == pytest.approx(shares[shares >= 0.99])

    strangers = with_holes(random, 200, width, shape, share)
    store_points(con, strangers, "s")
    scores = by_id(call(con, "knn", "s", columns, k=3, metric=metric, reference="t", all_rows=True))
    wanted = sorted_distances(strangers, points, metric)[:, 2]
    assert np.array(scores, float) == pytest.approx(wanted, rel=1e-12, nan_ok=True)


@pytest.mark.parametrize("shape", ["normal", "grid", "duplicates"])
def test_lof_of_a_few_rows_learns_only_their_surroundings(con, shape):
    random = np.random.default_rng(0)
    points, groups = with_holes(random, 700, 4, shape, 0.004), np.arange(700) % 2
    columns = store_points(con, points, g=groups)
    wanted = oracle.score_rows(oracle.lof(2, "euclidean"), points, groups, None)
    assert by_id(call(con, "lof", "t", columns, k=2, group_by="g", all_rows=True)) == pytest.approx(wanted)
    strangers = np.vstack([points[:2], points[2:5] + 0.25])
    store_points(con, strangers, "s", g=groups[:5])
    wanted = oracle.score_rows(oracle.lof(2, "euclidean"), strangers, groups[:5], (points, groups))
    found = call(con, "lof", "s", columns, k=2, group_by="g", reference="t", threshold=2, all_rows=True)
    assert by_id(found) == pytest.approx(wanted)
