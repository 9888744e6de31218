"""The neighbour search on tables larger than the generated cases, and the tables that show its work."""

import numpy as np
import oracle
import pytest
from cases import METRICS, SHAPES, make_points
from hosts import REGISTERED, on
from scipy.spatial.distance import cdist
from support import by_id, call, column, store_points

import sql_outliers


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("width", "metric"), [(2, "euclidean"), (5, "manhattan"), (7, "chebyshev"), (40, "euclidean")])
def test_deep_trees_and_shortlists(con, shape, width, metric):
    random = np.random.default_rng(width)
    points, groups = make_points(random, 3000, width, shape), random.random(3000) < 0.3
    columns = store_points(con, points, g=groups)
    gaps = cdist(points, points, metric.replace("manhattan", "cityblock"))
    gaps = np.sort(np.where(groups[:, None] == groups, gaps, np.inf), axis=1)[:, 1:]
    options = {"metric": metric, "group_by": "g"}
    for k in (4, 50):
        assert by_id(call(con, "knn", "t", columns, k=k, all_rows=True, **options)) == pytest.approx(
            gaps[:, k - 1], rel=1e-12
        )
        top = np.sort(gaps[:, :k].mean(axis=1))[::-1][:20]
        found = call(con, "knn", "t", columns, k=k, n=20, aggregate="mean", **options)
        assert column(found, "outlier_score")[:20] == pytest.approx(top, rel=1e-12)
        d = np.quantile(gaps[:, k], 0.98) * (1 + 1e-7)
        near = (gaps <= d).sum(axis=1)
        assert by_id(call(con, "distance", "t", columns, d=d, k=k, **options), "outlier_near") == list(near[near <= k])
    assert by_id(call(con, "distance", "t", columns, d=d, k=0, all_rows=True, **options), "outlier_near") == list(near)


@pytest.mark.parametrize("factor", [1e-25, 1e25])
def test_wide_points_beyond_float32(con, factor):
    points = np.random.default_rng(0).normal(size=(700, 30)) * factor
    found = call(con, "knn", "t", store_points(con, points), k=2, all_rows=True)
    assert by_id(found) == pytest.approx(np.sort(cdist(points, points), axis=1)[:, 2], rel=1e-12, abs=0)


@pytest.mark.parametrize("algorithm", ["index", "nested_loop"])
def test_opposite_points_on_the_globe_are_right_to_half_a_metre(con, algorithm):
    points = np.random.default_rng(5).uniform([-90, 0], [90, 180], (200, 2)).round()
    columns = store_points(con, np.vstack([points, points * [-1, 1] - [0, 180]]), g=np.arange(400) % 200)
    rows = call(con, "knn", "t", columns, k=1, metric="haversine", group_by="g", algorithm=algorithm, all_rows=True)
    assert by_id(rows) == pytest.approx([np.pi * 6371.0088] * 400, abs=0.0005)


@pytest.mark.parametrize("per_group", [False, True])
@on(*REGISTERED)
def test_more_groups_than_one_kernel_call_takes(con, per_group):
    values = np.random.default_rng(1).normal(size=(5000, 3))
    store_points(con, values.reshape(-1, 1), g=np.repeat(np.arange(5000), 3))
    scores = np.sort(np.abs(values[:, :, None] - values[:, None]), axis=2)[:, :, 1]
    wanted = scores == scores.max(axis=1, keepdims=True) if per_group else scores == scores.max()
    found = call(con, "knn", "t", "c0", k=1, n=1, group_by="g", per_group=per_group)
    assert by_id(found, "id") == list(np.flatnonzero(wanted))


@pytest.mark.parametrize("metric", METRICS)
@on(*REGISTERED)
def test_pairs_and_point_distance(con, metric):
    points = make_points(np.random.default_rng(2), 9, 2, "normal", metric)
    pairs = call(con, "pairs", "t", store_points(con, points), metric=metric)
    assert len(pairs) == 9 * 8
    for pair in pairs:
        a, b = points[pair["a"]["id"]], points[pair["b"]["id"]]
        assert pair["distance"] == pytest.approx(oracle.distances(a, b[None], metric)[0])
    if hasattr(con, "call"):
        direct = con.con.execute(
            f"SELECT outlier_point_distance('{a.tolist()}', '{b.tolist()}', ?)", [metric]
        ).fetchone()[0]
    else:
        direct = con.execute("SELECT outlier.point_distance(?, ?, ?)", [a.tolist(), b.tolist(), metric]).fetchone()[0]
    assert direct == pytest.approx(pair["distance"])


@pytest.mark.parametrize("shape", SHAPES)
@on(*REGISTERED)
def test_choose_d_and_cells_agree_with_distance(con, shape):
    columns = store_points(con, make_points(np.random.default_rng(3), 300, 2, shape), g=np.arange(300) < 2)
    choices = call(con, "choose_d", "t", columns, k=3, group_by="g")
    assert len(choices) >= 3
    for choice in choices:
        assert len(call(con, "distance", "t", columns, k=3, d=choice["d"], group_by="g")) == choice["outliers"]
    options = {"k": 3, "d": choices[2]["d"], "group_by": "g"}
    cells = call(con, "cells", "t", columns, **options)
    rows = {
        verdict: sum(cell["rows"] for cell in cells if cell["verdict"] == verdict)
        for verdict in ("outliers", "compare", "normal")
    }
    assert sum(rows.values()) == 300
    assert rows["outliers"] <= choices[2]["outliers"] <= rows["outliers"] + rows["compare"]
    assert rows["normal"] > 150


def test_cells_explains_many_outliers_without_holding_every_pair():
    con = sql_outliers.connect(config={"memory_limit": "1GB", "temp_directory": ""})
    columns = store_points(con, np.random.default_rng(4).normal(size=(12_000, 2)))
    cells, index = (call(con, "distance", "t", columns, d=1e-4, k=0, algorithm=name) for name in ("cells", "index"))
    assert len(cells) > 11_000
    assert by_id(cells, "outlier_reason") == by_id(index, "outlier_reason")
