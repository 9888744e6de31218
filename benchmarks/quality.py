"""How often the tests alarm on clean data, and how well iforest ranks labelled outliers.

python benchmarks/quality.py
"""

import inputs
import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from timing import print_header, print_row

import sql_outliers

SIZES, GROUPS, SEEDS = (30, 100, 1000), 2000, 5


def false_alarms(con):
    print_header(
        f"Share of {GROUPS:,} clean normal groups with an alarm, alpha 0.05",
        "Test",
        *(f"{size:,} rows" for size in SIZES),
    )
    tests = [("grubbs", 1, ""), ("esd", 1, ""), ("mahalanobis", 3, "")]
    tests += [("mahalanobis", width, ", robust := true") for width in (1, 2, 3, 5, 10)]
    for method, width, options in tests:
        shares = []
        for size in SIZES:
            points = np.random.default_rng([size, width]).normal(size=(GROUPS * size, width))
            columns = inputs.store(con, points, groups=GROUPS)
            text = f"SELECT count(DISTINCT g) FROM outlier.{method}(t, {columns}, group_by := 'g'{options})"
            shares.append(f"{con.execute(text).fetchall()[0][0] / GROUPS:.3f}")
        print_row(f"`{method}`{', robust' * bool(options)}, {width} column{'s' * (width > 1)}", *shares)


def isolation_auc(con):
    print_header(f"AUC of `iforest`, mean of {SEEDS} seeds", "Table", "Ours", "scikit-learn")
    means = []
    for path in sorted((inputs.DATA / "labelled").glob("*.parquet")):
        table = con.read_parquet(str(path)).df()
        features, pairs = table.drop(columns="label"), []
        for seed in range(SEEDS):
            ours = sql_outliers.iforest(con, table, list(features), seed=seed, all_rows=True).df()
            theirs = -IsolationForest(random_state=seed).fit(features).score_samples(features)
            pairs.append([roc_auc_score(ours["label"], ours["outlier_score"]), roc_auc_score(table["label"], theirs)])
        means.append(np.mean(pairs, axis=0))
        print_row(path.stem, *(f"{auc:.3f}" for auc in means[-1]))
    if means:
        print_row("mean", *(f"{auc:.3f}" for auc in np.mean(means, axis=0)))


if __name__ == "__main__":
    false_alarms(sql_outliers.connect())
    isolation_auc(sql_outliers.connect())
