from itertools import permutations

import numpy as np
import pytest
from hosts import REFUSALS, REGISTERED, on
from sklearn.neighbors import LocalOutlierFactor
from support import by_id, call, store, store_points

pytestmark = on(*REGISTERED)


def test_ties_at_the_kth_distance_in_any_order(con):
    for order in list(permutations(range(4)))[::5]:
        store(con, id=order, x=[[0, 2, 4, 5][index] for index in order])
        assert by_id(call(con, "lof", k=1, all_rows=True)) == pytest.approx([1, 1.5, 1, 1])


def test_duplicates(con):
    store(con, x=[0, 0, 0, 1, 3, 7, 40])
    scores = [0.979, 0.979, 0.979, 1.091, 0.979, 1.742, 9.864]
    assert by_id(call(con, "lof", k=2, all_rows=True)) == pytest.approx(scores, abs=5e-4)


def test_too_few_locations(con):
    store(con, x=[4] * 30)
    assert by_id(call(con, "lof", all_rows=True)) == [1] * 30
    store(con, x=[4, 5] * 30)
    with pytest.raises(REFUSALS, match="k = 20 needs 21 different points"):
        call(con, "lof")


@pytest.mark.parametrize(("width", "metric"), [(3, "euclidean"), (30, "euclidean"), (5, "cosine")])
def test_scikit_learn_agrees_where_nothing_ties(con, width, metric):
    points = np.random.default_rng(width).normal(size=(2000, width))
    peer = LocalOutlierFactor(metric=metric, algorithm="brute" if metric == "cosine" else "kd_tree").fit(points)
    rows = call(con, "lof", "t", store_points(con, points), metric=metric, all_rows=True)
    assert by_id(rows) == pytest.approx(-peer.negative_outlier_factor_, rel=1e-7)
