"""Conditions on rows, each both as SQL and as the rows that it selects, so that the two cannot drift apart."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.table import levels_of
from ...kernels.arrays import Floats, Ints, Mask
from .rows import Labels, Rows

_MOST_LISTED = 2000  # values in one list
_MOST_ALTERNATIVES = 200  # SQLite limits the depth of an expression, and each OR adds to it.
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_ZONE = re.compile(r":\d\d.*[-+Z]")
_FIRST_AND_LAST_DAY = -62135596800, 253402214400  # of the years 1 and 9999, in seconds
_GLOB = {"9": "[0-9]", "A": "[A-Za-z]", "X": "[0-9A-Za-z]", "*": "[*]", "?": "[?]", "[": "[[]"}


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
        self.rows, self._dialect = rows, dialect

    def between(self, name: str, low: float, high: float) -> Condition:
        values, value = self.rows.given[name], self._value(name)
        low_sql, high_sql = self._literal(name, low), self._literal(name, high)
        if low == high:
            sql = f"{value} = {low_sql}"
        elif np.isinf(high):
            sql = f"{value} >= {low_sql}"
        else:
            sql = f"{value} BETWEEN {low_sql} AND {high_sql}"
        return self._condition(sql, (values >= low) & (values <= high), name)

    def among(self, name: str, labels: Labels) -> Condition:
        places = self._places(name, labels)
        sql = f"{self._value(name)} IN ({', '.join(self._literal(name, label) for label in labels[:_MOST_LISTED])})"
        return self._condition(sql if self._can_list(labels) else None, places >= 0, name)

    def looks_up(self, key: str, keys: Labels, name: str, labels: Labels) -> Condition:
        """That each of these keys has its label. Other keys may have any."""
        distinct, wanted = np.unique(labels, return_inverse=True)
        key_places, sql = self._places(key, keys), None
        if self._can_list(keys) and self._can_list(labels):
            pairs = zip(keys, labels, strict=True)
            cases = " ".join(
                f"WHEN {self._literal(key, one)} THEN {self._literal(name, other)}" for one, other in pairs
            )
            sql = f"{self._value(name)} = CASE {self._value(key)} {cases} END"
        holds = self._places(name, distinct) == np.append(wanted, -2)[key_places]
        condition = self._condition(sql, holds, key, name)
        return condition._replace(is_false=condition.is_false & (key_places >= 0))

    def at_most(self, smaller: str, larger: str) -> Condition:
        sql = f"{self._value(smaller)} <= {self._value(larger)}"
        return self._condition(sql, self.rows.given[smaller] <= self.rows.given[larger], smaller, larger)

    def apart(self, start: str, end: str, seconds: float) -> Condition:
        """That the second time is at most so long after the first."""
        first, second = self._value(start), self._value(end)
        duration = f"({second} - {first}) * 86400" if self._dialect == "sqlite" else f"epoch({second}) - epoch({first})"
        holds = self.rows.given[end] - self.rows.given[start] <= seconds
        return self._condition(f"{duration} <= {seconds:.15g}", holds, start, end)

    def adds_up(self, names: Sequence[str], signs: Floats, surpluses: Floats, tolerance: float) -> Condition:
        """That the first column exceeds the signed sum of the others by one of the surpluses."""
        total, *terms = map(self._double, names)
        difference = total + "".join(
            f" {'-' if sign > 0 else '+'} {term}" for sign, term in zip(signs, terms, strict=True)
        )
        tolerance, values = _short(tolerance), np.array([self.rows.given[name] for name in names])
        sql = " OR ".join(
            f"abs({difference}{f' {-surplus:+.15g}' if surplus else ''}) <= {tolerance:g}" for surplus in surpluses
        )
        holds = np.any([np.abs(values[0] - signs @ values[1:] - own) <= tolerance for own in surpluses], axis=0)
        return self._condition(sql, holds, *names)

    def multiplies(self, names: Sequence[str], multiplier: float, tolerances: Floats) -> Condition:
        """That the first column is the product of the other two, but for a slack and a share of each column."""
        result, first, second = map(self._double, names)
        values, tolerances = (
            np.array([self.rows.given[name] for name in names]),
            np.array(list(map(_short, tolerances))),
        )
        shares = [
            f"{share:g} * abs({own})"
            for share, own in zip(tolerances[1:], (result, first, second), strict=True)
            if share
        ]
        scaling = "" if multiplier == 1 else f" * {multiplier:g}"
        sql = f"abs({result} - {first} * {second}{scaling}) <= {' + '.join([f'{tolerances[0]:g}', *shares])}"
        slack = tolerances[0] + tolerances[1:] @ np.abs(values)
        return self._condition(sql, np.abs(values[0] - values[1] * values[2] * multiplier) <= slack, *names)

    def shaped(self, name: str, shapes: Sequence[str], fits: Mask) -> Condition:
        """In a shape, 9 is any digit, A any letter and X either. `fits` says which rows have one of them."""
        patterns = ("".join(_GLOB.get(mark, mark) for mark in shape) for shape in shapes)
        sql = " OR ".join(f"CAST({self._value(name)} AS TEXT) GLOB {_text(pattern)}" for pattern in patterns)
        return self._condition(None if "\\" in "".join(shapes) else sql, fits, name)

    def like_rows(self, names: Sequence[str], at: Ints) -> Condition:
        """That these columns, as they are stored, hold what they do in one of these rows."""
        stored = Rows([self.rows.columns[name].text or self.rows.columns[name] for name in names], self.rows.size)
        combinations = levels_of(*(column.values for column in stored.columns.values()))
        distinct, firsts = np.unique(combinations[at], return_index=True)
        is_true, writer = np.isin(combinations, distinct), Conditions(stored, self._dialect)
        if len(names) == 1 and (shorter := writer._among_rows(names[0], at)):
            return Condition(shorter, is_true, ~is_true)
        if len(distinct) > _MOST_ALTERNATIVES:
            return Condition(None, is_true, ~is_true)
        tests = [[writer._is_as_in(name, row) for name in names] for row in at[firsts].tolist()]
        is_readable = all(test is not None for row in tests for test in row)
        sql = " OR ".join(" AND ".join(map(str, row)) for row in tests)
        return Condition(sql if is_readable else None, is_true, ~is_true)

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

    def _condition(self, sql: str | None, holds: Mask, *names: str) -> Condition:
        known = np.all([~np.isnan(self.rows.given[name]) for name in names], axis=0)
        return Condition(sql if all(map(self._is_readable, names)) else None, holds & known, ~holds & known)

    def _among_rows(self, name: str, at: Ints) -> str | None:
        values = np.unique(self.rows.given[name][at])
        return (
            self.among(name, self.rows.labels(name, values)).sql
            if len(values) > 1 and not np.isnan(values[-1])
            else None
        )

    def _is_as_in(self, name: str, row: int) -> str | None:
        column, quoted = self.rows.columns[name], _name(name)
        value = column.values[row]
        if np.isnan(value):
            return f"{self._value(name) if column.has_nan or self._dialect == 'sqlite' else quoted} IS NULL"
        if column.kind == "text" and "\0" not in column.labels[int(value)]:
            return f"{quoted} = {self._literal(name, column.labels[int(value)])}"
        if column.kind == "text" or not self._is_readable(name) or not self._can_list(np.array([value])):
            return None
        return f"{self._value(name)} = {self._literal(name, value)}"

    def _is_readable(self, name: str) -> bool:
        column = self.rows.columns[name]
        if column.text and column.kind == "number":
            return all(map(_PLAIN_NUMBER.fullmatch, column.text.labels))
        if column.text and any(map(_ZONE.search, column.text.labels)):
            return False
        return column.type not in ("TIME", "INTERVAL") and not column.strays

    def _can_list(self, labels: Labels) -> bool:
        """A number with all its digits in use may not be the same once the engine has read it."""
        if not 0 < len(labels) <= _MOST_LISTED:
            return False
        if labels.dtype == object:
            return not any("\0" in label for label in labels)
        return all(float(f"{number:.13g}") == number < np.inf for number in np.abs(labels))

    def _places(self, name: str, labels: Labels) -> Ints:
        """Each row's index into the ascending labels, or -1."""
        places = Rows([self.rows.columns[name]], self.rows.size).places(name, labels)
        return np.where(places == len(labels), -1, places)

    def _value(self, name: str) -> str:
        """A column as the checks read it, with NULL wherever they take it to be missing."""
        column, sql = self.rows.columns[name], _name(name)
        if self._dialect == "sqlite" and column.kind != "time" and np.isnan(column.values).any():
            sql = f"iif(trim({sql}) = '', NULL, {sql})"  # Any column there may hold empty text.
        if column.kind == "time":
            if self._dialect == "sqlite":
                return f"julianday({sql})"
            return f"TRY_CAST({sql} AS TIMESTAMP)" if column.text else sql
        if column.text:
            return f"CAST({sql} AS DOUBLE)"
        for blank in (label for label in column.labels[:20] if not label.strip()):
            sql = f"nullif({sql}, {_text(blank)})"
        return f"nullif({sql}, 'NaN')" if column.has_nan else sql

    def _double(self, name: str) -> str:
        """Arithmetic on small integer types could overflow."""
        return f"CAST({self._value(name)} AS DOUBLE)"

    def _literal(self, name: str, label: str | float) -> str:
        column = self.rows.columns[name]
        if isinstance(label, str):
            return _text(label)
        if column.kind != "time":
            return f"{label:.15g}"
        seconds = np.clip(label, *_FIRST_AND_LAST_DAY)
        time = str(np.datetime64(round(seconds * 1e6), "us")).replace("T", " ").removesuffix(".000000")
        if self._dialect == "sqlite":
            return f"julianday({_text(time)})"
        return _text(f"{time}+00" if column.type.endswith("ZONE") else time.removesuffix(" 00:00:00"))


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _short(tolerance: float) -> float:
    """Two digits, a little above: a difference of whole cents must never lie on it."""
    return float(f"{tolerance * 1.1:.2g}")
