"""Columns and settings with which DuckDB hands over values in unusual forms."""

import duckdb
import numpy as np
import pytest
from hosts import on
from support import by_id, call, column, store

import sql_outliers

ODD_COLUMNS = """
    union_value(a := range) AS one_of, {'a': range} AS record, MAP {range: 'a'} AS pairs, [range::VARCHAR] AS items,
    range::VARCHAR::BLOB AS bytes, uuid() AS code, range::BIT AS bits, 'a'::ENUM('a', 'b') AS label,
    range % 2 = 0 AS flag,
    json_object('a', range) AS document, repeat(md5(range::VARCHAR), 40) AS essay
"""
SETTINGS = [
    {"arrow_output_list_view": True, "produce_arrow_string_view": True, "arrow_output_version": "1.4"},
    {"arrow_output_version": "1.5", "arrow_large_buffer_size": True},
    {"arrow_lossless_conversion": True},
    {"explain_output": "all", "preserve_insertion_order": False, "default_order": "DESC"},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=lambda settings: next(iter(settings)))
@pytest.mark.parametrize("source", ["t", "seen"])
def test_no_setting_changes_an_answer(settings, source):
    con = sql_outliers.connect()
    for name, value in settings.items():
        con.execute(f"SET {name} = '{value}'")
    con.execute(f"""
        CREATE TABLE t AS SELECT range AS id, if(range = 5, 900, 50 + range % 7 / 3)::DECIMAL(7, 2) AS x,
            [x, 1]::DOUBLE[] AS e, x::HUGEINT AS huge, {ODD_COLUMNS}
        FROM range(500);
        CREATE VIEW seen AS FROM t
    """)
    calls = {"detect": ["x"], "mad": ["x", "huge", "flag"], "esd": ["x"], "knn": ["e", "huge", "flag"]}
    for method, columns in calls.items():
        options = {"threshold": 99} if method in ("knn", "mad") else {}
        result = getattr(sql_outliers, method)(con, source, columns, **options)
        assert (result.arrow()["id"].to_pylist(), result.judged) == ([5], 500), method
        assert column(call(con, method, source, columns, **options), "id") == [5], method
        everything = getattr(sql_outliers, method)(con, source, columns, all_rows=True, **options)
        assert (list(everything.df().query("is_outlier")["id"]), everything.summary()) == ([5], result.summary())


@on("duckdb", "spooled")
def test_columns_that_detect_skips_change_nothing(con):
    measure = "50 + range % 7 / 3 + if(range = 5, 900, 0)"
    con.execute(f"CREATE TABLE t AS SELECT range AS id, {measure} AS x, {ODD_COLUMNS} FROM range(500)")
    assert con.execute("SELECT id, length(essay), one_of FROM outlier.detect(t)").fetchall() == [(5, 1280, 5)]


def test_text_in_two_sorted_runs(con):
    names = [f"item {number:06}" for start in (0, 1) for number in range(start, 2000, 2)]
    store(con, item=names, x=np.random.default_rng(0).normal(size=2000))
    assert con.execute("FROM outlier.detect(t)").fetchall() == []


@on("duckdb", "reread")
@pytest.mark.parametrize("kind", ["BIGNUM", "DECIMAL(38, 0)", "HUGEINT"])
def test_numbers_of_any_size_and_sign(con, kind):
    value = f"((range - 9) * 1e20::HUGEINT)::{kind}"
    con.execute(f"CREATE TABLE t AS SELECT range AS id, {value} AS x FROM range(19)")
    scores = by_id(call(con, "mad", all_rows=True))
    assert scores == pytest.approx([abs(number - 9) / 5 / 1.4826 for number in range(19)])


def test_a_source_and_a_reference_keep_their_own_types(con):
    con.execute("CREATE TABLE r AS SELECT range::FLOAT AS x FROM range(9); CREATE TABLE t AS SELECT 123456789 AS x")
    assert column(call(con, "knn", reference="r", k=1), "outlier_score") == [123456781]


@on("reread")
@pytest.mark.parametrize("method", ["mad", "iqr"])
@pytest.mark.parametrize("shape", ["smooth", "ties", "sorted", "misleading"])
def test_bracketed_quantiles_are_exact(con, method, shape):
    """The last has other values in the very rows that are sampled, so that every bracket misses."""
    values = {
        "smooth": "tan(range)",
        "ties": "round(tan(range))",
        "sorted": "range ** 5",
        "misleading": f"tan(range) + if(hash(range) < {2**56}, 999, 0)",
    }
    con.execute(f"CREATE TABLE t AS SELECT range AS id, {values[shape]} AS x, tan(range * 3) AS y FROM range(200001)")
    x = con.execute("SELECT x FROM t").fetchnumpy()["x"]
    lower, centre, upper = np.quantile(x, [0.25, 0.5, 0.75])
    high = upper + 1.5 * (upper - lower) if method == "iqr" else centre + 3.5 * 1.4826 * np.median(abs(x - centre))
    for columns in (["x"], ["y", "x"]):
        query = f"SELECT DISTINCT outlier_expected, outlier_high FROM outlier.{method}(t, ?) WHERE outlier_column = 'x'"
        assert con.execute(query, [columns]).fetchall() == [pytest.approx((centre, high), rel=1e-12)]


def test_a_python_call_reads_one_state_of_the_table(monkeypatch):
    from sql_outliers.engines.duckdb import export

    con, answer = sql_outliers.connect(), export.answer
    store(con, x=[1, 2, 3, 99])
    monkeypatch.setattr(export, "MOST_CELLS_READ_WHOLE", 0)
    monkeypatch.setattr(export, "answer", lambda *given: con.cursor().execute("DELETE FROM t") and answer(*given))
    assert sql_outliers.knn(con, "t", "x", k=1, n=1).fetchall()[0][:2] == (99, 3)
    with pytest.raises(duckdb.TransactionException, match="no transaction is active"):
        con.execute("COMMIT")
