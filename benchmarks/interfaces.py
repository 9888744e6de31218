"""SQLite, the command line and pictures.

python benchmarks/interfaces.py
"""

import sqlite3
import subprocess
import sys
import tempfile
from functools import partial
from itertools import chain
from pathlib import Path

import apsw
import numpy as np
import pandas as pd
import peers
from inputs import clusters
from timing import best_of_three, compare, milliseconds, print_header, print_row

import sql_outliers

COLUMNS = ["x", "y", "z"]


def frame(rows):
    return pd.DataFrame(clusters(np.random.default_rng(11), rows, 3), columns=COLUMNS)


def sqlite(path):
    lite = sqlite3.connect(path)
    frame(1_000_000).to_sql("t", lite, index=False)

    def nearest(peer):
        return np.sort(peer(pd.read_sql("SELECT x, y, z FROM t", lite).to_numpy().copy(order="C"), 10))[:-101:-1]

    def z_scores():
        x = pd.read_sql("SELECT x FROM t", lite)["x"]
        return ((x - x.mean()).abs() / x.std()).loc[lambda z: z > 2].sort_values(ascending=False)

    timed = (best_of_three(partial(nearest, peer)) for peer in peers.neighbour_peers(10**6, 3))
    (peer_knn, top), (peer_z, z) = min(timed, key=lambda pair: pair[0]), best_of_three(z_scores)
    headings = (
        "Read, ms",
        "`knn`, ms",
        "Ours over reading",
        "`read_sql` and a peer",
        "`zscore`, ms",
        "`read_sql` and pandas",
    )
    print_header("SQLite, 1M × 3", "Driver", *headings)
    for name, con in (("sqlite3", lite), ("APSW", apsw.Connection(str(path)))):
        read = best_of_three(lambda con=con: np.fromiter(chain.from_iterable(con.execute("SELECT * FROM t")), float))[0]
        knn, result = best_of_three(partial(sql_outliers.knn, con, "t", COLUMNS, k=10, n=100))
        compare(result.df()["outlier_score"][:100], top, "knn")
        zscore, result = best_of_three(partial(sql_outliers.zscore, con, "t", "x", threshold=2))
        compare(result.df()["outlier_score"], z, "zscore")
        ratios = f"{knn / read:.2f}", f"{peer_knn / knn:.1f}×", milliseconds(zscore), f"{peer_z / zscore:.2f}×"
        print_row(name, milliseconds(read), milliseconds(knn), *ratios)


def command_line(folder):
    print_header("The command line, from start to exit", "Command", "Seconds")
    commands = {"`--help`": ["--help"]}
    for rows in (1000, 1_000_000):
        frame(rows).round(4).to_csv(path := folder / f"{rows}.csv", index=False)
        commands[f"`zscore`, CSV of {rows:,} × 3"] = ["zscore", path, "-c", "x"]
        commands[f"`knn`, CSV of {rows:,} × 3"] = ["knn", path, "-c", "x,y,z"]
        commands[f"`detect`, CSV of {rows:,} × 3"] = [path]
    for label, arguments in commands.items():
        run = partial(
            subprocess.run, [sys.executable, "-m", "sql_outliers", *arguments], capture_output=True, check=True
        )
        print_row(label, f"{best_of_three(run)[0]:.2f}")


def pictures():
    con = sql_outliers.connect()
    con.execute("SET enable_progress_bar = false")
    con.from_df(frame(10_000_000).reset_index()).create("t")
    print_header("`plot()` and its JSON, 10M rows", "Call", "Seconds", "kB")
    calls = {
        "zscore": {"columns": "x", "threshold": 2},
        "knn": {"columns": COLUMNS, "n": 100},
        "mahalanobis": {"columns": COLUMNS[:2], "threshold": 3},
        "detect": {"columns": COLUMNS},
        "series": {"columns": "x", "order_by": "index", "threshold": 6},
    }
    for method, options in calls.items():
        result = getattr(sql_outliers, method)(con, "t", **options)
        seconds, text = best_of_three(lambda result=result: result.plot().to_json(), patience=0)
        print_row(f"`{method}`", f"{seconds:.1f}", len(text) // 1000)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sqlite(Path(scratch, "t.db"))
        command_line(Path(scratch))
    pictures()
