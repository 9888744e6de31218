import numpy as np
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from support import by_id, call, store, store_points


@pytest.mark.parametrize("rows", [20, 3000])
def test_scores_converge_to_scikit_learns(con, rows):
    points = np.random.default_rng(rows).standard_t(3, (rows, 3))
    points[:, 1] = np.round(points[:, 1])
    ours = by_id(call(con, "iforest", "t", store_points(con, points), trees=5000, all_rows=True))
    theirs = -IsolationForest(n_estimators=1500, random_state=0).fit(points).score_samples(points)
    assert np.abs(ours - theirs).mean() < 0.005


def test_the_seed_alone_decides(con):
    store(con, x=np.random.default_rng(0).normal(size=500))
    first, again, other = (by_id(call(con, "iforest", seed=seed, all_rows=True)) for seed in (1, 1, 2))
    assert first == again != other


def test_it_reaches_scikit_learns_auc(con, data):
    differences = []
    for path in sorted((data / "labelled").glob("*.parquet")):
        table = con.read_parquet(str(path)).df().sample(frac=1, random_state=0).head(6000)
        store(con, **table)
        labels, features = table["label"], table.drop(columns="label")
        for seed in range(4):
            text = "FROM outlier.iforest(t, ?, seed := ?, all_rows := true)"
            ours = con.execute(text, [list(features), seed]).df()
            theirs = -IsolationForest(random_state=seed).fit(features).score_samples(features)
            differences.append(roc_auc_score(ours["label"], ours["outlier_score"]) - roc_auc_score(labels, theirs))
    assert np.mean(differences) > -0.01


@pytest.mark.parametrize("constant", [0.0, 1.0])
def test_a_new_value_in_one_constant_column_of_the_reference(con, constant):
    store(con, "r", x=[constant] * 500, y=np.random.default_rng(0).normal(size=500))
    store(con, x=[constant + 0.001, constant], y=[0.0, 0.0])
    rows = call(con, "iforest", "t", ["x", "y"], reference="r", all_rows=True)
    assert by_id(rows)[0] == np.inf
    assert by_id(rows, "is_outlier") == [True, False]
    assert by_id(rows, "outlier_column")[0] == "x"


def test_rounding_in_a_constant_column_isolates_no_row(con):
    y = np.random.default_rng(0).normal(size=100)
    scores = []
    for first in (0.3, 0.1 + 0.2):
        store(con, x=[first] + [0.3] * 99, y=[0.0, *y[1:]])
        scores.append(by_id(call(con, "iforest", "t", ["x", "y"], trees=2000, all_rows=True))[0])
    assert scores[1] == pytest.approx(scores[0], abs=0.02)
