"""One numeric column: the scale on which it is judged, and the values that only stand for missing ones."""

import numpy as np

from ...kernels.arrays import Floats
from ...kernels.stats.rounding import NO_SPREAD

_NINES = [10.0**digits - 1 + decimals for digits in range(3, 10) for decimals in (0, 0.9, 0.99)]
SENTINELS = np.array([*_NINES, *np.negative(_NINES), -99, -99.9, -99.99, -32768, 32767, 65535, 2**31 - 1, -(2**31)])
DECIMAL_SHIFTS = 10.0 ** np.array([-1, 1, -2, 2, -3, 3])  # What a misplaced point multiplies a value by.

_LARGEST = 1e50  # Scaled values stop here, so that their products stay finite.


class Measure:
    def __init__(self, sample: Floats) -> None:
        values = np.sort(sample[np.isfinite(sample)])
        values = values if len(values) else np.zeros(1)
        self.set_aside, self.impossible = _sentinels(values)
        values = values[~np.isin(values, self.set_aside)]
        distinct, counts = np.unique(values, return_counts=True)
        # Where one value fills over half of the column, the others give the scale.
        self.usual = distinct[counts.argmax()] if counts.max() > len(values) / 2 else np.nan
        others = values[values != self.usual]
        self.sparse = len(others) < 10 and not np.isnan(self.usual)
        tail = np.clip(3 / len(values), 0.01, 0.1)  # A few errors must not decide the scale.
        low, middle, high = np.quantile(values if self.sparse else others, [tail, 0.5, 1 - tail], method="nearest")
        # Below this the logarithm goes on as a straight line, so that 0 and negative values have a place.
        self.log_floor = low / 20 if _suits_logs(low, middle, high) and not self.usual <= 0 else 0.0
        self.origin, self.unit = 0.0, 1.0
        quartiles = self.scaled(np.quantile(values if self.sparse else others, [0.1, 0.5, 0.9]), limit=np.inf)
        self.origin = quartiles[1]
        fallback = 1.0 if self.log_floor else abs(middle) or float(np.median(np.abs(others))) if len(others) else 0.0
        self.unit = (quartiles[2] - quartiles[0]) / 2.56 or fallback
        self.constant = len(distinct) == 1 or self.unit <= NO_SPREAD * abs(self.origin)
        self.unit = self.unit or 1.0
        step = np.quantile(np.diff(distinct), 0.1, method="lower") if len(distinct) > 2 else 0.0
        step = float(np.diff(self.scaled(np.array([middle, middle + step])))[0])
        # No sigma is finer than the column is recorded.
        self.least_unit = 1.0 if self.sparse else min(max(0.4 * step, 0.005), 1.0)

    def scaled(self, values: Floats, limit: float = _LARGEST) -> Floats:
        """About 0 for the median, and 1 a standard deviation."""
        with np.errstate(all="ignore"):
            if floor := self.log_floor:
                values = np.log(np.maximum(values, floor)) + np.minimum(values / floor - 1, 0)
            return np.clip((values - self.origin) / self.unit, -limit, limit)

    def unscaled(self, scaled: Floats) -> Floats:
        values = scaled * self.unit + self.origin
        if not (floor := self.log_floor):
            return values
        with np.errstate(over="ignore"):
            return np.where(values > np.log(floor), np.exp(values), (values - np.log(floor) + 1) * floor)


def _suits_logs(low: float, middle: float, high: float) -> bool:
    """Positive values that lean right, or that vary so little that logs only turn products into sums."""
    if not 0 < low < middle < high:
        return False
    lean, lean_in_logs = (high - middle) / (middle - low), np.log(high / middle) / np.log(middle / low)
    return bool(high < 3 * low or lean * lean_in_logs > 1) and high > 1.0001 * low


def _sentinels(ascending: Floats) -> tuple[Floats, Floats]:
    """Codes at either end, which are kept out of the fit; and those of them that no real value could be."""
    distinct, counts = np.unique(ascending, return_counts=True)
    if len(distinct) < 4:
        return np.empty(0), np.empty(0)
    shares, ends = counts / len(ascending), np.isin(np.arange(len(distinct)), [0, 1, len(distinct) - 1])
    # A few zeros well below all other values are gaps in the data, not small quantities.
    low, middle = np.quantile(ascending[ascending != 0], [0.01, 0.5])
    zero_is_code = (distinct == 0) & (shares <= 0.05) & (low > 0.45 * middle > 0)
    aside = ends & ((np.isin(distinct, SENTINELS) & (shares < 0.9)) | zero_is_code)
    first = int(aside[0] and distinct[0] < -1)
    aside[1] &= bool(aside[0]) or distinct[0] == -1
    # -1 is a code where nothing else is negative, unless it is just where a run of whole numbers thins out.
    thins_out = (
        (distinct == np.round(distinct)).all()
        and distinct[first + 1] <= 2
        and counts[first] <= max(counts[first + 1], 2)
    )
    lone_minus_one = distinct[first] == -1 and distinct[first + 1] >= 0 and len(ascending) >= 50 and not thins_out
    aside[first] |= lone_minus_one
    return distinct[aside], distinct[first : first + int(lone_minus_one)]
