"""knn and distance, against exporting the table to the fastest peer.

python benchmarks/neighbours.py [knn] [distance] [all_rows] [shapes] [embeddings] [missing] [threads] [scaling] [others]
"""

import sys
import time
from functools import partial

import duckdb
import inputs
import numpy as np
import peers
import pyarrow as pa
from timing import (
    best_of_three,
    cell,
    compare,
    milliseconds,
    print_header,
    print_row,
    print_summary,
    timed_call,
    timed_sql,
)

import sql_outliers

HEADINGS = ("Input", "Rows × columns", "Fastest peer", "Its ms", "SQL", "Python")
# Every peer takes minutes on donors, most of whose rows are duplicates.
INPUTS = [name for name in (*inputs.REAL, *inputs.GENERATED) if name != "donors"]
CALLS = "knn(t, {}, k := 10, n := 100)", "knn(t, {}, k := 10, all_rows := true)", "lof(t, {})"


def fastest_peer(con, columns, k, finish, radius=np.inf):
    """Its name, time and answer. A peer that is three times behind on a sample is not run in full."""
    points = inputs.fetch(con, columns)
    sample = points[:: max(1, len(points) // 40_000)].copy()
    trials = {
        peer: best_of_three(partial(peer, sample, k, radius), 1)[0] for peer in peers.neighbour_peers(*points.shape)
    }
    contenders = [peer for peer, seconds in trials.items() if seconds < 3 * min(trials.values())]
    runs = []
    for peer in contenders:
        runs.append(
            (*best_of_three(lambda peer=peer: finish(peer(inputs.fetch(con, columns), k, radius))), peer.__name__)
        )
    seconds, answer, name = min(runs, key=lambda run: run[0])
    return name, seconds, answer


def top(scores, n=100):
    return np.sort(np.partition(scores, -n)[-n:])[::-1]


def knn(con, columns, k=10):
    seconds, found = timed_call(con, "knn", columns=columns, k=k, n=100)
    return seconds, found["outlier_score"][:100], *fastest_peer(con, columns, k, top)


def all_rows(con, columns):
    seconds, found = timed_call(con, "knn", columns=columns, k=10, all_rows=True)
    name, peer_seconds, scores = fastest_peer(con, columns, 10, lambda scores: scores)
    return seconds, np.sort(found["outlier_score"]), name, peer_seconds, np.sort(scores)


def radius_that_flags(con, columns, k, share=0.001):
    choices = sql_outliers.choose_d(con, "t", columns, k=k).df()
    return float(choices["d"][np.abs(np.log(choices["share"] / share)).idxmin()])


def distance(con, columns):
    d = radius_that_flags(con, columns, k=9)
    seconds, found = timed_call(con, "distance", columns=columns, d=d, k=9)
    return seconds, len(found["outlier_score"]), *fastest_peer(con, columns, 10, lambda scores: (scores > d).sum(), d)


def report(con, label, columns, seconds, ours, name, peer_seconds, theirs, tolerance=1e-7):
    compare(ours, theirs, label, tolerance)
    shape = f"{con.table('t').shape[0]:,} × {len(columns)}"
    print_row(label, shape, name, milliseconds(peer_seconds), *(cell(own, peer_seconds / own) for own in seconds))
    return peer_seconds / seconds


def over_inputs(con, measure, names=INPUTS):
    print_header(measure.__name__, *HEADINGS)
    ratios = []
    for name in names:
        if columns := inputs.load(con, name):
            ratios.append(report(con, name, columns, *measure(con, columns)))
    print_summary(ratios)


def shapes(con):
    print_header("Other shapes of call", *HEADINGS)
    random = np.random.default_rng(1)
    columns = inputs.store(con, inputs.clusters(random, 200_000, 3))
    for k in (1, 100, 500):
        report(con, f"`knn`, k {k}", columns, *knn(con, columns, k=k))

    seconds, found = timed_call(con, "distance", columns=columns, d=12, fraction=0.99)
    peer = best_of_three(lambda: (peers.scipy_counts(inputs.fetch(con, columns), 12) <= 2000).sum())
    report(con, "`distance`, fraction 0.99", columns, seconds, len(found["outlier_score"]), "scipy_counts", *peer)

    points = inputs.clusters(random, 100_000, 3)
    points[::2] = points[0]
    columns = inputs.store(con, points)
    report(con, "`knn`, half the rows identical", columns, *knn(con, columns))

    columns = inputs.store(con, inputs.clusters(random, 1_000_000, 3))
    others = ", ".join(f"random() AS n{index}, 'text ' || (rowid % 1000) AS s{index}" for index in range(20))
    con.execute(f"CREATE TABLE plain AS FROM t; CREATE OR REPLACE TABLE t AS SELECT *, {others} FROM plain")
    report(con, "`knn`, 40 other columns", columns, *knn(con, columns))

    con.execute("CREATE OR REPLACE TABLE t AS SELECT *, rowid % 100000 AS g FROM plain; DROP TABLE plain")
    seconds, found = timed_call(con, "knn", columns=columns, k=3, n=100, group_by="g")
    peer = best_of_three(lambda: top(peers.scipy_tree_by_group(inputs.fetch(con, [*columns, "g"]), 3)))
    report(con, "`knn`, 100,000 groups", columns, seconds, found["outlier_score"][:100], "scipy_tree_by_group", *peer)


def embeddings(con):
    def exported(peer):
        vectors = con.table("t").to_arrow_table()["e"].combine_chunks()
        return top(peer(vectors.flatten().to_numpy().reshape(len(vectors), -1), 10))

    print_header("Embeddings in a FLOAT[n] column, cosine", *HEADINGS)
    for rows, width in ((5_000, 768), (30_000, 100), (30_000, 384), (30_000, 768)):
        vectors = inputs.embeddings(np.random.default_rng(4), rows, width)
        con.register("generated", pa.table({"e": pa.FixedSizeListArray.from_arrays(vectors.ravel(), width)}))
        con.execute("CREATE OR REPLACE TABLE t AS FROM generated")
        seconds, found = timed_call(con, "knn", columns="e", k=10, n=100, metric="cosine")
        contenders = (peers.cosine_by_blocks, peers.cosine_brute_force)
        peer_seconds, theirs, name = min(
            (*best_of_three(partial(exported, peer)), peer.__name__) for peer in contenders
        )
        report(con, "`knn`", range(width), seconds, found["outlier_score"][:100], name, peer_seconds, theirs, 1e-5)


def missing(con):
    print_header("5% of the cells missing, over none", "Input", "Rows × columns", "`knn`", "`all_rows`", "`lof`")
    for make, rows in ((inputs.skewed, 10_000), (inputs.clusters, 100_000), (inputs.low_rank, 1_000_000)):
        random, times = np.random.default_rng(5), []
        points, affordable = make(random, rows, 10), CALLS if rows <= 100_000 else CALLS[:2]
        for share in (0, 0.05):
            columns = inputs.store(con, np.where(random.random(points.shape) < share, np.nan, points))
            times.append([timed_sql(con, f"FROM outlier.{call.format(columns)}")[0] for call in affordable])
        ratios = [f"{gappy / whole:.1f}×" for whole, gappy in zip(*times, strict=True)]
        print_row(make.__name__, f"{rows:,} × 10", *[*ratios, ""][:3])


def threads(con):
    print_header("Two threads over one", "Input", "Rows × columns", "`knn`", "`all_rows`", "`lof`")
    for make, rows, width in ((inputs.clusters, 2_000_000, 3), (inputs.skewed, 200_000, 8)):
        columns, times = inputs.store(con, make(np.random.default_rng(6), rows, width)), []
        for count in (1, 2):
            con.execute(f"SET threads = {count}")
            times.append([timed_sql(con, f"FROM outlier.{call.format(columns)}")[0] for call in CALLS])
        print_row(make.__name__, f"{rows:,} × {width}", *(f"{one / two:.2f}×" for one, two in zip(*times, strict=True)))


def scaling(con):
    print_header("Ten times the rows (clusters, 3 columns)", "Rows", "knn, ms", "Growth")
    before = None
    for rows in (50_000, 500_000, 5_000_000, 50_000_000):
        columns = inputs.store(con, inputs.clusters(np.random.default_rng(2), rows, 3))
        seconds = timed_sql(con, f"FROM outlier.knn(t, {columns}, k := 10, n := 100)")[0]
        print_row(f"{rows:,}", milliseconds(seconds), f"{seconds / before:.1f}×" if before else "")
        before = seconds


def others(con):
    """PyOD, DuckDB's own join and our other algorithms, on an input small enough for them all."""
    from pyod.models.knn import KNN

    print_header("Other ways (clusters, 20,000 × 3)", "Way", "ms")
    columns = inputs.store(con, inputs.clusters(np.random.default_rng(3), 20_000, 3))
    d = radius_that_flags(con, columns, k=9)
    for algorithm in ("partition", "index", "cells", "nested_loop"):
        text = f"FROM outlier.distance(t, {columns}, d := {d!r}, k := 9, algorithm := '{algorithm}')"
        print_row(f"`distance`, `{algorithm}`", milliseconds(timed_sql(con, text)[0]))
    seconds, found = timed_sql(con, f"FROM outlier.knn(t, {columns}, k := 10, n := 100)")
    print_row("`knn`", milliseconds(seconds))
    seconds, scores = best_of_three(
        lambda: top(KNN(n_neighbors=10, n_jobs=-1).fit(inputs.fetch(con, columns)).decision_scores_)
    )
    compare(found["outlier_score"][:100], scores, "PyOD")
    print_row("PyOD's KNN", milliseconds(seconds))
    if not duckdb.__version__.startswith("1."):
        start = time.perf_counter()
        scores = con.execute(peers.nearest_join(columns, 10)).fetchnumpy()["score"]
        compare(found["outlier_score"][:100], scores, "NEAREST")
        print_row("DuckDB's `NEAREST` join", milliseconds(time.perf_counter() - start))


if __name__ == "__main__":
    parts = {measure.__name__: partial(over_inputs, measure=measure) for measure in (knn, distance)}
    parts["all_rows"] = partial(
        over_inputs, measure=all_rows, names=("cities", "cover", "mnist", "uniform_1M", "uniform_100k")
    )
    parts |= {part.__name__: part for part in (shapes, embeddings, missing, threads, scaling, others)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen](sql_outliers.connect())
