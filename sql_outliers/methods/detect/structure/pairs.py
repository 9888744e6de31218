"""Pairs of columns that may be the start and the end of something, for the checks of order and duration."""

from collections.abc import Iterator

import numpy as np

from ..baseline import Baseline
from ..stats.correlation import correlations

_SEARCH_ROWS = 2000
_PARTNERS = 3  # The columns that each is tried with are those that it is most correlated with.


def related_pairs(baseline: Baseline, names: list[str], least_correlation: float) -> Iterator[tuple[str, str]]:
    """Each pair once, with the column that is usually smaller first."""
    if len(names) < 2:
        return
    rows = baseline.sample[:: len(baseline.sample) // _SEARCH_ROWS + 1]
    sample = np.column_stack([baseline.trusted(name, rows) for name in names])
    related = correlations(sample)
    partners = np.argsort(-related, axis=1, kind="stable")[:, :_PARTNERS].tolist()
    pairs = {(min(one, other), max(one, other)) for one, others in enumerate(partners) for other in others}
    for first, second in sorted(pairs):
        if first != second and related[first, second] >= least_correlation:
            is_rising = np.sum(sample[:, first] < sample[:, second]) >= np.sum(sample[:, first] > sample[:, second])
            yield (names[first], names[second]) if is_rising else (names[second], names[first])
