"""The benchmarks' tables. Real ones are read from the folder in SQL_OUTLIERS_DATA, where it has them."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa

DATA = Path(os.environ.get("SQL_OUTLIERS_DATA", Path(__file__).parents[2] / "shared" / "data"))

REAL = {
    "cities": ("tables", ["latitude", "longitude"]),
    "http": ("labelled", None),
    "flights": ("tables", ["dep_delay", "arr_delay", "air_time", "distance"]),
    "diamonds": ("tables", ["carat", "depth", "table", "price", "x", "y", "z"]),
    "shuttle": ("labelled", None),
    "cover": ("labelled", None),
    "donors": ("labelled", None),
    "satellite": ("labelled", None),
    "mnist": ("labelled", None),
}


def clusters(random, rows, width):
    centres, spreads = random.uniform(0, 100, (20, width)), random.uniform(0.5, 2, 20)
    home = random.integers(20, size=rows)
    points = centres[home] + random.normal(size=(rows, width)) * spreads[home, None]
    noise = random.random(rows) < 0.001
    points[noise] = random.uniform(0, 100, (noise.sum(), width))
    return points


def uniform(random, rows, width):
    return random.random((rows, width))


def heavy_tails(random, rows, width):
    return random.standard_t(2, (rows, width))


def low_rank(random, rows, width):
    return random.normal(size=(rows, 4)) @ random.normal(size=(4, width)) + random.normal(0, 0.05, (rows, width))


def skewed(random, rows, width):
    """Like amounts in a ledger: correlated, with a long upper tail, and to the cent."""
    return np.exp(4 + random.normal(0, 0.3, (rows, 1)) + random.normal(0, 0.2, (rows, width))).round(2)


def embeddings(random, rows, width):
    """Topics of unequal sizes, whose variance falls off along random directions, in float32."""
    topics = random.normal(size=(50, width))[np.minimum(random.geometric(0.1, rows), 50) - 1]
    noise = (random.normal(size=(rows, width)) / np.arange(1, width + 1) ** 0.5) @ random.normal(size=(width, width))
    return (topics + noise * random.uniform(0.1, 0.3, (rows, 1))).astype(np.float32)


GENERATED = {
    "clusters_5M": (clusters, 5_000_000, 3),
    "clusters_200k": (clusters, 200_000, 8),
    "uniform_1M": (uniform, 1_000_000, 2),
    "uniform_100k": (uniform, 100_000, 8),
    "heavy_tails": (heavy_tails, 1_000_000, 4),
    "low_rank": (low_rank, 100_000, 32),
}


def store(con, points, groups=None):
    """Store a matrix as the table t, and return its columns' names. A column g deals the rows into `groups`."""
    names = [f"f{index}" for index in range(points.shape[1])]
    con.register("generated", pa.table(list(np.ascontiguousarray(points.T)), names))
    group = f", (row_number() OVER () % {groups})::INTEGER AS g" if groups else ""
    con.execute(f"CREATE OR REPLACE TABLE t AS SELECT *{group} FROM generated")
    con.unregister("generated")
    return names


def load(con, name, seed=0):
    """Store an input as the table t, and return the columns to search; None if it is absent."""
    if name in GENERATED:
        make, rows, width = GENERATED[name]
        return store(con, make(np.random.default_rng(seed), rows, width))
    folder, columns = REAL[name]
    path = DATA / folder / f"{name}.parquet"
    if not path.exists():
        return None
    columns = columns or [column for column in con.read_parquet(str(path)).columns if column != "label"]
    # The peers cannot take missing values.
    complete = " AND ".join(f'"{column}" IS NOT NULL' for column in columns)
    con.execute(f"CREATE OR REPLACE TABLE t AS FROM read_parquet(?) WHERE {complete}", [str(path)])
    return columns


def fetch(con, columns):
    fetched = con.table("t").select(", ".join(f'"{column}"' for column in columns)).fetchnumpy()
    return np.column_stack([values.astype(np.float64, copy=False) for values in fetched.values()])
