"""On clean normal groups, each test raises an alarm in about alpha of them."""

import numpy as np
import pytest
from support import store_points

GROUPS, ALPHA = 1200, 0.1


@pytest.mark.parametrize("size", [30, 100, 1000])
@pytest.mark.parametrize(
    "call",
    [
        "grubbs(t, 'c0'",
        "esd(t, 'c0'",
        "mahalanobis(t, ['c0', 'c1', 'c2']",
        "mahalanobis(t, ['c0', 'c1', 'c2'], robust := true",
    ],
)
def test_the_share_of_groups_with_an_alarm(con, call, size):
    store_points(con, np.random.default_rng(size).normal(size=(GROUPS * size, 3)), g=np.arange(GROUPS * size) // size)
    [(alarms,)] = con.execute(
        f"SELECT count(DISTINCT g) FROM outlier.{call}, alpha := {ALPHA}, group_by := 'g')"
    ).fetchall()
    assert 0.65 * ALPHA < alarms / GROUPS < 1.4 * ALPHA


def test_robust_with_few_rows_to_a_column(con):
    columns = store_points(con, np.random.default_rng(0).normal(size=(GROUPS * 30, 9)), g=np.arange(GROUPS * 30) // 30)
    text = "SELECT count(DISTINCT g) FROM outlier.mahalanobis(t, ?, robust := true, group_by := 'g')"
    assert 0.02 < con.execute(text, [columns]).fetchall()[0][0] / GROUPS < 0.09
