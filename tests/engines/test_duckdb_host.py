"""Registration, sources, and the ways in which DuckDB could make a call go silently wrong."""

import gc
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hosts import on
from support import call, column, query, store
from threadpoolctl import threadpool_info

import sql_outliers
from sql_outliers.engines.duckdb import core_step

NUMBERS = "SELECT unnest([1, 2, 3, 99]) AS x"
TOP = "SELECT x FROM outlier.knn('t', 'x', k := 1, n := 1)"


def test_registering_is_idempotent_thread_safe_and_outlives_its_connection():
    con = duckdb.connect()
    con.execute(f"CREATE TABLE t AS {NUMBERS}")

    def use(cursor):
        with cursor:
            return sql_outliers.register(cursor).execute(TOP).fetchall()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(use, [con.cursor() for _ in range(8)])) == [[(99,)]] * 8
    gc.collect()
    assert con.execute(TOP).fetchall() == [(99,)]


def test_registering_leaves_a_transaction_and_a_result_alone():
    con = duckdb.connect()
    pending = con.execute("BEGIN; CREATE TABLE t AS FROM (VALUES (1), (2), (99)) AS v(x); SELECT 42")
    sql_outliers.register(con)
    assert pending.fetchall() == [(42,)]
    assert con.execute(TOP).fetchall() == [(99,)]
    assert con.execute("ROLLBACK; SHOW TABLES").fetchall() == []


@pytest.mark.parametrize(("source", "name"), [("nope", "x"), ("t", "nope")])
def test_a_misspelt_name_from_python_leaves_the_transaction_whole(source, name):
    con = sql_outliers.connect()
    con.execute(f"BEGIN; CREATE TABLE t AS {NUMBERS}")
    with pytest.raises(sql_outliers.OutlierError, match="nope"):
        sql_outliers.knn(con, source, name, k=1)
    con.commit()
    assert sql_outliers.knn(con, "t", "x", k=1, n=1).fetchall()[0][0] == 99


def test_a_transaction_that_cannot_see_the_functions_is_told_why():
    con = duckdb.connect()
    con.execute(f"BEGIN; CREATE VIEW t AS {NUMBERS}; FROM t WHERE abs(x) > 0").fetchall()
    with pytest.raises(sql_outliers.OutlierError, match="Commit it"):
        sql_outliers.knn(con, "t", "x", k=1)
    con.commit()
    assert sql_outliers.knn(con, "t", "x", k=1, n=1).fetchall()[0][0] == 99


def test_a_read_only_database_is_not_changed(tmp_path):
    path = tmp_path / "store.duckdb"
    with duckdb.connect(path) as con:
        con.execute(f"CREATE TABLE t AS {NUMBERS}")
    before = path.read_bytes()
    for read_only in (True, False):
        with sql_outliers.connect(path, read_only=read_only) as con:
            assert con.execute(TOP).fetchall() == [(99,)]
    assert path.read_bytes() == before


@pytest.mark.parametrize("rival", ["CREATE SCHEMA outlier", "ATTACH ':memory:' AS Outlier"])
def test_a_name_that_is_taken(rival):
    con = duckdb.connect()
    con.execute(f"{rival}; CREATE TABLE t AS {NUMBERS}")
    with pytest.raises(sql_outliers.OutlierError, match="namespace="):
        sql_outliers.register(con)
    assert sql_outliers.knn(con, "t", "x", k=1, n=1).fetchall()[0][0] == 99
    assert sql_outliers.register(con, namespace="odd").execute(TOP.replace("outlier", "odd")).fetchall() == [(99,)]


def test_every_kind_of_source(con, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"x": [1, 2, 3, 99]})  # noqa: F841 (DuckDB finds it by name)
    con.execute(f'CREATE TABLE t AS {NUMBERS}; CREATE VIEW v AS FROM t; CREATE TEMP TABLE "a.b" AS FROM t')
    con.execute("COPY t TO 't.parquet'; COPY t TO 'my t.v1.2.csv'; COPY t TO 'it''s.csv'")
    paths = ["'t.parquet'", "'./t.parquet'", f"'{tmp_path}/*.parquet'", "'my t.v1.2.csv'", "'it''s.csv'"]
    for source in ["t", "'v'", "'test.t'", "'memory.test.T'", "'\"a.b\"'", "frame", "recent", *paths]:
        found = con.execute(f"WITH recent AS (FROM t) SELECT x FROM outlier.knn({source}, 'x', k := 1, n := 1)")
        assert found.fetchall() == [(99,)], source


def test_a_cte_may_read_a_table_named_like_a_step(con):
    con.execute(f"CREATE TABLE points AS {NUMBERS}; CREATE TABLE source AS FROM points")
    text = """
        WITH a AS (FROM points), b AS (FROM source WHERE x < 9)
        SELECT x FROM outlier.knn(a, 'x', k := 1, n := 1, reference := b)
    """
    assert con.execute(text).fetchall() == [(99,)]


@on("duckdb", "reread")
def test_a_filter_on_the_result_runs_the_kernel_once(con, monkeypatch):
    store(con, x=[1, 2, 3, 99])
    calls, answer = [], core_step.answer
    monkeypatch.setattr(core_step, "answer", lambda *arguments: calls.append(1) or answer(*arguments))
    assert con.execute(f"{TOP} WHERE outlier_score > 5 AND outlier_reason LIKE 'x%'").fetchall() == [(99,)]
    assert calls == [1]


def test_an_arrow_stream_is_read_once(con):
    stream = pa.table({"x": [1, 2, 3, 99]}).to_reader()  # noqa: F841
    assert con.execute(TOP.replace("'t'", "stream")).fetchall() == [(99,)]


@pytest.mark.parametrize(
    "around",
    [
        "SELECT count(*) FROM {}",
        "FROM {} WHERE x > 100",
        "FROM {} WHERE outlier_score > 1 LIMIT 1",
        "FROM {} WHERE NOT is_outlier",
        "SELECT id, outlier_reason FROM {}",
        "FROM t WHERE id NOT IN (SELECT id FROM {})",
        "FROM t AS own WHERE NOT EXISTS (FROM {} AS odd WHERE odd.id = own.id)",
    ],
)
@on("duckdb", "reread", "spooled")
def test_no_query_around_a_call_loses_its_error(con, around):
    store(con, x=[1, 2, 3], text=["a", "b", "c"])
    for call_text, message in [
        ("knn('t', 'x', k := 9)", "No row could be judged"),
        ("knn('t', 'x', k := 9, algorithm := 'nested_loop')", "No row could be judged"),
        ("zscore('t', 'x')", "No row could be judged"),
        ("mad('t', 'x', group_by := 'text')", "No row could be judged"),
        ("knn('t', 'x', k := 0)", "k must be"),
        ("knn('t', 'text')", "is VARCHAR"),
        ("knn('t', 'text', all_rows := true)", "is VARCHAR"),
        ("mad('t', 'text')", "is VARCHAR"),
    ]:
        with pytest.raises(duckdb.InvalidInputException, match=message):
            con.execute(around.format(f"outlier.{call_text}")).fetchall()


@pytest.mark.parametrize("options", ["", ", all_rows := true", ", algorithm := 'nested_loop'"])
def test_a_misspelt_column_does_not_bind_to_an_outer_query(con, options):
    store(con, x=[1, 2, 3])
    with pytest.raises(duckdb.BinderException, match="outside"):
        con.execute(
            f"SELECT (SELECT count(*) FROM outlier.knn(t, 'outside', k := 1{options})) FROM (SELECT 1 AS outside)"
        )


@pytest.mark.parametrize("keeps_order", [False, True])
def test_all_rows_keep_their_own_scores_with_or_without_insertion_order(keeps_order):
    con = sql_outliers.connect(config={"threads": 8, "preserve_insertion_order": keeps_order})
    con.execute("CREATE TABLE t AS SELECT range::DOUBLE ** 2 AS x FROM range(1, 400000)")
    con.execute("CREATE VIEW halves AS FROM t WHERE x < 4e10 UNION ALL FROM t WHERE x >= 4e10")
    scores = "outlier.knn(halves, 'x', k := 1, all_rows := true)"
    wrong = "outlier_score <> greatest(2 * sqrt(x) - 1, 3) OR outlier_rank <> 400000 - greatest(sqrt(x), 2)"
    assert con.execute(f"SELECT count(*), count(*) FILTER ({wrong}) FROM {scores}").fetchall() == [(399999, 0)]


def test_the_order_survives_a_filter_and_the_users_settings():
    con = sql_outliers.connect()
    con.execute("SET default_order = 'DESC'; SET default_null_order = 'NULLS_FIRST'; SET integer_division = true")
    store(con, x=[50, None, 1, 2, 4, 500])
    rows = query(con, "FROM outlier.knn(t, 'x', k := 1, all_rows := true, scale := 'winsorized') WHERE id <> 2")
    assert column(rows, "x") == [50, None, 2, 4, 500]
    assert call(con, "distance", d=3, fraction=0.7, algorithm="cells")[0]["outlier_score"] == 0.8


def test_matrix_products_keep_to_the_threads_allowed_and_then_get_theirs_back(monkeypatch):
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    con, seen, eigh = sql_outliers.connect(config={"threads": 1}), [], np.linalg.eigh
    store(con, x=[1, 2, 4, 3, 9, 5], y=[2, 1, 3, 7, 4, 4])
    call(con, "mahalanobis", "t", ["x", "y"])
    before = blas_threads()
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: seen.append(blas_threads()) or eigh(matrix))
    call(con, "mahalanobis", "t", ["x", "y"])
    assert (seen[0], blas_threads()) == ({1}, before)


def test_many_threads_on_one_database_get_one_answer():
    con = sql_outliers.connect(config={"threads": 4})
    con.execute("CREATE TABLE t AS SELECT range AS id, tan(range) AS x, tan(range * 7) AS y FROM range(30000)")
    calls = ["knn(t, ['x', 'y'])", "lof(t, ['x', 'y'])", "mad(t, x, threshold := 99)", "detect(t)"]

    def flagged(call):
        with con.cursor() as cursor:
            return cursor.execute(f"SELECT id FROM outlier.{call} ORDER BY id").fetchall()

    alone = list(map(flagged, calls))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(flagged, calls * 6)) == alone * 6
    assert all(alone)


@pytest.mark.parametrize("closes", [True, False])
def test_a_closed_or_dropped_connection_lets_go_of_its_file(tmp_path, closes):
    con = sql_outliers.connect(tmp_path / "a.duckdb")
    con.execute(f"CREATE TABLE t AS {NUMBERS}").execute(TOP).fetchall()
    if closes:
        con.close()
    else:
        del con
    duckdb.connect(tmp_path / "a.duckdb", read_only=True).close()
