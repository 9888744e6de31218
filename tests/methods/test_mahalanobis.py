import math

import numpy as np
import pytest
from hosts import REGISTERED, on
from scipy import stats
from support import by_id, call, column, query, store, store_points

from sql_outliers.kernels.rows import Rows
from sql_outliers.kernels.stats.mcd import most_compact_half

pytestmark = on(*REGISTERED)

both_forms = pytest.mark.parametrize("robust", [False, True])
MCD_SETS = ["small/hbk.csv", "small/starscyg.csv", "small/wood.csv"]


@both_forms
def test_a_point_off_the_line(con, robust):
    random = np.random.default_rng(0)
    x = stats.norm.ppf(np.linspace(0.005, 0.995, 200))
    store(con, x=[*x, 1.0], y=[*(10 * x + random.normal(0, 1, 200)), -10.0], z=random.normal(size=201))
    assert call(con, "zscore", "t", ["x", "y"]) == []
    [row] = call(con, "mahalanobis", "t", ["x", "y", "z"], robust=robust)
    name = row["outlier_column"]
    assert (row["id"], row["outlier_expected"]) == (200, pytest.approx({"x": -1, "y": 10}[name], rel=0.1))
    assert row["outlier_low"] < row["outlier_expected"] < row["outlier_high"]
    assert row["outlier_reason"].endswith("would fit (sign?)")


@both_forms
def test_a_singular_covariance(con, robust):
    store(con, "r", x=range(1, 10), y=range(2, 20, 2))
    store(con, x=[205, 5], y=[-90, 10])
    assert column(call(con, "mahalanobis", "t", ["x", "y"], reference="r", robust=robust), "x") == [205]


def test_many_columns(con):
    points = np.random.default_rng(1).normal(size=(700, 60)) * np.logspace(-100, 100, 60)
    standard = (points - points.mean(axis=0)) / points.std(axis=0)
    wanted = np.sqrt((standard @ np.linalg.inv(np.cov(standard.T)) * standard).sum(axis=1))
    assert by_id(call(con, "mahalanobis", "t", store_points(con, points), all_rows=True)) == pytest.approx(
        wanted, rel=1e-9
    )


def test_the_consistency_factors(con):
    columns = store_points(con, np.random.default_rng(2).normal(size=(10_000, 2)))
    assert 200 <= len(call(con, "mahalanobis", "t", columns, robust=True, threshold=2.716)) <= 310


def test_a_large_cluster_of_outliers_cannot_hide(con):
    points = np.random.default_rng(3).normal(size=(20_000, 3))
    points[:6000] += 12
    points[0] = 1e300
    flagged = by_id(call(con, "mahalanobis", "t", store_points(con, points), robust=True), "id")
    assert flagged[:6000] == list(range(6000))
    assert len(flagged) <= 6001


@pytest.mark.parametrize("name", MCD_SETS)
def test_the_published_mcd_subsets(con, data, answers, name):
    published = answers[name]["published"]["fast_mcd"]
    table = query(con, "FROM read_csv(?) ORDER BY id", [str(data / name)])
    points = np.array([column(table, key) for key in answers[name]["columns"]], float)
    chosen = most_compact_half(Rows(list(points), np.array([0, len(table)])), np.array([published["h"]]), 1)
    assert list(np.flatnonzero(chosen) + 1) == published["best_subset_ids"]
    assert np.linalg.slogdet(np.cov(points[:, chosen]))[1] == pytest.approx(published["log_det"], abs=1e-6)


@pytest.mark.parametrize("name", MCD_SETS)
def test_the_published_outliers(con, data, answers, name):
    columns, answer = answers[name]["columns"], answers[name]
    options = {"threshold": math.sqrt(stats.chi2.ppf(0.975, len(columns)))}
    classical, robust = (
        call(con, "mahalanobis", data / name, columns, robust=form, **options) for form in (False, True)
    )
    assert by_id(classical, "id") == answer["computed"]["classical_mahalanobis_outliers"]
    assert (
        set(answer["known_outliers"]["ids"])
        <= set(column(robust, "id"))
        <= set(answer["published"]["fast_mcd"]["outlier_ids"])
    )


@pytest.mark.parametrize("usual", [0.0, 0.2, 1e9])
def test_where_most_rows_share_a_value_only_the_far_one_is_flagged(con, usual):
    x = usual + np.array([0] * 12 + [0.01, -0.01, 0.02, -0.02, 0.0001, 9])
    store(con, x=[*x, *[5.0] * 18], g=[0] * 18 + [1] * 18)
    [row] = call(con, "mahalanobis", robust=True, group_by="g")
    assert row["id"] == 17
    assert row["outlier_score"] < math.inf


def test_a_yes_or_no_column_makes_no_robust_outliers(con):
    random = np.random.default_rng(4)
    store(con, x=[*random.normal(size=499), 12], y=(random.random(500) < 0.3) * 1.0)
    assert by_id(call(con, "mahalanobis", "t", ["x", "y"], robust=True), "id") == [499]


@both_forms
def test_a_new_value_in_one_constant_column_of_the_reference(con, robust):
    store(con, "r", x=[1.0] * 200, y=np.random.default_rng(0).normal(size=200))
    store(con, x=[1.001, 1.0], y=[0.0, 0.0])
    [row] = call(con, "mahalanobis", "t", ["x", "y"], reference="r", robust=robust)
    assert (row["id"], row["outlier_score"], row["outlier_column"]) == (0, math.inf, "x")
