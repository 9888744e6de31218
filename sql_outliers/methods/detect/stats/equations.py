"""Searches a few rows for the sum or the product that gives a column."""

from functools import cache
from itertools import product

import numpy as np

from ....kernels.arrays import Floats

MOST_TERMS = 12  # that are tried for one sum
_MOST_SIGNED_TERMS = 7  # The first so many are also tried with a minus.
_TRIAL_ROWS = 40


def find_sum(total: Floats, terms: Floats, tolerance: float) -> Floats | None:
    """A sign of -1, 0 or 1 for each column of `terms`, if those add up to the total in most rows."""
    some = slice(None, None, len(total) // _TRIAL_ROWS + 1)
    choices = _choices(terms.shape[1])
    hits = np.count_nonzero(np.abs(choices @ terms[some].T - total[some]) <= tolerance, axis=1)
    if hits.max() < 0.5 * len(total[some]):
        return None
    signs = choices[hits.argmax()]
    # A term that is seldom anything but 0, such as a toll, shows only in more rows.
    for term, sign in product(range(len(signs)), (0, 1, -1)):
        trial = np.where(np.arange(len(signs)) == term, sign, signs)
        gain = _hits(total, terms, trial, tolerance) - _hits(total, terms, signs, tolerance)
        if gain > 1 or (gain >= 0 and sign == 0):
            signs = trial
    return signs if np.count_nonzero(signs) >= 2 else None


def _hits(total: Floats, terms: Floats, signs: Floats, tolerance: float) -> int:
    return int(np.count_nonzero(np.abs(terms @ signs - total) <= tolerance))


@cache
def _choices(count: int) -> Floats:
    """Every choice of signs, those with the fewest terms first."""
    signed = min(count, _MOST_SIGNED_TERMS)
    with_minus = np.pad(np.array(list(product((0, 1, -1), repeat=signed))), ((0, 0), (0, count - signed)))
    choices = np.vstack([np.array(list(product((0, 1), repeat=count))), with_minus]).astype(float)
    ordered: Floats = choices[np.argsort(np.abs(choices).sum(axis=1), kind="stable")]
    return ordered


def find_product(result: Floats, factors: Floats) -> tuple[int, int, float] | None:
    """The two columns of `factors` and the power of ten, as for a percentage, whose product is nearest the result."""
    some = slice(None, None, len(result) // _TRIAL_ROWS + 1)
    logs, target = np.log10(np.abs(factors[some])), np.log10(np.abs(result[some]))
    first, second = np.triu_indices(factors.shape[1], 1)
    ratios = np.nan_to_num(target[:, None] - logs[:, first] - logs[:, second], nan=99, posinf=99, neginf=99)
    powers = np.round(np.median(ratios, axis=0))
    misses = np.where(np.abs(powers) <= 6, np.median(np.abs(ratios - powers), axis=0), np.inf)
    best = misses.argmin()
    return (int(first[best]), int(second[best]), float(10 ** powers[best])) if misses[best] < 0.003 else None
