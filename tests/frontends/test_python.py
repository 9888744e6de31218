import inspect

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from support import store

import sql_outliers
from sql_outliers.methods import METHODS, SCALARS


def test_a_result_can_be_read_in_every_form_after_the_connection_closes():
    with duckdb.connect() as con:
        store(con, x=[1, 2, None, 99])
        assert con.execute("FROM t").fetchone() == (1, 0)
        result = sql_outliers.knn(con, "t", "x", k=1, n=1)
        through_sql = con.execute("FROM outlier.knn(t, 'x', k := 1, n := 1)").fetchall()
    assert result.fetchall() == through_sql
    assert list(result.df()["x"]) == result.arrow()["x"].to_pylist() == [99]
    assert (len(result), result.judged, result.unjudged) == (1, 3, 1)
    assert "99" in repr(result)


def test_data_frames_by_name_and_by_value(con):
    readings = pd.DataFrame({"x": [1, 2, 99]})
    for source in ("readings", readings, pa.table(readings)):
        assert sql_outliers.knn(con, source, "x", k=1, n=1).fetchall()[0][0] == 99


@pytest.mark.parametrize("algorithm", ["nested_loop", "cells"])
def test_sql_without_a_kernel_runs_on_a_plain_connection(con, algorithm):
    plain, options = duckdb.connect(), {"d": 86400, "k": 0, "algorithm": algorithm}
    for connection in (con, plain):
        connection.execute("CREATE TABLE t AS SELECT 86400 * x AS day, x / 2 AS x FROM unnest([0, 0, 40]) AS u(x)")
    [row] = plain.execute(sql_outliers.sql("distance", "t", ["day", "x"], **options)).fetchall()
    assert row == sql_outliers.distance(con, "t", ["day", "x"], d=86400, k=0).fetchall()[0]
    assert row[-3] == "day 3456000, expected about 0; 0 of 2 other rows within 86400"


def test_sql_with_a_kernel_runs_on_a_registered_connection(con):
    store(con, x=[1, 2, 99])
    assert con.execute(sql_outliers.sql("knn", "t", ["x"], k=1, n=1)).fetchone()[0] == 99
    with pytest.raises(sql_outliers.OutlierError, match="no dialect 'oracle'"):
        sql_outliers.sql("knn", "t", "x", dialect="oracle")


def test_functions_and_help_follow_the_registry(con):
    assert [row[0] for row in sql_outliers.help(con).fetchall()] == [*METHODS, *SCALARS]
    assert inspect.signature(sql_outliers.knn).parameters["k"].default == 5
    assert "own neighbour" in sql_outliers.knn.__doc__
