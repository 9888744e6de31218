"""How far the values of one column reach."""

from dataclasses import dataclass, replace

import numpy as np

from ....kernels.arrays import Floats, Ints
from .scale import Scale
from .tails import USUAL_THRESHOLD, Tail, Tails, most_errors, tails_of
from .tally import Tally

_FEW_VALUES, _FEW_GRADES = 5, 12
_LEAST_LEAP, _GREATEST_LEAP = 2.5, 5.5  # The ratio of distances from the median that parts a value from the rest.


@dataclass(frozen=True)
class Extent:
    scale: Scale
    tails: Tails  # about the scale's origin
    held: Floats  # values past the tails that so many rows hold that they are no outliers

    def sigmas(self, values: Floats, scaled: Floats) -> Floats:
        sigmas = self.tails.sigmas(scaled)
        sigmas[values == self.scale.spike] = 0
        far = np.flatnonzero(sigmas > USUAL_THRESHOLD / 2)
        # Past the limit, logs would rank a value ten times too large little above one that is twice too large.
        centre, limit, damping = self._high_side()
        excess = (values[far] - limit) / (limit - centre) * USUAL_THRESHOLD / damping
        sigmas[far] = np.fmax(sigmas[far], np.where(excess > 0, USUAL_THRESHOLD + excess, 0))
        sigmas[far[np.isin(values[far], self.held)]] = 0
        return sigmas

    def bounds(self, sigmas: float) -> tuple[float, float]:
        low, high = self.scale.unscaled(np.array([-self.tails.low.reach(sigmas), self.tails.high.reach(sigmas)]))
        centre, limit, damping = self._high_side()
        return low, min(high, limit + max(sigmas / USUAL_THRESHOLD - 1, 0) * (limit - centre) * damping)

    def extended(self, room: float) -> "Extent":
        """With so much more room above, in the column's own units."""
        [limit] = self.scale.scaled(np.array([self._high_side()[1] + room]))
        return replace(self, tails=Tails(self.tails.low, self.tails.high.limited_to(limit)))

    def _high_side(self) -> tuple[float, float, float]:
        centre, limit = self.scale.unscaled(np.array([0, self.tails.high.limit]))
        return centre, limit, self.tails.high.damping


def fit_extent(tally: Tally, scale: Scale, least_sigma: float = 0.0) -> Extent:
    """`least_sigma` is in the column's own units."""
    others = tally.without(scale.spike)
    is_sparse = scale.step == scale.unit and not scale.log_from and scale.origin == scale.spike
    ascending = (tally if is_sparse else others).ascending()
    centre = float(scale.unscaled(np.zeros(1))[0])
    least_sigma = max(least_sigma, 0.7 * scale.step)
    if len(core := tally.core.values) <= _FEW_VALUES:
        least_sigma = max(least_sigma, float(np.ptp(core)) / 3)  # A few tariffs have no tails to go by.
    below, low_limit = _edge(ascending, centre, least_sigma)
    above, high_limit = _edge(ascending[::-1], centre, least_sigma)
    if tally.is_whole and len(core) <= _FEW_GRADES and scale.step == 1:
        low_limit = min(low_limit, _past_last_grade(-tally.values[::-1], tally.counts[::-1]) + centre)
        high_limit = min(high_limit, _past_last_grade(tally.values, tally.counts) - centre)
    body = scale.scaled(ascending[below : len(ascending) - above])
    least_scaled = float(scale.scaled(np.array([centre + least_sigma]))[0])
    tails = tails_of(body, max(scale.least_sigma, 0.75 * least_scaled))
    low, high = np.abs(
        scale.scaled(centre + np.array([-max(low_limit, scale.step), max(high_limit, scale.step)]))
    ).tolist()
    tails = Tails(_narrowed(tails.low, low), _narrowed(tails.high, high))
    common = others.values[others.counts >= tally.many]
    return Extent(scale, tails, common[tails.sigmas(scale.scaled(common)) > USUAL_THRESHOLD / 2])


def _narrowed(tail: Tail, limit: float) -> Tail:
    return tail.limited_to(limit) if limit < tail.limit else tail


def _past_last_grade(values: Floats, counts: Ints) -> float:
    """A scale such as 1 to 5 ends with a value that many rows hold, where a count thins out. This is a little above."""
    if len(common := np.flatnonzero(counts >= 20)) < 2 or len(values) - common[-1] > 4:
        return np.inf
    last, beyond = values[common[-1]], slice(common[-1] + 1, None)
    thins_out = counts[beyond].sum() > counts[common[-1]] / 10 or (values[beyond] <= last + 2).any()
    return np.inf if thins_out else float(last) + 2.5


def _edge(inwards: Floats, centre: float, least_sigma: float) -> tuple[int, float]:
    """How many of these values, from one end inwards, lie past a leap; and from what distance one would.

    Logs forgive a value ten times the largest, but no tail leaps so. In a tail of index g, the logarithm of the
    ratio between the jth distance and the next is exponential with mean g / j (Renyi 1953).
    """
    size = len(inwards)
    distances = np.maximum(np.abs(inwards[: max(most_errors(size), min(40, size // 2)) + 1] - centre), 2 * least_sigma)
    first = min(max(size // 100, 3), 10)
    index = 0.3
    if size >= 8 * first:
        # Hill's estimate, from ranks that a few errors do not reach. 0.538 is its mean where the index is 1.
        index = float(np.log(distances[first : 4 * first] / distances[4 * first]).mean()) / 0.538
    ranks = np.arange(1, min(most_errors(size), size - 1) + 1)
    needed = np.clip(np.exp(5 * index / ranks), _LEAST_LEAP + 10 / size**0.5, _GREATEST_LEAP)
    leaps = np.flatnonzero(distances[ranks - 1] > needed * distances[ranks])
    beyond = int(leaps[-1]) + 1 if len(leaps) else 0
    return beyond, float(distances[beyond] * needed[max(beyond - 1, 0)])
