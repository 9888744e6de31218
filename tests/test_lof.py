from itertools import permutations

import numpy as np
import oracle
import pytest
from cases import Case
from hosts import REFUSALS, REGISTERED, on
from sklearn.neighbors import LocalOutlierFactor
from support import by_id, call, store, store_points

pytestmark = on(*REGISTERED)


@pytest.mark.parametrize("seed", range(50))
def test_against_the_definition(con, seed):
    case = Case(con, seed, most_rows=150)
    if seed // 5 % 5 in (1, 3) or case.metric == "cosine":
        # The factor jumps where distances tie, so the oracle must round as the product does.
        case = Case(con, seed, most_rows=150, metrics=["euclidean", "manhattan", "chebyshev"] * 2)
        case.space["scale"] = "none"
    k = case.pick(1, 3, 8, 35)
    score = oracle.lof(k, case.metric)
    scores = oracle.score_rows(score, case.points, case.groups, case.reference, **case.space)
    rivals = case.reference and (oracle.score_rows(score, *case.reference, **case.space), case.reference[1])
    cut = case.pick({"n": 3}, {"n": 1, "per_group": True}, {"threshold": 1.3})
    verdicts = oracle.verdicts(scores, case.groups, rivals=rivals, **cut)
    verdicts = [
        verdict and "either" if score == 1 else verdict for score, verdict in zip(scores, verdicts, strict=True)
    ]
    case.check("lof", scores, verdicts, k=k, **cut, **case.space)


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
