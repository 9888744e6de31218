"""A row that breaks the arithmetic of its table: total = fare + tip + tolls, or amount = price × quantity."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ....kernels.arrays import Floats, Ints, Mask
from ....reasons.typos import DECIMAL_SHIFTS
from .. import roles
from ..baseline import Baseline
from ..check import MILD, Check, Estimate, Evidence, Rule, Scores, flagging
from ..conditions import Conditions
from ..findings import Findings
from ..rows import Rows
from ..stats.correlation import correlations
from ..stats.equations import MOST_TERMS, find_product, find_sum
from ..stats.scale import precision
from ..stats.tally import Tally, wilson_low

_FEWEST_VALUES = 10  # of a result. Flags and small counts add up by chance.
_SEARCH_ROWS = 2000
_LEAST_SHARE = 0.85  # of the rows, that an equation must be known to hold in
_FLOAT_ERROR = 2e-7  # of single precision


@dataclass(frozen=True)
class _Equation(Check):
    kind, looks_for, evidence = "arithmetic", "arithmetic", Evidence.REPAIR

    names: tuple[str, ...]  # the result, and then what it is made of
    exceptions: int

    @abstractmethod
    def _holds(self, values: Floats) -> Mask:
        """`values` has a line for each of `names`."""

    @abstractmethod
    def _solved(self, values: Floats) -> Floats:
        """What each value would have to be, given the others."""

    @property
    @abstractmethod
    def _formula(self) -> str: ...

    @property
    def columns(self) -> Sequence[str]:
        return self.names

    def score(self, rows: Rows) -> Scores:
        """It blames a cell that is bad already, or else one that a slip of the hand explains, or else the result."""
        values = self._values(rows)
        at = np.flatnonzero(~self._holds(values) & np.isfinite(values).all(axis=0))
        values, is_bad = values[:, at], np.array([rows.bad[name][at] for name in self.names])
        is_slip = np.isclose(values[..., None] * DECIMAL_SHIFTS, self._solved(values)[..., None], 1e-4, 0).any(axis=2)
        blamed = np.where(is_bad, 2, is_slip & (values != 0)).argmax(axis=0)
        for index, name in enumerate(self.names):
            is_blamed = np.zeros(rows.size, bool)
            is_blamed[at] = (blamed == index) & (is_bad.sum(axis=0) <= 1)
            yield name, flagging(is_blamed, self.exceptions)

    def estimate(self, rows: Rows, column: str, at: Ints, sigmas: float) -> Estimate:
        others = np.array([rows.trusted(name, at) if name != column else np.ones(len(at)) for name in self.names])
        return Estimate.exactly(self._solved(others)[self.names.index(column)])

    def predictors(self, column: str) -> tuple[str, ...]:
        return tuple(name for name in self.names if name != column)

    def excuses(self, rows: Rows, other: Check, column: str, at: Ints, scores: Floats) -> Mask:
        """Where the equation holds, its result is not to blame, and its columns do not contradict each other."""
        is_result = column == self.names[0] and not other.removes and other.kind != self.kind
        is_echo = other.kind == "relation" and self.names[0] in other.predictors(column)
        if not is_result and not is_echo:
            return np.zeros(len(at), bool)
        return self._holds(self._values(rows, at)) & (is_result | (scores < MILD))

    def grounds(self, findings: Findings, rows: Rows) -> str:
        return f", since {self._formula}"

    def problem(self, column: str) -> str:
        return f"breaks {self._formula}"

    def _values(self, rows: Rows, at: Ints | slice = slice(None)) -> Floats:
        return np.array([rows.values[name][at] for name in self.names])

    def _confirmed(self, baseline: Baseline) -> Iterator[Self]:
        """Itself, if it holds in nearly all the rows in which it says something."""
        values = self._values(baseline)
        holds = self._holds(values)
        broken = np.isfinite(values).all(axis=0) & ~holds
        exceptions, proofs = int(broken.sum()), int(np.sum(holds & (np.count_nonzero(values[1:], axis=0) >= 2)))
        if exceptions > max(2, proofs / 20) or wilson_low(proofs, proofs + exceptions) < _LEAST_SHARE:
            return
        # If the exceptions miss by little more than the other rows, the equation is only approximate.
        misses = np.abs(values[0] - self._solved(values)[0])
        if exceptions < 3 or np.median(misses[broken]) > 5 * np.quantile(misses[holds], 0.95):
            yield replace(self, exceptions=exceptions)


@dataclass(frozen=True)
class Sum(_Equation):
    signs: Floats
    tolerance: float
    surpluses: Floats  # What the result exceeds the sum by: 0, and any other amount that is a habit, such as a fee.

    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        used: list[set[str]] = []
        for name, others, result, terms in _searches(baseline):
            # Rounded terms may miss their rounded sum by a last digit or two, but whole numbers may be exact.
            place, spread = precision(result), float(np.subtract(*np.quantile(result, [0.9, 0.1])))
            tolerance = place * (1.5 if spread > 300 * place else 0.1) + _FLOAT_ERROR * float(np.median(np.abs(result)))
            if (signs := find_sum(result, terms, tolerance)) is None:
                continue
            sign_of = {other: sign for other, sign in zip(others, signs, strict=True) if sign}
            names = (name, *(other for other in baseline.columns if other in sign_of))
            if set(names) not in used:
                check = cls(
                    names, 0, np.array([sign_of[other] for other in names[1:]]), tolerance, np.zeros(1)
                )._with_habits(baseline)
                for confirmed in check._confirmed(baseline):
                    used.append(set(names))
                    yield confirmed

    def _with_habits(self, baseline: Baseline) -> Self:
        values = self._values(baseline)
        surpluses = values[0] - self.signs @ values[1:]
        # What rounding leaves is no error either, however many terms there are.
        last_digit = 0.51 * sum(precision(baseline.tally(name).values) for name in self.names)
        is_rounded = np.mean((np.abs(surpluses) > self.tolerance / 15) & (np.abs(surpluses) <= last_digit)) > 0.02
        tolerance = max(self.tolerance, last_digit) if is_rounded else self.tolerance
        tally = Tally.of(np.round(surpluses[np.abs(surpluses) > tolerance], 6))
        habits = tally.values[tally.counts >= max(10, baseline.size / 500)]
        return replace(self, tolerance=tolerance, surpluses=np.append(0, habits if len(habits) <= 4 else []))

    def _holds(self, values: Floats) -> Mask:
        surplus = values[0] - self.signs @ values[1:]
        holds: Mask = np.any([np.abs(surplus - usual) <= self.tolerance for usual in self.surpluses], axis=0)
        return holds

    def _solved(self, values: Floats) -> Floats:
        solved: Floats = values + (values[0] - self.signs @ values[1:]) * np.append(-1, self.signs)[:, None]
        return solved

    @property
    def _formula(self) -> str:
        terms = sorted(zip(self.signs, self.names[1:], strict=True), key=lambda term: -term[0])
        written = " ".join(f"{'+' if sign > 0 else '-'} {name}" for sign, name in terms)
        return f"{self.names[0]} = {written.removeprefix('+ ')}"

    def rules(self, where: Conditions) -> Iterator[Rule]:
        habits = " or ".join(f"{surplus:g}" for surplus in self.surpluses[1:])
        description = f"{self._formula}, or differs by {habits}" if habits else self._formula
        yield Rule(self.names[0], description, where.adds_up(self.names, self.signs, self.surpluses, self.tolerance))


@dataclass(frozen=True)
class Product(_Equation):
    multiplier: float
    tolerances: Floats  # The slack is the first, and then a share of each of `names`.

    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        used: list[set[str]] = []
        for name, others, result, factors in _searches(baseline):
            if not (found := find_product(result, factors)):
                continue
            names = (name, others[found[0]], others[found[1]])
            rounding = np.array([0.51 * precision(baseline.tally(own).values) for own in names])
            # A quantity or a price is exact, but a ratio that was worked out from the result is rounded.
            for errors in rounding[1:] * np.array([[0, 0], [1, 0], [0, 1], [1, 1]]):
                is_tight = (errors <= 0.02 * np.median(np.abs(factors[:, found[:2]]), axis=0)).all()
                tolerances = np.array([2.1 * rounding[0], 1e-6, *(found[2] * errors[::-1])])
                if is_tight and set(names) not in used:
                    for confirmed in cls(names, 0, found[2], tolerances)._confirmed(baseline):
                        used.append(set(names))
                        yield confirmed

    def _holds(self, values: Floats) -> Mask:
        result, first, second = values
        slack = self.tolerances[0] + self.tolerances[1:] @ np.abs(values)
        holds: Mask = np.abs(result - self.multiplier * first * second) <= slack
        return holds

    def _solved(self, values: Floats) -> Floats:
        result, first, second = values
        solved = np.array([self.multiplier * first * second, *(result / self.multiplier / values[:0:-1])])
        return np.where(np.isfinite(solved), solved, np.nan)

    @property
    def _formula(self) -> str:
        scaling = "" if self.multiplier == 1 else f" × {self.multiplier:g}"
        return "{} = {} × {}".format(*self.names) + scaling

    def rules(self, where: Conditions) -> Iterator[Rule]:
        yield Rule(self.names[0], self._formula, where.multiplies(self.names, self.multiplier, self.tolerances))


def _searches(baseline: Baseline) -> Iterator[tuple[str, list[str], Floats, Floats]]:
    """Each possible result with the likeliest columns to make it of, and rows in which all have values.

    The largest results come first, so that a total is found as a sum and its terms not as differences.
    """
    names = baseline.checked(roles.MEASURE, roles.CODE, kind="number")
    rows = baseline.sample[:: len(baseline.sample) // _SEARCH_ROWS + 1]
    if len(names) < 3:
        return
    sample = np.column_stack([baseline.values[name][rows] for name in names])
    known, related = np.isfinite(sample), correlations(sample)
    sizes = np.abs(np.where(known, sample, 0)).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    for index in np.argsort(-sizes, kind="stable"):
        usable = known[:, index] & (sample[:, index] != 0)
        if len(np.unique(sample[usable, index])) < _FEWEST_VALUES:
            continue
        # A term is seldom much larger than its total, and is there when the total is.
        ranks = related[index] + (sizes <= 3 * sizes[index])
        is_possible = (known[usable].mean(axis=0) > 0.6) & (np.arange(len(names)) != index)
        others = [other for other in np.argsort(-ranks, kind="stable") if is_possible[other]][:MOST_TERMS]
        if len(others) >= 2:
            terms = np.nan_to_num(sample[usable][:, others])
            yield names[index], [names[other] for other in others], sample[usable, index], terms
