"""Small inputs that other tools get wrong, and published answers, on every algorithm."""

import pytest
from hosts import PLAIN, REFUSALS, REGISTERED, on
from sklearn.metrics import roc_auc_score
from support import WEATHER, by_id, call, column, query, store

pytestmark = on(*REGISTERED, *PLAIN)

knn_algorithms = pytest.mark.parametrize("algorithm", ["auto", "nested_loop", "index", "partition"])
all_algorithms = pytest.mark.parametrize("algorithm", ["auto", "nested_loop", "index", "partition", "cells"])


@knn_algorithms
@pytest.mark.parametrize(
    ("values", "scores"),
    [([0, 1, 3, 10], [1, 1, 2, 7]), ([1.7e9 + step for step in (0, 1, 2, 9)], [1, 1, 1, 7])],
    ids=["not its own neighbour", "cancellation"],
)
def test_knn_scores(con, algorithm, values, scores):
    store(con, x=values)
    assert by_id(call(con, "knn", k=1, all_rows=True, algorithm=algorithm)) == scores


@knn_algorithms
@pytest.mark.parametrize("scale", ["none", "std"])
def test_ties_at_the_cut_all_come_back(con, algorithm, scale):
    store(con, x=[-96, 0, 1, 2, 3, 4, 100])
    rows = call(con, "knn", k=1, n=1, algorithm=algorithm, scale=scale)
    assert (by_id(rows, "x"), column(rows, "outlier_rank")) == ([-96, 100], [1, 1])


@knn_algorithms
def test_a_score_of_0_is_never_flagged(con, algorithm):
    store(con, x=[1, 1, 1, 2, 2, 2])
    assert call(con, "knn", k=1, n=2, algorithm=algorithm) == []
    store(con, x=[1, 3, 0.1, 7], y=[2, 6, 0.2, 14])
    assert call(con, "knn", "t", ["x", "y"], k=1, metric="cosine", algorithm=algorithm) == []


@knn_algorithms
def test_k_above_the_rows(con, algorithm):
    store(con, x=[1, 2, 3, 1000])
    with pytest.raises(REFUSALS, match="k = 20 needs 21 rows, but the source has only 4 rows"):
        call(con, "knn", k=20, algorithm=algorithm)


@knn_algorithms
def test_position_is_not_identity(con, algorithm):
    store(con, id=[10, 20, 30, 40, 50], x=[None, 1, 2, 3, 99])
    [row] = call(con, "knn", k=1, n=1, algorithm=algorithm)
    assert (row["id"], row["outlier_score"], row["outlier_column"], row["outlier_expected"]) == (50, 96, "x", 3)
    assert row["outlier_reason"] == "x 99, expected about 3; 96 from its nearest neighbour"


@knn_algorithms
def test_zeros_and_nans_of_either_sign_come_back_once(con, algorithm):
    store(con, x=[0.0, -0.0, 0.0, 100, 101, 102, 103], y=[float("nan"), -float("nan"), None, 1, 1, 1, 1])
    assert by_id(call(con, "knn", "t", ["x", "y"], k=3, n=1, algorithm=algorithm), "id") == [0, 1, 2]


@knn_algorithms
def test_haversine_across_the_date_line(con, algorithm):
    store(con, lat=[0, 0, 0, 0, 5], lon=[180, -180, 179.9, -179.9, -179.95])
    rows = call(con, "knn", "t", ["lat", "lon"], k=1, n=1, metric="haversine", all_rows=True, algorithm=algorithm)
    assert by_id(rows)[:2] == [0, 0]
    assert rows[4]["outlier_reason"] == "lat 5, expected about 0; 556 km from its nearest neighbour"


@knn_algorithms
def test_a_new_value_against_a_constant_reference(con, algorithm):
    store(con, "r", x=[1, 2, 3], y=[7, 7, 7])
    store(con, x=[2, 2, 2], y=[7, 8, 8])
    rows = call(con, "knn", "t", ["x", "y"], k=1, reference="r", scale="std", algorithm=algorithm)
    assert by_id(rows, "outlier_reason") == ["y 8, but the reference holds only 7"] * 2
    assert by_id(rows) == [float("inf")] * 2


@knn_algorithms
@pytest.mark.parametrize("all_rows", [False, True])
def test_a_tie_at_rank_n_that_holds_over_half_of_its_group_is_not_flagged(con, algorithm, all_rows):
    def flagged(**options):
        rows = call(con, "knn", k=1, algorithm=algorithm, all_rows=all_rows, **options)
        return sorted(row["x"] for row in rows if row["is_outlier"])

    store(con, x=[-500, *range(1, 30), *[None] * 40])
    assert flagged(n=10) == [-500]
    assert len(flagged(threshold=0.5)) == len(flagged(n=31)) == 30
    store(con, x=[0, 10, 20, 21, 21.5, 22, 22.1, 50, 60, 70], g=[1] * 7 + [2] * 3)
    assert flagged(n=2, group_by="g") == flagged(n=2, group_by="g", per_group=True) == [0, 10]
    store(con, x=[0, 10, 20, 20.5])
    assert flagged(n=1) == [0, 10]
    store(con, "r", x=range(30))
    store(con, x=[40, 40, 40])
    assert flagged(n=3, reference="r") == [40] * 3


@all_algorithms
def test_exactly_d_away_is_near(con, algorithm):
    store(con, x=[0, 3, 10])
    assert column(call(con, "distance", d=3, k=0, algorithm=algorithm), "x") == [10]
    # The root of this sum of squares is d, though the sum is above d squared.
    store(con, x=[0, 1], y=[0, 1], z=[0, 1])
    assert call(con, "distance", "t", ["x", "y", "z"], d=3**0.5, k=0, algorithm=algorithm) == []


@all_algorithms
def test_a_fraction_that_floats_get_wrong(con, algorithm):
    store(con, x=[0] * 14 + [5] * 11)
    assert column(call(con, "distance", d=1, fraction=0.56, algorithm=algorithm), "x") == [5] * 11


@all_algorithms
def test_the_textbooks_seven_points(con, data, algorithm):
    source, options = data / "small" / "kantardzic_points.csv", {"d": 3, "p": 4, "algorithm": algorithm}
    assert by_id(call(con, "distance", source, ["x", "y"], **options), "name") == ["s3", "s5"]
    everything = call(con, "distance", source, ["x", "y"], all_rows=True, **options)
    assert by_id(everything, "outlier_far") == [2, 1, 5, 2, 5, 3, 2]


@on("duckdb")
def test_the_textbooks_count_table_from_pairs(con, data):
    source = str(data / "small" / "kantardzic_points.csv")
    far = query(
        con, "SELECT a.id, count_if(distance > 3) AS far FROM outlier.pairs(?, ['x', 'y']) GROUP BY 1", [source]
    )
    assert by_id(far, "far") == [2, 1, 5, 2, 5, 3, 2]
    assert len(call(con, "pairs", source, ["x", "y"], d=3)) == 7 * 6 - 20


@knn_algorithms
def test_elki_knn(con, data, answers, algorithm):
    name = "elki/outlier-3d-3clusters.csv"
    for test, aggregate in zip(answers[name]["tests"], ["kth", "mean"], strict=True):
        k, published = test["parameters"]["k"], test["published"]
        rows = call(
            con, "knn", data / name, ["f0", "f1", "f2"], k=k, aggregate=aggregate, all_rows=True, algorithm=algorithm
        )
        assert by_id(rows)[published["id"] - 1] * k == pytest.approx(published["score"], abs=1e-12)
        assert roc_auc_score(by_id(rows, "label"), by_id(rows)) == pytest.approx(published["auc"], abs=1e-4)


@all_algorithms
def test_elki_db(con, data, answers, algorithm):
    name, options = "elki/outlier-fire.csv", {"d": 0.175, "k": 18, "algorithm": algorithm}
    detection, scoring = answers[name]["tests"]
    assert (
        by_id(call(con, "distance", data / name, ["f0", "f1"], **options), "id") == detection["computed"]["outlier_ids"]
    )
    rows = call(con, "distance", data / name, ["f0", "f1"], all_rows=True, **options)
    assert by_id(rows)[-1] == pytest.approx(scoring["published"]["score"], abs=1e-12)
    assert roc_auc_score(by_id(rows, "label"), by_id(rows)) == pytest.approx(scoring["published"]["auc"], abs=1e-4)


@on("duckdb", "apsw")
def test_the_most_remote_city(con, data):
    rows = call(
        con, "knn", data / "tables" / "cities.parquet", ["latitude", "longitude"], k=1, n=10, metric="haversine"
    )
    assert (len(rows), rows[0]["name"], round(rows[0]["outlier_score"], 1)) == (10, "Port-aux-Français", 3352.8)


@on(*REGISTERED)
def test_a_row_with_a_missing_value_is_still_judged(con):
    measures = ["temp", "dewp", "humid", "wind_dir", "wind_speed", "wind_gust", "precip", "pressure", "visib"]
    first = call(con, "knn", WEATHER, measures)[0]
    assert (round(first["wind_speed"]), first["wind_gust"], first["outlier_column"]) == (1048, None, "wind_speed")
