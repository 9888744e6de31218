"""The statistical and density methods, against what a skilled user would write.

python benchmarks/statistical.py [one_column] [esd] [mahalanobis] [lof] [iforest]
"""

import sys
from functools import partial

import inputs
import numpy as np
import peers
from scikit_posthocs import outliers_gesd
from scipy import stats
from sklearn.covariance import MinCovDet
from sklearn.neighbors import LocalOutlierFactor
from timing import best_of_three, cell, compare, milliseconds, print_header, print_row, timed_call, timed_sql

import sql_outliers

# The aggregates of each group, and then the score and the cut.
BY_HAND = {
    "zscore": ("avg(f0) AS centre, stddev(f0) AS spread", "abs(f0 - centre) / spread", "3"),
    "grubbs": (
        "avg(f0) AS centre, stddev(f0) AS spread, outlier.grubbs_critical(count(*)) AS cut",
        "abs(f0 - centre) / spread",
        "cut",
    ),
    "mad": ("median(f0) AS centre, 1.4826 * mad(f0) AS spread", "abs(f0 - centre) / spread", "3.5"),
    "iqr": ("quantile_cont(f0, [0.25, 0.75]) AS q", "greatest(q[1] - f0, f0 - q[2]) / (q[2] - q[1])", "1.5"),
}


def with_errors(rows, width, seed=0):
    """Normal, correlated values, of which one in 10,000 is ten times too large."""
    random = np.random.default_rng(seed)
    points = 50 + random.normal(size=(rows, width)) @ (np.eye(width) + 0.5 * (1 - np.eye(width)))
    points[random.choice(rows, rows // 10_000), 0] *= 10
    return points


def by_hand(method, grouped):
    aggregates, score, cut = BY_HAND[method]
    baselines = (
        f"JOIN (SELECT g, {aggregates} FROM t GROUP BY g) USING (g)" if grouped else f", (SELECT {aggregates} FROM t)"
    )
    return f"SELECT t.*, {score} AS score FROM t {baselines} WHERE {score} > {cut} ORDER BY score DESC"


def with_pandas(con, method):
    table = con.table("t").df()
    values, groups = table["f0"], table.groupby("g")["f0"]
    if method == "iqr":
        lower, upper = groups.transform("quantile", 0.25), groups.transform("quantile", 0.75)
        return table[np.maximum(lower - values, values - upper) > 1.5 * (upper - lower)]
    if method == "mad":
        gaps = (values - groups.transform("median")).abs()
        return table[gaps > 3.5 * 1.4826 * gaps.groupby(table["g"]).transform("median")]
    cut = 3
    if method == "grubbs":
        sizes = groups.size()
        t = stats.t.isf(0.025 / sizes, sizes - 2)
        cut = table["g"].map((sizes - 1) / np.sqrt(sizes) * t / np.sqrt(sizes - 2 + t * t))
    return table[(values - groups.transform("mean")).abs() > cut * groups.transform("std")]


def with_numpy(con, method):
    return getattr(peers, method)(con.table("t").select("f0").fetchnumpy()["f0"])


def one_column(con):
    print_header("One column", "Method", "Rows", "Groups", "Flagged", "Peer, ms", "By hand, ms", "SQL", "Python")
    for rows, groups in ((1_000_000, 1), (10_000_000, 1), (10_000_000, 50), (10_000_000, 100_000)):
        inputs.store(con, with_errors(rows, 1), groups=groups)
        for method in BY_HAND:
            seconds, ours = timed_call(con, method, columns="f0", **({"group_by": "g"} if groups > 1 else {}))
            hand_seconds, theirs = timed_sql(con, by_hand(method, groups > 1))
            compare(ours["outlier_score"], theirs["score"], method)
            peer_seconds, flagged = best_of_three(partial(with_pandas if groups > 1 else with_numpy, con, method))
            compare(len(ours["f0"]), len(flagged), method)
            sizes = (f"{size:,}" for size in (rows, groups, len(flagged)))
            ratios = (cell(own, peer_seconds / own) for own in seconds)
            print_row(f"`{method}`", *sizes, milliseconds(peer_seconds), milliseconds(hand_seconds), *ratios)


def each_group(con, columns, judge, most_groups=None):
    """Seconds for a peer that takes one group at a time, and its answers.

    With `most_groups`, only so many are run, and their time is scaled up.
    """
    groups = con.sql("SELECT count(DISTINCT g) FROM t").fetchall()[0][0]
    run = min(groups, most_groups or groups)

    def peer():
        if groups == 1:
            return [judge(inputs.fetch(con, columns))]
        points = inputs.fetch(con, [*columns, "g"])
        parts = np.split(points[np.argsort(points[:, -1], kind="stable"), :-1], groups)
        return [judge(part) for part in parts[:run]]

    seconds, answers = best_of_three(peer)
    return seconds * groups / run, answers


def print_ratios(rows, groups, width, seconds, *peer_seconds):
    ratios = (f"{peer / seconds:.1f}" for peer in peer_seconds)
    print_row(f"{rows:,} × {width}", f"{groups:,}", milliseconds(seconds), *ratios)


def heading(title, *peers):
    print_header(title, "Rows × columns", "Groups", "Ours, ms", *peers)


def grouping(groups):
    return ", group_by := 'g'" * (groups > 1)


def esd(con):
    heading("`esd`, 10 steps", "scikit-posthocs over ours", "100 steps over 10")
    for rows, groups in ((10_000, 1), (1_000_000, 1), (10_000_000, 1), (1_000_000, 1000)):
        columns = inputs.store(con, with_errors(rows, 1), groups=groups)
        text = f"FROM outlier.esd(t, 'f0', max_outliers := {{}}{grouping(groups)})"
        seconds, ours = timed_sql(con, text.format(10))
        peer_seconds, masks = each_group(con, columns, lambda points: outliers_gesd(points[:, 0], 10, hypo=True))
        compare(len(ours["f0"]), sum(mask.sum() for mask in masks), "esd")
        print_ratios(rows, groups, 1, seconds, peer_seconds, timed_sql(con, text.format(100))[0])


def mahalanobis(con):
    heading("`mahalanobis`", "NumPy over ours")
    for rows, groups, width in (
        (10_000, 1, 3),
        (1_000_000, 1, 3),
        (1_000_000, 1, 10),
        (10_000_000, 1, 3),
        (2_000_000, 100_000, 3),
    ):
        columns = inputs.store(con, with_errors(rows, width), groups=groups)
        seconds, ours = timed_sql(con, f"FROM outlier.mahalanobis(t, {columns}{grouping(groups)})")
        cut = ours["outlier_critical"][0]
        peer_seconds, distances = each_group(
            con, columns, lambda points, cut=cut: (peers.mahalanobis(points) > cut).sum()
        )
        compare(len(ours["f0"]), sum(distances), "mahalanobis")
        print_ratios(rows, groups, width, seconds, peer_seconds)
    heading("`mahalanobis`, robust", "MinCovDet over ours")
    for rows, groups, width in ((10_000, 1, 3), (100_000, 1, 10), (1_000_000, 1, 3), (100_000, 1000, 3)):
        columns = inputs.store(con, with_errors(rows, width), groups=groups)
        seconds, ours = timed_sql(con, f"FROM outlier.mahalanobis(t, {columns}, robust := true{grouping(groups)})")
        peer_seconds, distances = each_group(
            con, columns, lambda points: MinCovDet(random_state=0).fit(points).dist_, 100
        )
        if groups == 1:  # The subsets differ, so only the gross errors can be compared.
            compare((ours["outlier_score"] > 100).sum(), (distances[0] > 100**2).sum(), "robust")
        print_ratios(rows, groups, width, seconds, peer_seconds)


def lof(con):
    heading("`lof`, k 20, on clusters", "scikit-learn over ours", "SciPy's tree over ours")
    for rows, groups, width in ((10_000, 1, 3), (100_000, 1, 8), (1_000_000, 1, 3), (200_000, 2000, 3)):
        columns = inputs.store(con, inputs.clusters(np.random.default_rng(0), rows, width), groups=groups)
        seconds, ours = timed_sql(con, f"FROM outlier.lof(t, {columns}, n := 100{grouping(groups)})")
        times = []
        for peer in (
            lambda points: -LocalOutlierFactor(n_jobs=-1).fit(points).negative_outlier_factor_,
            peers.scipy_lof,
        ):
            peer_seconds, factors = each_group(con, columns, peer)
            compare(ours["outlier_score"][:100], np.sort(np.concatenate(factors))[::-1][:100], "lof")
            times.append(peer_seconds)
        print_ratios(rows, groups, width, seconds, *times)


def iforest(con):
    heading("`iforest` (quality.py compares the answers)", "scikit-learn over ours")
    for rows, groups, width in (
        (10_000, 1, 3),
        (1_000_000, 1, 3),
        (1_000_000, 1, 10),
        (10_000_000, 1, 3),
        (100_000, 1000, 3),
    ):
        columns = inputs.store(con, with_errors(rows, width), groups=groups)
        seconds = timed_sql(con, f"FROM outlier.iforest(t, {columns}, n := 100{grouping(groups)})")[0]
        print_ratios(rows, groups, width, seconds, each_group(con, columns, peers.isolation_forest, 20)[0])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (one_column, esd, mahalanobis, lof, iforest)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen](sql_outliers.connect())
