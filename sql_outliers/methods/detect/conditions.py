"""Conditions on rows, each both as SQL and as the rows that it selects, so that the two cannot drift apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.table import levels_of
from ...kernels.arrays import Floats, Ints, Mask
from .rows import Labels, Rows
from .sql_writer import SqlWriter, can_list, is_readable

_MOST_ALTERNATIVES = 200  # SQLite limits the depth of an expression, and each OR adds to it.


class Condition(NamedTuple):
    """Three-valued, as in SQL: where it is neither true nor false, a value is missing."""

    sql: str | None  # None if the engine cannot read the columns as the checks did, or it would be too long
    is_true: Mask
    is_false: Mask

    def negated(self) -> "Condition":
        return Condition(self.sql and f"NOT ({self.sql})", self.is_false, self.is_true)

    def selecting(self) -> str | None:
        """SQL that is false where a value is missing."""
        return self.sql and f"coalesce({self.sql}, false)"

    def allowing(self) -> str | None:
        """SQL that is true where a value is missing."""
        return self.sql and f"coalesce({self.sql}, true)"


class Conditions:
    def __init__(self, rows: Rows, dialect: str) -> None:
        self.rows, self._dialect, self._sql = rows, dialect, SqlWriter(dialect)

    def between(self, name: str, low: float, high: float) -> Condition:
        values = self.rows.given[name]
        if low == high:
            test = f"= {self._literal(name, low)}"
        elif np.isinf(high):
            test = f">= {self._literal(name, low)}"
        elif np.isinf(low):
            test = f"<= {self._literal(name, high)}"
        else:
            test = f"BETWEEN {self._literal(name, low)} AND {self._literal(name, high)}"
        return self._condition(f"{self._value(name)} {test}", (values >= low) & (values <= high), name)

    def among(self, name: str, labels: Labels) -> Condition:
        sql = None
        if can_list(labels):
            sql = f"{self._value(name)} IN ({', '.join(self._literal(name, label) for label in labels)})"
        return self._condition(sql, self._places(name, labels) >= 0, name)

    def looks_up(self, key: str, keys: Labels, name: str, labels: Labels) -> Condition:
        """That each of these keys has its label. Other keys may have any."""
        sql = None
        if can_list(keys) and can_list(labels):
            pairs = zip(keys, labels, strict=True)
            cases = [f"WHEN {self._literal(key, one)} THEN {self._literal(name, other)}" for one, other in pairs]
            sql = f"{self._value(name)} = CASE {self._value(key)} {' '.join(cases)} END"
        distinct, wanted = np.unique(labels, return_inverse=True)
        key_places = self._places(key, keys)
        holds = (key_places >= 0) & (self._places(name, distinct) == wanted[key_places])
        condition = self._condition(sql, holds, key, name)
        return condition._replace(is_false=condition.is_false & (key_places >= 0))

    def at_most(self, smaller: str, larger: str) -> Condition:
        sql = f"{self._value(smaller)} <= {self._value(larger)}"
        return self._condition(sql, self.rows.given[smaller] <= self.rows.given[larger], smaller, larger)

    def apart(self, start: str, end: str, seconds: float) -> Condition:
        """That the second time is at most so long after the first."""
        sql = f"{self._sql.seconds_between(self.rows.columns[start], self.rows.columns[end])} <= {seconds:.15g}"
        return self._arithmetic(sql, self.rows.given[end] - self.rows.given[start] <= seconds, [start, end])

    def adds_up(self, names: Sequence[str], signs: Floats, surpluses: Floats, tolerance: float) -> Condition:
        """That the first column exceeds the signed sum of the others by one of the surpluses."""
        difference, *terms = (self._sql.double(self.rows.columns[name]) for name in names)
        for sign, term in zip(signs, terms, strict=True):
            difference += f" - {term}" if sign > 0 else f" + {term}"
        tolerance, values = _short(tolerance), np.array([self.rows.given[name] for name in names])
        misses = [f"{difference} {-surplus:+.15g}" if surplus else difference for surplus in surpluses]
        holds = [np.abs(values[0] - signs @ values[1:] - surplus) <= tolerance for surplus in surpluses]
        sql = " OR ".join(f"abs({miss}) <= {tolerance:g}" for miss in misses)
        return self._arithmetic(sql, np.logical_or.reduce(holds), names)

    def multiplies(self, names: Sequence[str], multiplier: float, tolerances: Floats) -> Condition:
        """That the first column is the product of the other two, but for a slack and a share of each column."""
        result, first, second = doubles = [self._sql.double(self.rows.columns[name]) for name in names]
        slack, *shares = map(_short, tolerances)
        allowances = [f"{share:g} * abs({double})" for share, double in zip(shares, doubles, strict=True) if share]
        product = f"{first} * {second}" if multiplier == 1 else f"{first} * {second} * {multiplier:g}"
        sql = f"abs({result} - {product}) <= {slack:g} + {' + '.join(allowances)}"
        values = np.array([self.rows.given[name] for name in names])
        holds = np.abs(values[0] - values[1] * values[2] * multiplier) <= slack + np.array(shares) @ np.abs(values)
        return self._arithmetic(sql, holds, names)

    def shaped(self, name: str, shapes: Sequence[str], fits: Mask) -> Condition:
        """`fits` says which rows have one of the shapes."""
        sql = " OR ".join(self._sql.has_shape(self.rows.columns[name], shape) for shape in shapes)
        # A backslash is an escape in DuckDB's GLOB, and not in SQLite's.
        return self._condition(None if "\\" in "".join(shapes) else sql, fits, name)

    def like_rows(self, names: Sequence[str], at: Ints) -> Condition:
        """That these columns, as they are stored, hold what they do in one of these rows."""
        stored = Rows([self.rows.columns[name].text or self.rows.columns[name] for name in names], self.rows.size)
        combinations = levels_of(*stored.given.values())
        distinct, firsts = np.unique(combinations[at], return_index=True)
        is_true = np.isin(combinations, distinct)
        return Condition(Conditions(stored, self._dialect)._as_in(names, at[firsts]), is_true, ~is_true)

    def rounded_outwards(self, name: str, low: float, high: float) -> tuple[float, float]:
        """Short bounds that no value lies so close to that the engine's own precision would matter."""
        place = 10 ** np.floor(np.log10((high - low) or abs(high) or 1) - 2)
        if self.rows.columns[name].kind == "time":
            place = 86400
        bounds = np.array([np.floor(low / place), np.ceil(high / place)]) * place
        for side, direction in enumerate((-1, 1)):
            if bounds[side] % 1 and np.isclose(self.rows.given[name], bounds[side], 1e-6, 0).any():
                bounds[side] += direction * place / 2
        return float(f"{bounds[0]:.15g}"), float(f"{bounds[1]:.15g}")

    def _as_in(self, names: Sequence[str], at: Ints) -> str | None:
        values = self.rows.given[names[0]][at]
        if len(names) == 1 and len(at) > 1 and not np.isnan(values).any():
            return self.among(names[0], self.rows.labels(names[0], values)).sql
        tests = [[self._equals(name, row) for name in names] for row in at[: _MOST_ALTERNATIVES + 1].tolist()]
        if len(tests) > _MOST_ALTERNATIVES or not all(map(all, tests)):
            return None
        return " OR ".join(" AND ".join(row) for row in tests)

    def _equals(self, name: str, row: int) -> str:
        """That a column holds what it does in this row. It is empty if SQL cannot say so."""
        value = self.rows.given[name][row : row + 1]
        if np.isnan(value[0]):
            return f"{self._value(name)} IS NULL"
        label = self.rows.labels(name, value)
        is_writable = can_list(label) and is_readable(self.rows.columns[name])
        return f"{self._value(name)} = {self._literal(name, label[0])}" if is_writable else ""

    def _arithmetic(self, sql: str, holds: Mask, names: Sequence[str]) -> Condition:
        """Engines disagree on what Infinity less Infinity is."""
        has_infinity = any(np.isinf(self.rows.given[name]).any() for name in names)
        return self._condition(None if has_infinity else sql, holds, *names)

    def _condition(self, sql: str | None, holds: Mask, *names: str) -> Condition:
        known = np.all([~np.isnan(self.rows.given[name]) for name in names], axis=0)
        is_writable = all(is_readable(self.rows.columns[name]) for name in names)
        return Condition(sql if is_writable else None, holds & known, ~holds & known)

    def _places(self, name: str, labels: Labels) -> Ints:
        """Each row's index into the ascending labels, or -1."""
        places = Rows([self.rows.columns[name]], self.rows.size).places(name, labels)
        return np.where(places == len(labels), -1, places)

    def _value(self, name: str) -> str:
        return self.rows.derived(name, self._sql, lambda: self._sql.value(self.rows.columns[name]))

    def _literal(self, name: str, label: str | float) -> str:
        return self._sql.literal(self.rows.columns[name], label)


def _short(tolerance: float) -> float:
    """Two digits, a little above: a difference of whole cents must never lie on it."""
    return float(f"{tolerance * 1.1:.2g}")
