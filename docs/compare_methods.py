"""Prints the table in choosing.md: `python docs/compare_methods.py FOLDER`, for Parquet files with a `label` column."""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import sql_outliers

MOST_ROWS = 10_000
CALLS = {
    "`mad`": ("mad", {}),
    "`mahalanobis`": ("mahalanobis", {}),
    "`knn`": ("knn", {}),
    "`knn`, scaled": ("knn", {"scale": "std"}),
    "`knn`, scaled, k 200": ("knn", {"scale": "std", "k": 200}),
    "`lof`, scaled": ("lof", {"scale": "std"}),
    "`iforest`": ("iforest", {}),
}


def auc(table, method, options):
    rows = getattr(sql_outliers, method)(table, list(table.columns.drop("label")), all_rows=True, **options).df()
    return roc_auc_score(rows["label"], rows["outlier_score"].rank())


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    print_row("Table", "Columns", "Outliers", *CALLS)
    print_row(*["---"] * (3 + len(CALLS)))
    results = []
    for path in sorted(Path(sys.argv[1]).glob("*.parquet")):
        table = sql_outliers.connect().read_parquet(str(path)).df().sample(frac=1, random_state=0).head(MOST_ROWS)
        results.append([auc(table, *call) for call in CALLS.values()])
        print_row(
            path.stem, str(table.shape[1] - 1), f"{table['label'].mean():.1%}", *map("{:.2f}".format, results[-1])
        )
    print_row("mean", "", "", *map("{:.2f}".format, np.mean(results, axis=0)))
