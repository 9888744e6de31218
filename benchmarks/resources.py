"""Peak memory and start-up, each in a process of its own. Memory is read from Linux's /proc.

python benchmarks/resources.py
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from timing import print_header, print_row

import sql_outliers

SMALL_QUERY = """
import sql_outliers
con = sql_outliers.connect()
con.execute("SET enable_progress_bar = false")
con.execute("CREATE TABLE t AS SELECT random() AS x, random() AS y FROM range(1000)")
con.execute("FROM outlier.knn(t, ['x', 'y'])").fetchall()
"""


def memory(field):
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024


def measure_memory(interface, rows, width):
    con, columns = sql_outliers.connect(), [f"f{index}" for index in range(width)]
    values = ", ".join(f"ln(random()) AS {column}" for column in columns)
    con.execute(f"CREATE TABLE t AS SELECT {values} FROM range({rows}); CREATE TABLE few AS FROM t LIMIT 1000")
    con.execute(f"FROM outlier.knn(few, {columns})").fetchall()
    Path("/proc/self/clear_refs").write_text("5")
    before = memory("VmRSS")
    if interface == "SQL":
        con.execute(f"FROM outlier.knn(t, {columns}, k := 10, n := 100)").fetchall()
    else:
        sql_outliers.knn(con, "t", columns, k=10, n=100)
    print(f"{(memory('VmHWM') - before) / (8 * rows * width):.1f}×")


def many_calls():
    """Each call has other arguments, so the planner's cache fills up too."""
    con = sql_outliers.connect()
    con.execute("CREATE TABLE t AS SELECT random() AS x, random() AS y FROM range(100)")
    methods = ("zscore", "mad", "mahalanobis", "knn", "lof", "iforest", "detect")
    print_header("Resident memory over many calls", "Calls", "MB")
    for done, method in enumerate(islice(cycle(methods), 10_000), 1):
        con.execute(f"FROM outlier.{method}(t, ['x', 'y'], threshold := {1 + done / 10_000})").fetchall()
        if done in (1_000, 5_000, 10_000):
            print_row(f"{done:,}", memory("VmRSS") // 10**6)


def start(label, cache):
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", SMALL_QUERY], env={**os.environ, "NUMBA_CACHE_DIR": cache}, check=True)
    print_row(label, f"{time.perf_counter() - began:.1f}")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure_memory(sys.argv[1], *map(int, sys.argv[2:]))
    else:
        print_header("Peak memory of `knn`, over the columns' bytes", "Rows × columns", "SQL", "Python")
        for shape in ((10_000_000, 2), (5_000_000, 3), (1_000_000, 10)):
            commands = ([sys.executable, __file__, interface, *map(str, shape)] for interface in ("SQL", "Python"))
            print_row(
                "{:,} × {}".format(*shape), *(subprocess.check_output(own, text=True).strip() for own in commands)
            )
        print_header("A new process answers `knn` on 1,000 rows", "Process", "Seconds")
        with tempfile.TemporaryDirectory() as folder:
            start("The first ever, which compiles", folder)
            start("A later one", folder)
        many_calls()
