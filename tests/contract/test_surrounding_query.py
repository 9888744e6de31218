"""A call gives the same rows, or the same error, whatever its source is and whatever query surrounds it.

Each seed draws a method, a size, a kind of source and a fault, and runs several queries. The outliers are planted so
far out that every method must find exactly those. SQL_OUTLIERS_QUERIES=2000 runs more seeds, and 17-17 runs one.
"""

import os
import random
import sqlite3
from typing import NamedTuple

import apsw
import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sql_outliers
from sql_outliers.engines.duckdb import memory, routes, spool
from sql_outliers.planner.quoting import literal

FIRST, _, LAST = os.environ.get("SQL_OUTLIERS_QUERIES", "45").rpartition("-")
SEEDS = range(int(FIRST), int(LAST) + 1) if FIRST else range(int(LAST))
PLANTED = 3
CORRELATED = "SELECT count(*) FROM everyone AS e WHERE EXISTS (SELECT 1 FROM {odd} AS o WHERE o.id = e.id)"
CALLS = {
    "zscore": {"columns": "x"},
    "mad": {"columns": ["x", "y"]},
    "iqr": {"columns": "x"},
    "esd": {"columns": "x"},
    "knn": {"columns": ["x", "y"], "n": PLANTED},
    "distance": {"columns": ["x", "y"], "d": 500, "k": 5},
    "mahalanobis": {"columns": ["x", "y"], "threshold": 4},
    "detect": {"columns": "x"},
}
# What spoils the call, and what its error says. Some are found while planning, and others only once the rows are read.
FAULTS = [
    ({"columns": "blank"}, "No row could be judged"),
    ({"columns": "blank"}, "No row could be judged"),
    ({"columns": "absent"}, "absent"),
    ({"columns": "note"}, "note"),
    ({"columns": ["x", "X"]}, "columns must be"),
]


class Case(NamedTuple):
    method: str
    options: dict
    rows: pa.Table
    planted: list  # the outliers' ids
    error: str | None


def draw(dice, sizes):
    size, random = dice.choice(sizes), np.random.default_rng(dice.getrandbits(32))
    ids, x, places = random.permutation(size) + 1, random.uniform(0, 100, size), dice.sample(range(size), PLANTED + 2)
    x[places[:PLANTED]] = [-1e5, 1.1e5, 1.2e5]
    columns = {
        "id": ids,
        "x": pa.array(x, mask=np.isin(np.arange(size), places[PLANTED:])),
        "y": random.uniform(0, 100, size),
        "g": ids % 2,
        "blank": pa.nulls(size, pa.float64()),
        "note": np.char.add("row ", ids.astype(str)),
    }
    method = dice.choice(list(CALLS))
    options, error = dict(CALLS[method]), None
    if method != "detect" and dice.random() < 0.3:
        options["group_by"] = "g"
    if dice.random() < 0.3:
        options["all_rows"] = True
    if method != "detect" and dice.random() < 0.35:
        spoilt, error = dice.choice(FAULTS)
        options |= spoilt
        if spoilt["columns"] == "blank":  # With all_rows, each row says why it was not judged.
            options.pop("all_rows", None)
    return Case(method, options, pa.table(columns), sorted(ids[places[:PLANTED]].tolist()), error)


def queries(case):
    """Each with its answer. {odd} is the outliers, and the table `everyone` has every id."""
    planted, size = [(key,) for key in case.planted], len(case.rows)
    others, count = [(size - PLANTED,)], [(PLANTED,)]
    return {
        "SELECT id FROM {odd} AS o ORDER BY id": planted,
        "SELECT note FROM {odd} AS o ORDER BY id": [(f"row {key}",) for key in case.planted],
        "SELECT 1 FROM {odd} AS o": [(1,)] * PLANTED,
        "SELECT 1 FROM {odd} AS o LIMIT 1": [(1,)],
        "SELECT count(*) FROM {odd} AS o": count,
        "SELECT count(outlier_reason) FROM {odd} AS o": count,
        f"SELECT id FROM {{odd}} AS o WHERE id = {case.planted[0]}": planted[:1],
        "SELECT count(*) FROM {odd} AS o WHERE x < 0": [(1,)],
        "SELECT count(*) FROM {odd} AS o WHERE id < 0": [(0,)],
        "SELECT id FROM everyone WHERE id IN (SELECT id FROM {odd} AS o) ORDER BY id": planted,
        "SELECT count(*) FROM everyone WHERE id NOT IN (SELECT id FROM {odd} AS o)": others,
        "SELECT CAST(EXISTS (SELECT 1 FROM {odd} AS o) AS INTEGER)": [(1,)],
        CORRELATED: count,
        "SELECT e.id FROM everyone AS e JOIN {odd} AS o ON o.id = e.id ORDER BY 1": planted,
        "SELECT count(*) FROM everyone AS e LEFT JOIN {odd} AS o ON o.id = e.id WHERE o.id IS NULL": others,
        "SELECT a.id FROM {odd} AS a JOIN {odd} AS b ON a.id = b.id ORDER BY 1": planted,
        "SELECT id FROM {odd} AS a UNION ALL SELECT id FROM {odd} AS b ORDER BY 1": sorted(planted * 2),
        "{twice} SELECT a.id FROM twice AS a JOIN twice AS b ON a.id = b.id ORDER BY 1": planted,
        "DELETE FROM everyone WHERE id IN (SELECT id FROM {odd} AS o)": others,
    }


def makes_sense(query, kind):
    if kind == "stream":  # It can be read only once.
        return query.count("{odd}") < 2 and "{twice}" not in query
    return kind not in VOLATILE or query != CORRELATED  # That has a test of its own.


def check_queries(con, case, call, chosen, before_each=lambda: None, step=""):
    """`step` is a CTE that the source needs."""
    odd = f"(SELECT * FROM {call} WHERE is_outlier)" if case.options.get("all_rows") else call
    answers = queries(case)
    for query in chosen:
        steps = [step] if step else []
        if "{twice}" in query:
            steps.append(f"twice AS NOT MATERIALIZED (SELECT * FROM {odd} AS o)")
        text = (f"WITH {', '.join(steps)} " if steps else "") + query.format(odd=odd, twice="")
        before_each()
        if case.error:
            with pytest.raises((duckdb.Error, sqlite3.Error, apsw.Error, sql_outliers.OutlierError), match=case.error):
                pytest.fail(f"{text} gave {con.execute(text).fetchall()}")
            continue
        found = con.execute(text).fetchall()
        if query.startswith("DELETE"):
            found = con.execute("SELECT count(*) FROM everyone").fetchall()
        assert found == answers[query], text


def choose_queries(dice, case, allowed=lambda _: True):
    """In their own order, so that DELETE comes last."""
    usable = list(filter(allowed, queries(case)))
    return sorted(dice.sample(usable, 5), key=usable.index)


DECOYS = "SELECT -id AS id, 1e7 + x AS x, y, g, 1.0 * y AS blank, note FROM arrived WHERE id <= 4"
# Each makes a source `t` with the rows of the table `arrived`.
SOURCES = {
    "table": "CREATE TABLE t AS SELECT * FROM arrived",
    "deleted rows": f"CREATE TABLE t AS {DECOYS}; INSERT INTO t SELECT * FROM arrived; DELETE FROM t WHERE id < 0",
    "uncommitted rows": (
        f"CREATE TABLE t AS {DECOYS} UNION ALL SELECT * FROM arrived WHERE g = 0; "
        "BEGIN; DELETE FROM t WHERE id < 0; INSERT INTO t SELECT * FROM arrived WHERE g = 1"
    ),
    "a column named rowid": "CREATE TABLE t AS SELECT *, id % 3 AS rowid FROM arrived",
    "view": "CREATE VIEW t AS SELECT * FROM arrived WHERE id > 0",
    "view with a rowid": "CREATE VIEW t AS SELECT *, id % 3 AS rowid FROM arrived",
    "view in a random order": "CREATE VIEW t AS SELECT * FROM arrived ORDER BY random()",
    # The order of a sum's terms, and so its last bits, differ from one read to the next.
    "aggregate of doubles": (
        "CREATE VIEW t AS SELECT id, sum(x * share) AS x, y, g, blank, note FROM ("
        "SELECT * FROM arrived, (SELECT 0.1 AS share UNION ALL SELECT 0.2 UNION ALL SELECT 0.3 UNION ALL SELECT 0.4) "
        "ORDER BY random() LIMIT 1000000000) GROUP BY id, y, g, blank, note"
    ),
    "temporary table that hides a table": f"CREATE TABLE t AS {DECOYS}; CREATE TEMP TABLE t AS SELECT * FROM arrived",
    "temporary view that hides a table": f"CREATE TABLE t AS {DECOYS}; CREATE TEMP VIEW t AS SELECT * FROM arrived",
}
VOLATILE = ["view in a random order", "aggregate of doubles"]
ROUTES = ["large", "small", "larger than memory"]
ONLY_DUCKDB = ["CTE that hides a table", "Parquet file", "CSV file", "data frame", "stream"]


def lower_switches(patch, route):
    """So that a small table takes the planner's routes for a large one."""
    if route != "small":
        patch(routes, "FEWEST_CELLS_TO_REREAD", 0)
        patch(routes, "FEWEST_ROWS_FOR_SQL", 0)
    if route == "larger than memory":  # all_rows must fit, unless it runs as SQL.
        patch(memory, "fits", lambda call, *_: call.all_rows and not getattr(call, "sql_aggregates", None))
        patch(memory, "most_values", lambda _: 40)
        patch(spool, "_BYTES_A_WRITE", 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_on_duckdb(seed, tmp_path, monkeypatch):
    dice, kinds = random.Random(seed), [*SOURCES, *ONLY_DUCKDB]
    case, kind = draw(dice, [300, 5000]), kinds[seed % len(kinds)]
    lower_switches(monkeypatch.setattr, route := ROUTES[seed // len(kinds) % len(ROUTES)])
    con, source, step, before_each = sql_outliers.connect(), "t", "", lambda: None
    con.register("arriving", case.rows)
    con.execute("CREATE TABLE arrived AS FROM arriving; CREATE TABLE everyone AS SELECT id FROM arrived")
    if kind in SOURCES:
        con.execute(SOURCES[kind])
    elif kind == "CTE that hides a table":
        con.execute(f"CREATE TABLE t AS FROM arrived UNION ALL {DECOYS}")
        step = "t AS (FROM arrived ORDER BY y)"
    elif kind == "Parquet file":
        pq.write_table(case.rows, source := str(tmp_path / "t.parquet"), row_group_size=1000)
    elif kind == "CSV file":
        con.table("arrived").write_csv(source := str(tmp_path / "t.csv"))
    elif kind == "data frame":
        con.register("t", case.rows.to_pandas())
    else:

        def before_each():
            con.register("t", case.rows.to_reader(1000))

    options = "".join(f", {name} := {literal(value)}" for name, value in case.options.items())
    chosen = choose_queries(dice, case, lambda query: makes_sense(query, kind))
    if case.error and kind == "uncommitted rows":  # An error ends the transaction.
        chosen = chosen[-1:]
    print(kind, route, case.method, case.options, len(case.rows))
    call = f"outlier.{case.method}({literal(source)}{options})"
    check_queries(con, case, call, chosen, before_each, step)
    if case.error and kind != "uncommitted rows":
        assert con.execute("SELECT count(*) FROM everyone").fetchall() == [(len(case.rows),)]
    elif not case.error and kind in SOURCES:  # Delete from the very table that the call reads.
        table = "arrived" if "VIEW" in SOURCES[kind] else "t"
        con.execute(f"DELETE FROM {table} WHERE id IN (SELECT id FROM {call} WHERE is_outlier)")
        left = con.execute(f"SELECT count(*), max(abs(x)) <= 100 FROM {table}").fetchall()
        assert left == [(len(case.rows) - PLANTED, True)]


@pytest.mark.parametrize("kind", VOLATILE)
@pytest.mark.parametrize("method", ["mad", "knn", "detect"])
def test_a_volatile_source_in_a_correlated_subquery_is_answered_or_refused(con, kind, method):
    """DuckDB 2 runs such a subquery again for each outer row."""
    case = draw(random.Random(0), [300])
    con.register("arrived", case.rows)
    con.execute(f"CREATE TABLE everyone AS SELECT id FROM arrived; {SOURCES[kind]}")
    call = f"outlier.{method}('t', 'x'{', n := 3' if method == 'knn' else ''})"
    try:
        assert con.execute(CORRELATED.format(odd=call)).fetchall() == [(PLANTED,)]
    except duckdb.Error as error:
        assert "Use IN or a join" in str(error)
    assert con.execute(f"SELECT count(*) FROM everyone WHERE id IN (SELECT id FROM {call})").fetchall() == [(PLANTED,)]


@pytest.mark.parametrize("seed", SEEDS[: max(len(SEEDS) // 2, 1)])
def test_on_sqlite(seed):
    dice = random.Random(seed)
    case, kind = draw(dice, [300]), list(SOURCES)[seed % len(SOURCES)]
    form = dice.choice(["sqlite3 view", "APSW view", "virtual table"])
    con = sqlite3.connect(":memory:", isolation_level=None) if form == "sqlite3 view" else apsw.Connection(":memory:")
    con.execute("CREATE TABLE arrived (id INTEGER, x REAL, y REAL, g INTEGER, blank REAL, note TEXT)")
    con.executemany("INSERT INTO arrived VALUES (?, ?, ?, ?, ?, ?)", zip(*case.rows.to_pydict().values(), strict=True))
    for statement in ["CREATE TABLE everyone AS SELECT id FROM arrived", *SOURCES[kind].split("; ")]:
        con.execute(statement)
    print(kind, form, case.method, case.options)
    try:
        if form == "virtual table":
            typed = (
                f"{name}={literal(','.join(value) if isinstance(value, list) else value)}"
                for name, value in case.options.items()
            )
            sql_outliers.register(con).execute(
                f"CREATE VIRTUAL TABLE temp.odd USING outlier_{case.method}(t, {', '.join(typed)})"
            )
        else:
            sql_outliers.create_view(con, "odd", case.method, "t", **case.options)
    except sql_outliers.OutlierError as error:
        assert case.error and case.error in str(error)
        return
    check_queries(con, case, "odd", choose_queries(dice, case))
