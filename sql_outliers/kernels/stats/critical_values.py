"""Exact critical values. This module needs no Numba."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray
from scipy import special

from ..arrays import Floats, Ints

Numbers = NDArray[Any]

# By rank, the last for all higher ones. They were fitted to simulated normal groups of 2 to 150 rows a column,
# so that the final test alarms at alpha: without them, 30 rows of 10 columns alarm nine times too often.
_SMALL_SAMPLE_TERMS = np.array([[2, 0], [0, 0], [0.4, 0], [0.5, 0], [1, 0], [1, 0.9], [0.3, 2.2]])


def member_critical(rows: Numbers, rank: Numbers, chance: Floats) -> Floats:
    """The Mahalanobis distance that a row of a normal sample passes with this chance."""
    with np.errstate(all="ignore"):
        share: Floats = special.betainccinv(rank / 2, (rows - rank - 1) / 2, np.minimum(chance, 1))
        squared: Floats = share / rows * (rows - 1.0) ** 2
        return np.sqrt(squared)


def stranger_critical(rows: Numbers, rank: Numbers, chance: Floats) -> Floats:
    """The same for a row that is not in the sample."""
    with np.errstate(all="ignore"):
        squared: Floats = _f_critical(rank, rows - rank, chance) * rank * (rows - 1 / rows) / (rows - rank)
        return np.sqrt(squared)


def grubbs_critical(rows: Floats, alpha: Floats) -> Floats:
    """Two-sided. With one column the Mahalanobis distance is z, and its beta law is the t distribution's."""
    # Inverting a distribution is slow, and most groups share their sizes with others.
    distinct, which = np.unique(rows + 1j * alpha, return_inverse=True)
    sizes: Floats = distinct.real
    with np.errstate(all="ignore"):
        return member_critical(sizes, np.ones_like(sizes), distinct.imag / sizes)[which]


class Series(NamedTuple):
    """A Chebyshev series in (ln(ln(rows - 1)) - middle) / reach."""

    weights: list[float]
    middle: float
    reach: float


@lru_cache(maxsize=64)
def grubbs_series(alpha: float) -> Series:
    """Grubbs' critical values for 3 to 10¹³ rows, for SQL that has no t distribution."""
    first, last = np.log(np.log([1.9, 1e13]))
    middle, reach = float(first + last) / 2, float(last - first) / 2

    def exact(places: Floats) -> Floats:
        rows = np.exp(np.exp(middle + reach * places)) + 1
        return grubbs_critical(rows, np.full_like(rows, alpha))

    for degree in (64, 128, 256, 512, 1024):
        weights = chebyshev.Chebyshev.interpolate(exact, degree).coef
        if len(needed := chebyshev.chebtrim(weights, 2e-12)) < degree * 0.9:
            break
    return Series(needed.tolist(), middle, reach)


def consistency_factor(kept: Floats | float, rank: Numbers) -> Floats:
    """What restores a normal covariance after all but the innermost share was trimmed."""
    factor: Floats = kept / special.chdtr(rank + 2, special.chdtri(rank, 1 - kept))
    return factor


def raw_mcd_critical(rows: Ints, kept_rows: Ints, rank: Ints, chance: float) -> Floats:
    """Hardin and Rocke's (2005) cut-off for distances from a consistent raw MCD.

    Its degrees of freedom are Croux and Haesbroeck's (1999) asymptotic ones, with their small-sample fit,
    and the cut-off is then widened where there are few rows to a column.
    """
    with np.errstate(all="ignore"):
        kept = kept_rows / rows
        edge, factor = special.chdtri(rank, 1 - kept), consistency_factor(kept, rank)
        second, third = -special.chdtr(rank + 2, edge) / 2, -special.chdtr(rank + 4, edge) / 2
        b1 = -2 * factor * third / kept
        b2 = 0.5 + factor / kept * (third - edge / rank * (second + kept / 2))
        variance = kept * b1**2 * ((1 - kept) * (factor * edge / rank - 1) ** 2 - 1)
        variance -= 2 * third * factor**2 * (3 * (b1 - rank * b2) ** 2 + (rank + 2) * b2 * (2 * b1 - rank * b2))
        variance /= rows * (b1 * (b1 - rank * b2) * kept * factor) ** 2
        freedom = 2 / (factor**2 * variance) * np.exp(0.725 - 0.00663 * rank - 0.078 * np.log(rows))
        freedom = np.fmax(freedom, rank)
        squared: Floats = _f_critical(rank, freedom - rank + 1, chance) * rank * freedom / (freedom - rank + 1)
        crowding = rank / (rows - rank)
        root_term, linear_term = _SMALL_SAMPLE_TERMS[np.minimum(rank, len(_SMALL_SAMPLE_TERMS)) - 1].T
        squared *= np.exp(root_term * np.sqrt(crowding) + linear_term * crowding)
        return np.sqrt(squared)


def _f_critical(numerator: Numbers, denominator: Numbers, chance: Floats | float) -> Floats:
    rest: Floats = special.betaincinv(denominator / 2, numerator / 2, chance)
    return denominator * (1 - rest) / (numerator * rest)
