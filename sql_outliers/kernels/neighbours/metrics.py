"""The five metrics, each as a norm on coordinates and a rising function of that norm.

Searches compare "raw" distances (for Euclid, the sum of squares) and convert only their answers.
sql/neighbours/metrics.sql has the same formulas for the algorithms that run as SQL.
"""

import math

import numpy as np

from ..arrays import Floats

METRICS = ("euclidean", "manhattan", "chebyshev", "cosine", "haversine")
EUCLIDEAN, MANHATTAN, CHEBYSHEV, COSINE, HAVERSINE = range(len(METRICS))
EARTH_RADIUS = 6371.0088


def from_raw(raw: float, metric: int) -> float:
    if metric == EUCLIDEAN:
        return math.sqrt(raw)
    if metric == COSINE:
        return raw / 2
    if metric == HAVERSINE:
        return 2 * EARTH_RADIUS * math.asin(min(1.0, math.sqrt(raw) / 2))
    return raw


def to_raw(distance: float, metric: int) -> float:
    """The inverse of from_raw, to within rounding."""
    if metric == EUCLIDEAN:
        return distance * distance
    if metric == COSINE:
        return 2 * distance
    if metric == HAVERSINE:
        return (2 * math.sin(min(math.pi / 2, distance / (2 * EARTH_RADIUS)))) ** 2
    return distance


def largest_raw_within(distance: float, metric: int) -> float:
    """The raw limit that decides exactly as `from_raw(raw) <= distance` does."""
    # Positive doubles are ordered as their bits are.
    within, beyond = 0, int(np.float64(np.inf).view(np.int64))
    while beyond - within > 1:
        middle = (within + beyond) // 2
        if from_raw(float(np.int64(middle).view(np.float64)), metric) <= distance:
            within = middle
        else:
            beyond = middle
    return float(np.int64(within).view(np.float64))


def on_sphere(latitude: Floats, longitude: Floats) -> list[Floats]:
    # One place has one longitude: 180 is -180, and any will do at a pole.
    turned = longitude - 360 * (longitude >= 180) + 360 * (longitude < -180)
    north, east = np.radians(latitude), np.radians(turned)
    ring = np.cos(north) * (np.abs(latitude) < 90)
    return [ring * np.cos(east), ring * np.sin(east), np.sin(north)]


def raw_of_gaps(gaps: Floats, metric: int) -> Floats:
    """`gaps` has a row for each axis."""
    raw: Floats = gaps.max(axis=0) if metric == CHEBYSHEV else (gaps if metric == MANHATTAN else gaps**2).sum(axis=0)
    return raw


def compare(points: Floats, centres: Floats, weights: Floats | float, metric: int) -> tuple[Floats, Floats]:
    """Centres in the search's coordinates as values of the columns, and each point's gaps from them."""
    with np.errstate(all="ignore"):
        if metric == HAVERSINE:
            x, y, z = centres.T
            longitude = np.degrees(np.arctan2(y, x)) + 360 * ((points[:, 1] > 180) & (y < 0))
            expected = np.column_stack([np.degrees(np.arctan2(z, np.hypot(x, y))), longitude])
            gaps = np.abs(180 - (np.abs(points - expected) + 180) % 360)
            gaps[:, 1] *= np.cos(np.radians(points[:, 0]))
            return expected, gaps
        if metric == COSINE:  # The neighbours give a direction, and the row its own length.
            centres = centres * np.linalg.norm(points * weights, axis=1, keepdims=True) / weights
        return centres, np.abs(points - centres) * weights
