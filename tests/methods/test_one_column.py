"""zscore, mad, iqr, grubbs and esd: their definitions, edge cases and published answers."""

import math
import subprocess
import sys

import numpy as np
import oracle
import pytest
from hosts import PLAIN, REFUSALS, REGISTERED, on
from support import by_id, call, column, query, store

from sql_outliers.kernels.stats.critical_values import grubbs_series

pytestmark = on(*REGISTERED, "reread", *PLAIN)

METHODS = ("zscore", "mad", "iqr", "grubbs", "esd")


@on(*REGISTERED)
def test_what_the_user_knows(con, data):
    rows = call(con, "zscore", data / "small" / "kantardzic_age.csv", "age", threshold=2, min_value=0)
    assert column(rows, "outlier_reason") == [
        "age -67 is below the normal range 0 to 131.4; 67 would fit (sign?)",
        "age 156 is above the normal range 0 to 131.4; 56 would fit (extra digit?)",
        "age 139 is above the normal range 0 to 131.4; 39 would fit (extra digit?)",
    ]
    assert (rows[0]["outlier_score"], rows[0]["outlier_low"]) == (math.inf, 0)
    assert (rows[0]["outlier_expected"], round(rows[0]["outlier_high"], 1)) == (pytest.approx(39.6), 131.4)


@pytest.mark.parametrize("method", METHODS)
def test_limits_hold_even_in_a_group_too_small_to_judge(con, method):
    store(con, x=[5, 120])
    assert column(call(con, method, max_value=100), "outlier_reason") == [
        "x 120 is above the normal range, which ends at 100"
    ]


@pytest.mark.parametrize("method", METHODS)
def test_rounding_is_not_spread(con, method):
    store(con, x=[0.3] * 19 + [0.1 + 0.2])
    assert call(con, method) == []


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("factor", "origin"), [(1e200, 0), (1e-200, 0), (1, 2**50 / 64)])
def test_scores_do_not_depend_on_units(con, method, factor, origin):
    values = np.append(np.arange(20.0) % 7, 40)
    store(con, x=values, y=values * factor + origin)
    plain, moved = (by_id(call(con, method, "t", name, all_rows=True)) for name in "xy")
    assert moved == pytest.approx(plain, rel=1e-9, abs=1e-12)


def test_a_group_that_can_never_flag(con):
    store(con, x=[10, 11, 9, 10, 11, 9, 10, 1000000])
    with pytest.raises(REFUSALS, match=r"8 rows cannot pass z = 2\.47.*grubbs or mad"):
        call(con, "zscore")
    assert column(call(con, "grubbs") + call(con, "mad"), "x") == [1000000] * 2


@pytest.mark.parametrize(
    ("values", "scores"), [([math.nan, 1, 2, 3], [None, 1, 0, 1]), ([3000000000, 3000000001, 3000000002], [1, 0, 1])]
)
def test_zscores(con, values, scores):
    store(con, x=values)
    assert by_id(call(con, "zscore", threshold=0.5, all_rows=True)) == scores


def test_zero_mad(con):
    store(con, x=[5, 5, 5, 5, 5, 6, 500])
    [row] = call(con, "mad")
    assert (row["x"], round(row["outlier_score"], 2)) == (500, 5.57)
    assert "the MAD is 0" in row["outlier_reason"]
    store(con, x=[5, 5, 5, 500])
    with pytest.raises(REFUSALS, match="4 rows cannot pass"):
        call(con, "mad")


def test_the_low_side(con):
    store(con, x=[10, 11, 9, 10, 12, -500])
    assert column(call(con, "mad"), "x") == [-500]


@pytest.mark.parametrize("batch", [[1000], [1000, 1001, 999, 3]])
def test_a_reference_is_not_refitted(con, batch):
    store(con, "r", x=[1, 2, 3, 4, 5])
    store(con, x=batch)
    assert round(by_id(call(con, "mad", reference="r"))[0], 1) == 672.5


def test_grubbs_uses_the_sample_deviation(con):
    store(con, x=[1, 2, 3, 4, 9])
    worst = call(con, "grubbs", all_rows=True)[-1]
    assert (worst["is_outlier"], round(worst["outlier_score"], 4), round(worst["outlier_critical"], 4)) == (
        False,
        1.6696,
        1.715,
    )


@on(*REGISTERED)
def test_esd_sees_through_masking(con):
    store(con, x=[50, 10, 11, 9, 51, 10, 12, 8, 10, 11])
    assert (column(call(con, "esd"), "x"), call(con, "grubbs")) == ([51, 50], [])
    assert "cap" in call(con, "esd", max_outliers=2)[0]["outlier_reason"]
    assert "cap" not in call(con, "esd")[0]["outlier_reason"]


@on(*REGISTERED)
def test_esd_stops_when_the_spread_runs_out(con):
    store(con, x=[5, 5, 5, 5, 5, 9])
    assert column(call(con, "esd", max_outliers=2), "x") == [9]


@on(*REGISTERED)
def test_esd_gives_equal_values_one_verdict(con):
    store(con, x=[*range(40), 900, 900])
    assert column(call(con, "esd", max_outliers=1), "x") == [900, 900]


def test_nists_grubbs_example(con, data, answers):
    answer = answers["small/nist_grubbs.csv"]
    [row] = call(con, "grubbs", data / "small" / "nist_grubbs.csv", "value", direction="high")
    assert [row["value"]] == answer["published"]["outliers"]
    assert row["outlier_score"] == pytest.approx(answer["published"]["G"], abs=1e-4)
    assert row["outlier_critical"] == pytest.approx(answer["published"]["critical_upper_one_sided"], abs=5e-4)


@on(*REGISTERED)
def test_rosners_example(con, data, answers):
    published, source = answers["small/rosner_esd.csv"]["published"], data / "small" / "rosner_esd.csv"
    assert column(call(con, "esd", source, "value"), "value") == [6.01, 5.42, 5.34]
    tested = [row for row in call(con, "esd", source, "value", all_rows=True) if row["outlier_statistic"]]
    tested.sort(key=lambda row: -row["outlier_critical"])
    assert column(tested, "outlier_statistic") == pytest.approx(published["R"], abs=1e-3)
    assert column(tested, "outlier_critical") == pytest.approx(published["lambda"], abs=1e-3)


@on("duckdb")
def test_the_table_of_critical_values(con, data):
    text = """
        SELECT critical, outlier.grubbs_critical(n, alpha_two_sided) AS two,
            outlier.grubbs_critical(n, alpha_one_sided, 'high') AS one
        FROM read_csv(?)
    """
    rows = query(con, text, [str(data / "small" / "grubbs_critical.csv")])
    for side in ("one", "two"):
        assert column(rows, side) == pytest.approx(column(rows, "critical"), abs=0.0015)


@on("duckdb")
def test_critical_values_at_any_size(con):
    text = "SELECT outlier.grubbs_critical(n, 1e-6) FROM unnest([2, NULL, 3, 1000000000]) AS sizes(n)"
    wanted = [None, None, *(pytest.approx(oracle.grubbs_critical(size, 1e-6), rel=1e-9) for size in (3, 10**9))]
    assert [value for (value,) in con.execute(text).fetchall()] == wanted
    with pytest.raises(REFUSALS, match="alpha must be"):
        con.execute("SELECT outlier.grubbs_critical(5, 2)").fetchall()


@pytest.mark.parametrize("name", ["numacc1", "numacc3"])
def test_numerical_accuracy(con, data, answers, name):
    published = answers[f"small/{name}.csv"]["published"]
    row = call(con, "zscore", data / "small" / f"{name}.csv", "value", threshold=0.5)[0]
    assert row["outlier_expected"] == pytest.approx(published["mean"], rel=1e-14)
    assert abs(row["value"] - published["mean"]) / row["outlier_score"] == pytest.approx(published["sd"], rel=1e-8)


@on("duckdb", "apsw", "plain_postgres")
def test_the_fastest_flight_to_atlanta(con, data):
    rows = call(
        con, "mad", data / "tables" / "flights.parquet", "air_time", group_by=["origin", "dest"], direction="low"
    )
    assert (rows[0]["origin"], rows[0]["dest"], rows[0]["air_time"], len(rows)) == ("LGA", "ATL", 65, 18)


@pytest.mark.parametrize(
    ("value", "hint"),
    [
        (-52.5, "; 52.5 would fit (sign?)"),
        (523.5, "; 52.35 would fit (decimal point?)"),
        (0.49, "; 49 would fit (decimal point?)"),
        (551, "; 51 would fit (extra digit?)"),
        (9999, "; it may stand for a missing value (sentinel?)"),
        (-1, "; it may stand for a missing value (sentinel?)"),
        (88.25, ""),
        (15, ""),
    ],
)
@on(*REGISTERED)
def test_typing_errors(con, value, hint):
    store(con, "r", x=range(40, 61))
    store(con, x=[value])
    [row] = call(con, "mad", reference="r")
    assert (
        row["outlier_reason"]
        == f"x {value} is {'above' if value > 50 else 'below'} the normal range 24.05 to 75.95{hint}"
    )


@on(*PLAIN)
@pytest.mark.parametrize("method", METHODS[:4])
@pytest.mark.parametrize("options", [{}, {"direction": "high", "group_by": "g"}, {"all_rows": True}])
def test_plain_sql_gives_the_same_ranges_and_shorter_reasons(con, database, method, options):
    registered = database.cursor()
    for connection in (con, registered):
        store(connection, "both", x=[*np.linspace(1, 2, 30), 7.77, math.inf], y=[*[5.0] * 29, 8.5, 5, 5], g=[1] * 32)
    rows, wanted = (call(connection, method, "both", ["x", "y"], **options) for connection in (con, registered))
    assert column(rows, "is_outlier").count(True) == 3
    for name in ("outlier_expected", "outlier_low", "outlier_high"):
        assert by_id(rows, name) == pytest.approx(by_id(wanted, name))
    for row, reason in zip(sorted(rows, key=lambda row: row["id"]), by_id(wanted, "outlier_reason"), strict=True):
        if reason and "above" in reason:
            note = reason[reason.index("; the ") :] if "; the " in reason else ""
            reason = f"{reason.partition('range')[0]}range, which ends at {row['outlier_high']:.6g}{note}"
        assert row["outlier_reason"] == reason


@pytest.mark.parametrize("alpha", [1.9, 0.05, 1e-4, 1e-30])
def test_the_series_for_grubbs_critical_values(alpha):
    sizes, series = np.array([*range(3, 300), *np.logspace(3, 13, 50).round()]), grubbs_series(alpha)
    found = np.polynomial.chebyshev.chebval((np.log(np.log(sizes - 1)) - series.middle) / series.reach, series.weights)
    assert found == pytest.approx([oracle.grubbs_critical(size, alpha) for size in sizes], rel=1e-10)


def test_the_sql_methods_never_import_numba():
    program = """
import sys, sql_outliers
con = sql_outliers.connect()
con.execute("CREATE TABLE t AS SELECT range ** 9 AS x FROM range(99)")
for method in ("zscore", "mad", "iqr", "grubbs"):
    assert con.execute(f"FROM outlier.{method}(t, 'x')").fetchall()
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
