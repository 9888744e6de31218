import re

import duckdb
import pytest
from support import store

import sql_outliers


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("knn(t, ['x', 'yy'])", r'(?s)"yy" not found.*"y"'),
        ("knn(t, 'x', group_by := 'labl')", r'(?s)"labl" not found.*"label"'),
        ("knn(t, ['x', 'label'])", 'Column "label" is VARCHAR, not a number.*cast it'),
        ("knn(t, 'x', k := 0)", "k must be a whole number from 1 .* but it is 0"),
        ("knn(t, 'x', k := -1)", "k must be"),
        ("knn(t, 'x', k := 1.5)", "k must be"),
        ("detect(t, threshold = 5)", "with :="),
        ("knn(t, 'x', k = 5)", "with :="),
        ("knn(t, 'x', metric = 'manhattan')", "with :="),
        ("knn(t, 'x', k = 5, n = 2)", "with :="),
        ("knn(t, 'x', threshold := 'nan'::DOUBLE)", "threshold must be a finite number"),
        ("knn(t, 'x', metric := 'taxi')", "metric must be one of 'euclidean'.*'taxi'"),
        ("knn(t, 'x', n := 1, threshold := 2)", "n and threshold compete"),
        ("knn(t, ['x', 'X'])", "different names"),
        ("knn(t, [])", "knn needs columns"),
        ("knn('select * from t', 'x')", "not a query.*CTE"),
        ("knn('t; DROP TABLE t', 'x')", "does not exist"),
        ("knn(t, 'x', algorithm := 'cells')", "serves distance only"),
        ("knn(t, 'x', metric := 'haversine')", "two columns"),
        ("knn(t, ['x', 'y'], metric := 'haversine', scale := 'std')", "no scale"),
        ("knn(t, ['y', 'x'], metric := 'haversine')", '"y" holds 120, which is no latitude'),
        ("grubbs(t, 'x', alpha := 2)", "alpha must be between 0 and 1"),
        ("mahalanobis(t, 'x', alpha := 0.1, threshold := 2)", "alpha and threshold compete"),
        ("mad(t, ['x', 'y'], min_value := 0)", "for one column"),
        ("iqr(t, 'x', min_value := 2, max_value := 1)", "min_value must not be above"),
        ("distance(t, 'x', k := 1)", "needs d.*choose_d"),
        ("distance(t, 'x', d := 1)", "one of k"),
        ("distance(t, 'x', d := 1, k := 1, p := 1)", "not k and p together"),
        ("distance(t, 'x', d := 1, p := 0.9)", "use fraction"),
        ("distance(t, 'x', d := 1, p := 3)", "p = 3 needs more rows.*only 3 rows"),
        ("distance(t, ['a', 'b', 'c', 'd', 'e'], d := 1, k := 1, algorithm := 'cells')", "up to 4 columns"),
    ],
)
def test_bad_calls_get_a_short_error_with_the_remedy(con, call, message):
    store(con, x=[1, 2, 3], y=[4, 5, 120], label=["a", "b", "c"])
    with pytest.raises(duckdb.Error) as raised:
        con.execute(f"FROM outlier.{call}").fetchall()
    assert re.search(message, str(raised.value))
    assert len(str(raised.value)) < 300
    assert con.execute("SELECT count(*) FROM t").fetchall() == [(3,)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrc": "cosine"}, "^knn has no option 'metrc'. Did you mean 'metric'"),
        ({"all_rows": "no"}, "^all_rows must be true or false"),
        ({"k": True}, "^k must be"),
        ({"k": 10**400}, "^k must be"),
        ({"k": 9}, "^No row could be judged"),
        ({"group_by": "nothing"}, '^Referenced column "nothing"'),
    ],
)
def test_python_raises_one_kind_of_error(con, options, message):
    store(con, x=[1, 2, 3])
    with pytest.raises(sql_outliers.OutlierError, match=message):
        sql_outliers.knn(con, "t", "x", **options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("[1], [1, 2]", "one length"),
        ("[1], [2], 'taxi'", "metric must be"),
        ("[91, 0], [0, 0], 'haversine'", "latitude"),
    ],
)
def test_point_distance_errors(con, arguments, message):
    with pytest.raises(duckdb.InvalidInputException, match=message):
        con.execute(f"SELECT outlier.point_distance({arguments})").fetchall()
