"""The definitions by brute force, one row at a time. They share no code with the product."""

import math

import numpy as np
from scipy import stats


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


def lof(k, metric):
    def neighbourhood(point, baseline, weights, own):
        gaps = distances(point, baseline, metric, weights)
        _, firsts = np.unique(baseline * (weights > 0), axis=0, return_index=True)
        radius = np.sort(gaps[firsts][gaps[firsts] > 0])[k - 1]
        near = np.setdiff1d(np.flatnonzero(gaps <= radius), [] if own is None else own)
        return radius, near, gaps[near]

    def density(near, gaps, radii):
        return 1 / np.maximum(gaps, radii[near]).mean()

    fitted = {}

    def score(point, baseline, weights, own):
        locations = len(np.unique(baseline * (weights > 0), axis=0))
        if locations == 1:
            return math.inf if ((point - baseline[0]) * weights).any() else 1.0
        if locations <= k:
            return None
        if (key := (baseline.tobytes(), weights.tobytes())) not in fitted:
            around = [neighbourhood(row, baseline, weights, index) for index, row in enumerate(baseline)]
            radii = np.array([radius for radius, _, _ in around])
            fitted[key] = radii, np.array([density(near, gaps, radii) for _, near, gaps in around])
        radii, densities = fitted[key]
        _, near, gaps = neighbourhood(point, baseline, weights, own)
        return densities[near].mean() / density(near, gaps, radii)

    return score


def mahalanobis(alpha):
    """The distance and its critical value, for baselines whose varying columns have full rank."""

    def score(point, baseline, weights, own):
        point, baseline = point - baseline[0], baseline - baseline[0]
        varies, size = baseline.any(axis=0), len(baseline)
        rank = max(varies.sum(), 1)
        if size <= rank + (own is not None):
            return None
        if own is None:
            limit = stats.f.isf(alpha / size, rank, size - rank) * rank * (size**2 - 1) / (size * (size - rank))
        else:
            limit = stats.beta.isf(alpha / size, rank / 2, (size - rank - 1) / 2) * (size - 1) ** 2 / size
        if point[~varies].any() or not varies.any():
            return math.inf if point[~varies].any() else 0.0, math.sqrt(limit)
        gap = (point - baseline.mean(axis=0))[varies]
        covariance = np.atleast_2d(np.cov(baseline[:, varies].T))
        return math.sqrt(gap @ np.linalg.solve(covariance, gap)), math.sqrt(limit)

    return score


def grubbs_critical(size, alpha):
    t = stats.t.isf(alpha / (2 * size), size - 2)
    return (size - 1) / math.sqrt(size) * math.sqrt(t * t / (size - 2 + t * t))


def one_value(method, value, baseline, is_member, direction):
    """The score and the verdict under the method's default options, or None."""
    if math.isinf(value):
        return math.inf, True
    if math.isnan(value) or len(baseline) < (3 if method in ("grubbs", "esd") else 2):
        return None
    origin = np.median(baseline)
    value, baseline, size = value - origin, baseline - origin, len(baseline)
    alpha, flagged = 0.05 if direction == "both" else 0.1, None
    if method == "esd":
        removed = rosner(baseline, alpha, direction)
        flagged, baseline = value in removed, baseline[~np.isin(baseline, removed)]
    if method in ("mad", "iqr"):
        lower, upper = (0, 0) if method == "mad" else np.quantile(baseline, [0.25, 0.75])
        sigma = 1.4826 * np.median(np.abs(baseline)) if method == "mad" else upper - lower
        cut, unit = (3.5, 1.2533) if method == "mad" else (1.5, 1.2533 * 1.349)
        highest = {("mad", 2): 0.67, ("iqr", 2): 0.5, ("iqr", 3): 1}.get((method, size), math.inf)
        if sigma == 0 and baseline.any():
            sigma, highest = unit * np.abs(baseline).mean(), size / unit
    else:
        lower = upper = baseline.mean()
        sigma = baseline.std(ddof=1) if np.ptp(baseline) else 0
        cut, highest = (3, (size - 1) / size**0.5) if method == "zscore" else (grubbs_critical(size, alpha), math.inf)
    if is_member and highest <= cut:
        return None
    excess = max(0, value - upper if direction != "low" else 0, lower - value if direction != "high" else 0)
    score = excess / sigma if sigma else math.inf if excess > 1e-12 else 0.0
    return score, "either" if abs(score - cut) < 1e-9 else score > cut if flagged is None else flagged


def rosner(values, alpha, direction, steps=10):
    """The values removed at or before the last significant step."""
    values, removed, significant = sorted(values), [], 0
    for step in range(min(steps, (len(values) - 1) // 2)):
        if values[0] == values[-1]:
            break
        mean, sigma, critical = np.mean(values), np.std(values, ddof=1), grubbs_critical(len(values), alpha)
        from_top = direction == "high" or (direction == "both" and values[-1] - mean >= mean - values[0] - 1e-12)
        removed.append(values.pop(-1 if from_top else 0))
        significant = step + 1 if abs(removed[-1] - mean) / sigma > critical else significant
    return removed[:significant]
