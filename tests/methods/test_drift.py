import duckdb
import numpy as np
import pytest
from support import query, store


@pytest.fixture
def orders(con):
    random, size = np.random.default_rng(0), 41 * 500
    amounts = np.where(random.random(size) < 0.02, np.nan, random.lognormal(3, 0.5, size))
    status = random.choice(["paid", "open", "void"], size, p=[0.7, 0.2, 0.1])
    store(con, "orders", day=np.datetime64("2024-01-01") + np.arange(size) // 500, amount=amounts, status=status)
    con.execute("CREATE TABLE old AS FROM orders WHERE id < 20000; CREATE TABLE today AS FROM orders WHERE id >= 20000")


def drift(con, new, options=""):
    return query(con, f"WITH new AS ({new}) FROM outlier.drift(new, old, 'day'{options})")


def failures(con, new, options=""):
    return {
        (row["column_name"], row["measure"]): row["reason"]
        for row in drift(con, new, options)
        if row["verdict"] == "fail"
    }


def test_an_ordinary_batch_passes_every_measure(con, orders):
    rows = drift(con, "FROM today")
    assert [(row["column_name"], row["measure"]) for row in rows] == [
        (None, "row count"),
        *(("amount", measure) for measure in ("share missing", "share out of range", "distribution distance")),
        *(("status", measure) for measure in ("share missing", "new categories", "distribution distance")),
        ("id", "share missing"),
    ]
    assert all(row["verdict"] == "pass" and row["low"] <= row["value"] <= row["high"] for row in rows)
    assert (rows[0]["batch"], rows[0]["value"], rows[0]["reason"]) == (
        "2024-02-10",
        500,
        "500 rows, where 450 to 550 is normal",
    )


@pytest.mark.parametrize(
    ("new", "failed", "words"),
    [
        ("FROM today LIMIT 300", (None, "row count"), "300 rows"),
        ("FROM today LIMIT 0", (None, "row count"), "0 rows"),
        (
            "SELECT * REPLACE (if(id % 5 = 0, NULL, amount) AS amount) FROM today",
            ("amount", "share missing"),
            "% missing",
        ),
        ("SELECT * REPLACE (NULL::TEXT AS amount) FROM today", ("amount", "share missing"), "100.0% missing"),
        (
            "SELECT * REPLACE (if(id % 20 = 0, -1, amount) AS amount) FROM today",
            ("amount", "share out of range"),
            "runs from",
        ),
        ("SELECT * REPLACE (amount * 1.35 AS amount) FROM today", ("amount", "distribution distance"), "its median is"),
        (
            "SELECT * REPLACE (if(id % 50 = 0, 'PAID', status) AS status) FROM today",
            ("status", "new categories"),
            "'PAID'",
        ),
        ("SELECT * REPLACE ('void' AS status) FROM today", ("status", "distribution distance"), "'void' is 100% of it"),
        ("SELECT * EXCLUDE (status) FROM today", ("status", "type"), "is not in the source"),
        ("SELECT * REPLACE (amount::TEXT AS amount) FROM today", ("amount", "type"), "is text in the source"),
    ],
)
def test_each_fault_fails_its_own_measure(con, orders, new, failed, words):
    found = failures(con, new)
    assert list(found) == [failed]
    assert words in found[failed]


def test_the_limit_is_the_references_own_variation(con, orders):
    shifted = "SELECT * REPLACE (amount * 1.35 AS amount) FROM today"
    assert failures(con, shifted, ", columns := 'status'") == {}
    con.execute("UPDATE old SET amount = amount * (0.7 + 0.15 * (id // 500 % 5))")
    assert failures(con, shifted) == {}


def test_several_batches_or_none_named(con, orders):
    assert len({row["batch"] for row in drift(con, "FROM orders WHERE id >= 19000")}) == 3
    assert failures(con, "SELECT * EXCLUDE (day) FROM today") == {}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("old, 'dya'", "no column 'dya'"), ("today, 'day'", "needs 5 to .* reference has 1,"), ("old", "needs batch_by")],
)
def test_errors(con, orders, arguments, message):
    with pytest.raises(duckdb.InvalidInputException, match=message):
        con.execute(f"SELECT count(*) FROM outlier.drift(today, {arguments})").fetchall()


def test_flights(con, data):
    text = "CREATE TABLE flights AS SELECT *, make_date(year, month, day) AS date FROM read_parquet(?)"
    con.execute(text, [str(data / "tables" / "flights.parquet")])

    def failed_days(new, old="dayofyear(date) <= 252"):
        text = f"WITH new AS ({new}), old AS (FROM flights WHERE {old}) FROM outlier.drift(new, old, date)"
        return {row["batch"] for row in query(con, text) if row["verdict"] == "fail"}

    later = "FROM flights WHERE dayofyear(date) > 252"
    assert len(failed_days(later)) < 0.05 * 113
    for change in ("air_time / 60 AS air_time", "distance * 1.609 AS distance"):
        assert len(failed_days(f"SELECT * REPLACE ({change}) {later}")) == 113
    assert failed_days("FROM flights WHERE date = '2013-02-09'", "month = 1") == {"2013-02-09"}
