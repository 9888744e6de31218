"""The definitions by brute force, one row at a time. They share no code with the product."""

import math

import numpy as np


def distances(point, others, metric, weights=1.0):
    if metric == "haversine":
        (lat, lon), (lats, lons) = np.radians(point), np.radians(others.T)
        half = np.sin((lats - lat) / 2) ** 2 + np.cos(lat) * np.cos(lats) * np.sin((lons - lon) / 2) ** 2
        return 2 * 6371.0088 * np.arcsin(np.sqrt(np.minimum(half, 1)))
    if metric == "cosine":
        point, others = point * weights, others * weights
        cosines = others @ point / np.linalg.norm(others, axis=1) / np.linalg.norm(point)
        return np.where(1 - cosines < 1e-14, 0, 1 - cosines)
    gaps = np.abs(others - point) * weights
    if metric == "chebyshev":
        return gaps.max(axis=1)
    # Column by column, as the definition reads; NumPy's own sum would pair them up.
    return sum(gaps.T) if metric == "manhattan" else np.sqrt(sum(gaps.T**2))


def spread(values, scale):
    values = np.sort(values[~np.isnan(values)])
    if len(values) < 2:
        return 0.0
    values = values - values[len(values) // 2]
    pulled = max(1, len(values) // 100)
    if scale == "winsorized" and values[pulled] < values[-pulled - 1]:
        return np.clip(values, values[pulled], values[-pulled - 1]).std(ddof=1)
    return values.std(ddof=1)


def score_rows(score, points, groups, reference=None, metric="euclidean", scale="none"):
    """Each row's `score(point, baseline, weights, own)`, where `own` is its index there or None.

    None where the row cannot be judged.
    """
    base_points, base_groups = (points, groups) if reference is None else reference
    finite = ~np.isinf(base_points).any(axis=1)
    scores = []
    for index, (point, group) in enumerate(zip(points, groups, strict=True)):
        has, usable, weights = ~np.isnan(point), finite & (base_groups == group), np.ones(len(point))
        novel = False
        if scale != "none":
            spreads = np.array([spread(column, scale) for column in base_points[usable].T])
            weights = np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads > 0)
            constants = np.array([min(column[~np.isnan(column)], default=np.nan) for column in base_points[usable].T])
            novel = ((spreads == 0) & has & ~np.isnan(constants) & (point != constants)).any()
        usable &= ~np.isnan(base_points[:, has]).any(axis=1)
        if metric == "cosine":
            usable[usable] = (base_points[usable][:, has] * weights[has]).any(axis=1)
        placed = {"haversine": has.all(), "cosine": (point[has] != 0)[weights[has] > 0].any()}
        if np.isinf(point).any() or novel:
            scores.append(math.inf)
        elif not usable.any() or not placed.get(metric, has.any()):
            scores.append(None)
        else:
            own = int(usable[:index].sum()) if reference is None else None
            scores.append(score(point[has], base_points[usable][:, has], weights[has], own))
    return scores


def to_others(point, baseline, weights, own, metric):
    return np.delete(distances(point, baseline, metric, weights), [] if own is None else own)


def knn(k, aggregate, metric):
    def score(point, baseline, weights, own):
        nearest = np.sort(to_others(point, baseline, weights, own, metric))[:k]
        return None if len(nearest) < k else nearest.mean() if aggregate == "mean" else nearest[-1]

    return score


def distance(d, metric, k=None, p=None, fraction=None):
    """The score, the verdict and the near count."""

    def score(point, baseline, weights, own):
        gaps, size = to_others(point, baseline, weights, own, metric), len(baseline)

        def flagged(far):
            return len(gaps) - far <= k if k is not None else far >= p if p else far / size >= fraction

        far = int((gaps > d).sum())
        return (far / size, flagged(far), len(gaps) - far) if flagged(len(gaps)) else None

    return score


def verdicts(scores, groups, n=None, threshold=None, per_group=False, rivals=None):
    """True, False, None for not judged, or "either" where rounding may decide."""
    rival_scores, rival_groups = (scores, groups) if rivals is None else rivals
    answers = []
    for score, group in zip(scores, groups, strict=True):
        if score is None or math.isinf(score):
            answers.append(score and True)
            continue
        pool = np.array([
            rival
            for rival, home in zip(rival_scores, rival_groups, strict=True)
            if rival is not None and (not per_group or home == group) and (rivals is None or math.isfinite(rival))
        ])  # fmt: skip
        low, high = (
            edge > threshold if n is None else score > 0 and (pool > edge).sum() - (rivals is None and score > edge) < n
            for edge in (score * (1 - 1e-9), score * (1 + 1e-9))
        )
        answers.append(bool(low) if low == high else "either")
    return answers
