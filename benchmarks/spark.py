"""knn and distance on a Spark of two executor processes, each with one core and 1 GB. Needs the `spark` extra.

python benchmarks/spark.py [ROWS ...]
"""

import json
import logging
import os
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

import pyarrow as pa
import pyarrow.parquet as pq
from inputs import clusters
from pyspark.sql import SparkSession
from resources import memory
from scale import Repeating
from timing import print_header, print_row

import sql_outliers

COLUMNS, ROWS_A_FILE = ["x", "y", "z"], 1_000_000


class Counts(logging.Handler):
    candidates = 0

    def emit(self, record):
        self.candidates += record.args[0]


def shuffled(spark):
    context = spark.sparkContext
    with urlopen(f"{context.uiWebUrl}/api/v1/applications/{context.applicationId}/executors") as answer:
        return sum(executor["totalShuffleWrite"] for executor in json.load(answer))


def measure(spark, frame, rows, method, **options):
    logging.getLogger("sql_outliers").addHandler(counts := Counts())
    Path("/proc/self/clear_refs").write_text("5")
    before, began = shuffled(spark), time.perf_counter()
    flagged = len(getattr(sql_outliers, method)(frame, COLUMNS, **options).collect())
    seconds, heap = time.perf_counter() - began, spark._jvm.java.lang.Runtime.getRuntime().totalMemory()
    megabytes = [f"{size / 1e6:,.0f}" for size in (shuffled(spark) - before, memory("VmHWM"), heap)]
    return f"{rows:,}", f"`{method}`", flagged, f"{seconds:.0f}", f"{counts.candidates:,}", *megabytes


if __name__ == "__main__":
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    logging.getLogger("sql_outliers").setLevel(logging.INFO)
    settings = {
        "spark.sql.shuffle.partitions": 8,
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
    }
    session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("ERROR")
    headings = "Seconds", "Candidates", "Shuffled, MB", "Driver's Python, MB", "Driver's heap, MB"
    print_header("Clusters in 3 columns, from Parquet", "Rows", "Call", "Flagged", *headings)
    for size in [ROWS_A_FILE, *(list(map(int, sys.argv[1:])) or [5_000_000, 50_000_000])]:
        with tempfile.TemporaryDirectory() as folder:
            for piece in range(size // ROWS_A_FILE):
                points = clusters(Repeating(piece), ROWS_A_FILE, 3)
                pq.write_table(pa.table(list(points.T.copy()), COLUMNS), f"{folder}/{piece}.parquet")
            table = session.read.parquet(folder)
            found = [measure(session, table, size, "knn", k=10, n=100)]
            if size > ROWS_A_FILE:  # The first only warms up.
                found.append(measure(session, table, size, "distance", d=7 * (5e6 / size) ** (1 / 3), k=1))
                for row in found:
                    print_row(*row)
