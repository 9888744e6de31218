"""Tells a quantity that cannot be negative from one whose tail merely reaches 0."""

import numpy as np

from .tally import Tally

_FEWEST_ROWS = 30


def few_are_negative(tally: Tally, share: float = 0.01) -> bool:
    negatives = tally.negative.total
    return tally.total >= _FEWEST_ROWS and negatives <= max(tally.total * share, min(3, tally.total // 30))


def stops_at_zero(tally: Tally) -> bool:
    """Whether the values end at 0 so sharply that the few below it, if any, are not their tail."""
    if not few_are_negative(tally):
        return False
    negative, rest = tally.negative, tally.between(0, np.inf)
    lowest, [tenth, middle] = rest.core.values[0], rest.quantiles(0.1, 0.5)
    # A tail thins out about tenfold from the tenth percentile to the first, and would go on so.
    tail_ends = lowest - 3 * max(tenth - lowest, float(np.diff(rest.values[:2]).sum()) if rest.is_whole else 0)
    if not negative.total:
        return bool(rest.count_of(0) >= 15 or tail_ends > 0 or tenth < middle / 3)
    [typical] = negative.quantiles(0.5)
    is_far = typical < tail_ends or typical <= -middle / 2 < 0
    # Just above 0, a tail would have only a few times the rows that it has below.
    is_abrupt = rest.between(0, min(-typical * 0.99, tenth)).total >= 25 * negative.total
    is_mirrored = rest.count_of(-typical) >= 100 * negative.total  # as a refunded fee is
    return bool(is_far or is_abrupt or is_mirrored)
