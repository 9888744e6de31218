"""Tables large enough that a search for outliers leaves most of its tree unsplit."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

from sql_outliers.kernels.neighbours import metrics
from sql_outliers.kernels.neighbours.cutoff import fixed_cutoff, top_cutoff
from sql_outliers.kernels.neighbours.index import Index
from sql_outliers.kernels.neighbours.kd_tree import END, LARGEST_LEAF, LEAF, LEFT, START
from sql_outliers.kernels.neighbours.scan import COUNT, KTH, Goal
from sql_outliers.kernels.rows import Rows

SIZE, K, N = 20_000, 4, 15
NORMS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}


def heavy_tails(random, width):
    return random.standard_t(2, (SIZE, width))


def sorted_with_ties(random, width):
    points = heavy_tails(random, width).round(1)
    return points[np.argsort(points[:, 0])]


def clusters_in_noise(random, width):
    points = random.uniform(0, 100, (8, width))[random.integers(8, size=SIZE)] + random.normal(0, 0.1, (SIZE, width))
    points[::200] = random.uniform(0, 100, (SIZE // 200, width))
    return points


def has_coarse_leaves(index):
    nodes = index.tree.nodes[: index.tree.node_count[0]]
    return ((nodes[:, LEFT] == LEAF) & (nodes[:, END] - nodes[:, START] > LARGEST_LEAF)).any()


def check_both_searches(rows, weights, metric, kth):
    """`kth` is each row's true distance to its K-th nearest other row."""
    groups = len(rows.offsets) - 1
    everywhere, needed = np.ones(groups, bool), np.full(groups, K + 1)
    index, cutoff = Index(rows, weights, metric, threads=2), top_cutoff(N, rows.group_sizes, per_group=False)
    goal = Goal(KTH, needed, own=1, prune=True, sets_cutoff=True)
    positions, scores = index.measure(rows, everywhere, goal, cutoff, is_last=True)
    assert has_coarse_leaves(index)
    assert scores == pytest.approx(kth[positions], rel=1e-12)
    assert np.sort(scores)[-N:] == pytest.approx(np.sort(kth)[-N:], rel=1e-12)
    top = np.sort(positions)
    near = index.neighbourhoods(rows.take(top), everywhere, needed)
    assert near.radii == pytest.approx(kth[top[near.rows]], rel=1e-12)

    d = np.sort(kth)[-2 * N] * (1 + 1e-7)
    goal = Goal(COUNT, needed, own=1, radius=metrics.largest_raw_within(d, index.metric), prune=True)
    positions = index.measure(rows, everywhere, goal, fixed_cutoff(0), is_last=True)[0]
    assert has_coarse_leaves(index)
    assert sorted(positions) == list(np.flatnonzero(kth > d))


@pytest.mark.parametrize("make", [heavy_tails, sorted_with_ties, clusters_in_noise])
@pytest.mark.parametrize(("width", "metric"), [(1, "euclidean"), (2, "manhattan"), (3, "euclidean"), (5, "chebyshev")])
def test_weighted_groups(make, width, metric):
    random, offsets = np.random.default_rng(width), np.array([0, 3000, SIZE])
    points, weights = make(random, width), random.uniform(0.5, 2, (2, width))
    parts = [part * weight for part, weight in zip(np.split(points, [3000]), weights, strict=True)]
    kth = np.concatenate([cKDTree(part).query(part, [K + 1], p=NORMS[metric])[0][:, 0] for part in parts])
    rows = Rows(list(points.T), offsets)
    check_both_searches(rows, weights, metric, kth)


def test_missing_values():
    random = np.random.default_rng(0)
    points, kth = heavy_tails(random, 3), np.empty(SIZE)
    points[:, 1:][random.random((SIZE, 2)) < 0.1] = np.nan
    for has in np.unique(~np.isnan(points), axis=0):
        alike, comparable = (np.isnan(points) != has).all(axis=1), ~np.isnan(points[:, has]).any(axis=1)
        kth[alike] = cKDTree(points[comparable][:, has]).query(points[alike][:, has], [K + 1])[0][:, 0]
    rows = Rows(list(points.T), np.array([0, SIZE]))._replace(strata=np.zeros(SIZE, np.int64))
    check_both_searches(rows, None, "euclidean", kth)


def test_a_coarse_tree_is_dropped_if_it_would_list_many_equal_points():
    """Half the points are on a cube's corners and the rest just inside them. The queries are just outside."""
    random = np.random.default_rng(1)
    points = random.choice([-1.0, 1.0], (SIZE, 7))
    queries = points[:5000] * 1.01
    points[::2] *= random.uniform(0.99, 1, (SIZE // 2, 7))
    rows, everywhere = Rows(list(points.T), np.array([0, SIZE])), np.array([True])
    index, goal = Index(rows, None, "euclidean", threads=1), Goal(COUNT, np.array([5]), radius=1.0, prune=True)
    index.measure(rows, everywhere, goal, fixed_cutoff(0), is_last=True)
    coarse = index.tree
    near = index.neighbourhoods(Rows(list(queries.T), np.array([0, 5000])), everywhere, np.array([1]))
    assert index.tree is not coarse
    assert near.radii == pytest.approx(0.01 * 7**0.5)
