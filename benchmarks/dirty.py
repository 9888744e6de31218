"""How well detect finds the wrong cells of published dirty tables, and what it says of four uncleaned business tables.

python benchmarks/dirty.py [cells] [business]
"""

import sys
from collections import Counter, defaultdict

import inputs
import pandas as pd
from timing import print_header, print_row

import sql_outliers


def flagged_cells(con, table):
    """Each bad cell, as its row's number and its column."""
    con.register("t", table)
    rows = sql_outliers.detect(con, "t", all_rows=True).arrow()["outlier_findings"].to_pylist()
    return {(row, cell["column_name"]) for row, cells in enumerate(rows) for cell in cells or ()}


def f1(counts):
    return 2 * counts["right"] / (counts["flagged"] + counts["wrong"])


def cells(con):
    families = defaultdict(list)
    for name, errors in pd.read_parquet(inputs.DATA / "dirty" / "errors.parquet").groupby("table"):
        wrong = set(zip(errors["row"], errors["column"], strict=True))
        flagged = flagged_cells(con, pd.read_parquet(inputs.DATA / "dirty" / f"{name}.parquet"))
        families[name.split("__")[0]].append(
            Counter(wrong=len(wrong), flagged=len(flagged), right=len(wrong & flagged))
        )
    print_header("Dirty tables", "Data", "Tables", "Wrong cells", "Precision", "Recall", "F1", "Mean F1 of a table")
    for name, tables in families.items():
        pooled = sum(tables, Counter())
        shares = pooled["right"] / pooled["flagged"], pooled["right"] / pooled["wrong"], f1(pooled)
        mean = sum(map(f1, tables)) / len(tables)
        print_row(name, len(tables), f"{pooled['wrong']:,}", *(f"{share:.2f}" for share in (*shares, mean)))


def business(con):
    for path in sorted((inputs.DATA / "business").glob("*.parquet")):
        print_header(f"{path.stem}: {sql_outliers.detect(con, path).summary()}", "Rows", "Problem")
        for line in sql_outliers.problems(con, path).arrow().to_pylist():
            print_row(f"{line['rows']:,}", line["description"])


if __name__ == "__main__":
    for chosen in sys.argv[1:] or ("cells", "business"):
        {"cells": cells, "business": business}[chosen](sql_outliers.connect())
