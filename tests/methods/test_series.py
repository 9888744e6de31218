import datetime
import math

import numpy as np
import pytest
from hosts import REFUSALS, REGISTERED, on
from support import by_id, call, column, query, store

pytestmark = on(*REGISTERED)

WEEK = [100, 102, 98, 101, 99, 20, 21]


def series(con, source="t", columns="x", order_by="id", **options):
    return call(con, "series", source, columns, order_by=order_by, **options)


def test_seasons_do_not_hide_a_fault(con):
    store(con, x=WEEK * 9 + [*WEEK[:5], 100, 21])
    [row] = series(con, period=7)
    assert (row["id"], row["outlier_expected"], row["outlier_column"]) == (68, 20, "x")
    assert row["outlier_reason"].startswith("x 100, expected about 20")


@pytest.mark.parametrize(
    "time",
    [
        "DATE '2020-01-31' + to_months(id::INTEGER)",
        "DATE '2020-01-01' + id::INTEGER",
        "to_timestamp(id * 3600 + id % 5)",
        "id / 10",
    ],
)
@pytest.mark.parametrize("missing", ["1", "30, 31, 50"])
def test_missing_steps_do_not_shift_the_phase(con, time, missing):
    store(con, x=WEEK * 11 + [*WEEK[:5], 100, 21])
    con.execute(f"CREATE TABLE timed AS SELECT *, {time} AS moment FROM t WHERE id NOT IN ({missing})")
    assert column(series(con, "timed", order_by="moment", period=7), "id") == [82]


@pytest.mark.parametrize("period", [1, 7, 24])
def test_a_steady_trend_raises_no_alarm(con, period):
    store(con, x=np.arange(500) * 0.1 - 20 + np.arange(500) % period)
    assert series(con, period=period) == []


def test_later_rows_never_change_a_score(con):
    steps = np.append(np.arange(80) * 2, 160 + np.arange(200))
    store(con, x=np.random.default_rng(0).normal(size=280), step=steps)
    con.execute("CREATE TABLE early AS FROM t WHERE id < 90")
    early, whole = (by_id(series(con, source, order_by="step", period=4, all_rows=True)) for source in ("early", "t"))
    assert early == whole[:90]
    assert None not in whole[-100:]


@on("duckdb")
def test_pure_noise_is_seldom_flagged(con):
    store(con, x=np.random.default_rng(1).normal(size=200_000), g=np.arange(200_000) // 100)
    verdicts = [
        row["is_outlier"] for row in series(con, group_by="g", period=7, all_rows=True) if row["is_outlier"] is not None
    ]
    assert 0 < np.mean(verdicts) < 0.005


def test_one_column_options_and_several_columns(con):
    x, y = np.array(WEEK * 12, float), np.array(WEEK * 12, float)
    x[60], x[70], y[75], y[5] = x[60] + 2, x[70] - 50, 500, math.inf
    store(con, x=x, y=y)
    assert by_id(series(con, period=7), "id") == [60, 70]
    assert (
        by_id(series(con, period=7, min_change=3), "id") == by_id(series(con, period=7, direction="low"), "id") == [70]
    )
    assert len(series(con, period=7, min_value=20.5)) == 2 + 12
    assert by_id(series(con, "t", ["x", "y"], period=7), "outlier_column") == ["y", "x", "x", "y"]


def test_rows_that_cannot_be_judged_say_why(con):
    store(con, x=[1.0] * 30 + [None, 1, 1, 1], step=[*range(31), 40, 40, None])
    reasons = by_id(series(con, order_by="step", all_rows=True), "outlier_reason")
    assert "needs 23 earlier values" in reasons[22]
    assert reasons[23:31] == [None] * 7 + ["not judged: its value is missing"]
    assert all("another row has it too" in reason for reason in reasons[31:])
    with pytest.raises(REFUSALS, match="No row could be judged: .*group_by"):
        series(con, order_by="x")
    con.execute("DELETE FROM t")
    assert series(con) == []


@on("duckdb")
def test_taxi_holidays_and_lost_rows(con, data):
    text = "CREATE TABLE t AS SELECT timestamp::DATE AS day, sum(value) AS x FROM read_parquet(?) GROUP BY day"
    con.execute(text, [str(data / "tables" / "nab_nyc_taxi.parquet")])
    days = column(series(con, order_by="day", period=7), "day")
    assert {datetime.date(2014, 12, 25), datetime.date(2015, 1, 27), datetime.date(2014, 11, 27)} <= set(days[:5])
    assert len(days) <= 16
    text = """
        WITH spoilt AS (SELECT lost.day AS lost, t.day, if(t.day = lost.day, 0.7, 1) * t.x AS x FROM t, t AS lost)
        SELECT avg(is_outlier::INTEGER) AS caught
        FROM outlier.series(spoilt, x, order_by := day, group_by := lost, period := 7, all_rows := true)
        WHERE day = lost
    """
    assert query(con, text)[0]["caught"] >= 0.8
