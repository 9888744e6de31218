import json
import math
import sqlite3

import numpy as np
import pandas as pd
import pytest
import vl_convert
from support import WEATHER

import sql_outliers


@pytest.fixture(params=["duckdb", "sqlite3"])
def source(request):
    """Noise in three columns. In `b` alone, the last row breaks the tie between `a` and `b`."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(600, 3)), columns=list("cab"))
    table["b"] = table["a"] + table["b"] / 20
    table.loc[599, ["a", "b"]] = 1.5, -1.5
    table["day"], table["g"] = pd.date_range("2024-01-01", periods=600), np.arange(600) % 2
    if request.param == "duckdb":
        return (table,)
    con = sqlite3.connect(":memory:")
    table.to_sql("t", con, index=False)
    return con, "t"


def drawn(chart):
    """Each mark's rows, by the mark's type; and the axes' titles. The chart must also render."""
    spec, marks, titles = chart.to_dict(), {}, []
    assert "<svg" in vl_convert.vegalite_to_svg(json.dumps(spec, allow_nan=False))
    for panel in spec.get("vconcat", [spec]):
        for layer in panel.get("layer", [panel]):
            marks.setdefault(layer["mark"]["type"], []).extend(spec["datasets"][layer["data"]["name"]])
            titles += [layer["encoding"][axis].get("title") for axis in "xy" if axis in layer["encoding"]]
    return marks, set(titles) - {None}


@pytest.mark.parametrize("threshold", [2.5, 9])
def test_a_histogram_counts_each_row_once_and_shows_the_range(source, threshold):
    result = sql_outliers.zscore(*source, "c", threshold=threshold)
    marks, _ = drawn(result.plot())
    band, *bars = marks["rect"]
    assert sum(bar["rows"] for bar in bars) + len(marks["point"]) == 600
    assert len(marks["point"]) == len(result)
    assert band["x2"] == pytest.approx(threshold, rel=0.1)


def test_the_pair_that_shows_the_outlier_and_its_ellipse(source):
    result = sql_outliers.mahalanobis(*source, ["c", "a", "b"])
    assert drawn(result.plot())[1] == {"a", "b"}
    assert drawn(sql_outliers.detect(*source).plot())[1] == {"a", "b"}


@pytest.mark.parametrize("robust", [False, True])
def test_the_ellipse_runs_where_the_score_is_the_threshold(robust):
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(300, 2)) @ [[1, 50], [0, 20]] + 1e6, columns=["x", "y"])
    outline = pd.DataFrame(
        drawn(sql_outliers.mahalanobis(table, ["x", "y"], threshold=3, robust=robust).plot())[0]["line"]
    )
    scores = sql_outliers.mahalanobis(outline, ["x", "y"], reference=table, robust=robust, all_rows=True).df()
    assert scores["outlier_score"].tolist() == pytest.approx([3] * len(outline))


@pytest.mark.parametrize("options", [{}, {"metric": "manhattan"}, {"metric": "haversine"}])
def test_circles_have_radius_d(source, options):
    d = 60 if options.get("metric") == "haversine" else 0.7
    result = sql_outliers.distance(*source, ["a", "b"], d=d, k=0, **options)
    marks, order = drawn(result.plot(["a", "b"]))[0], "xy"
    centre, con = [marks["point"][-1][axis] for axis in order], sql_outliers.connect()
    for corner in marks["line"][:65:8]:
        arguments = [centre, [corner[axis] for axis in order], options.get("metric", "euclidean")]
        assert con.execute("SELECT outlier.point_distance(?, ?, ?)", arguments).fetchone()[0] == pytest.approx(d)


def test_a_series_has_its_band_for_each_group(source):
    result = sql_outliers.series(*source, "c", order_by="day", group_by="g")
    marks, titles = drawn(result.plot())
    assert titles == {"day", "c"}
    assert (len(marks["area"]), len(marks["point"])) == (600 + result.judged, len(result))


def test_choose_d_plots_its_curve_and_profile_has_no_picture(source):
    result = sql_outliers.choose_d(*source, ["a", "b"])
    assert len(drawn(result.plot())[0]["line"]) == len(result)
    with pytest.raises(sql_outliers.OutlierError, match="profile has no picture"):
        sql_outliers.profile(*source).plot()


def test_a_large_table_gives_a_small_chart():
    con = sql_outliers.connect()
    con.execute("CREATE TABLE t AS SELECT random() AS x, random() AS y FROM range(300000)")
    assert len(sql_outliers.knn(con, "t", ["x", "y"], n=5000).plot().to_json()) < 2_000_000


def test_awkward_values_and_names():
    name = '</script><b>"\\ a.b[0]'
    table = pd.DataFrame({name: [*range(30), math.inf, None, 1e300], "five": 5})
    for result in (sql_outliers.mad(table, [name, "five"]), sql_outliers.knn(table, [name, "five"], k=1, n=2)):
        chart = result.plot()
        assert len(drawn(chart)[0]["point"]) == 2
        assert "</script><b>" not in chart.to_html()


def test_detect_draws_each_blamed_column_of_a_file_against_time():
    result = sql_outliers.detect(WEATHER)
    marks, titles = drawn(result.plot())
    blamed = result.df()["outlier_column"]
    assert titles == {"time_hour", *blamed.unique()[:4]}
    assert len(marks["point"]) == blamed.isin(titles).sum()


def test_detect_pairs_a_measure_with_no_calendar_part():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["a", "b"])
    table["month"], table.loc[0, "a"] = np.arange(600) % 12 + 1, 30
    assert drawn(sql_outliers.detect(table).plot())[1] == {"a", "b"}


def test_the_form_of_duckdbs_arrow_output_changes_no_picture():
    con, pictures = sql_outliers.connect(), []
    for views in (False, True):
        con.execute(f"SET arrow_output_version = '1.4'; SET produce_arrow_string_view = {views}")
        pictures.append(drawn(sql_outliers.mad(con, str(WEATHER), "wind_speed", group_by="origin").plot())[0]["point"])
    assert pictures[0] == pictures[1] != []
