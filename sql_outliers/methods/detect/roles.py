"""What each column is: a measure to check, a category or time to check it by, or something to skip."""

import re
from typing import NamedTuple

import numpy as np

from ...core.table import Column
from ...kernels.arrays import Floats, Ints

MEASURE, CATEGORY, TIME, CALENDAR, CODE = "measure", "category", "time", "calendar part", "code"
IDENTIFIER, CLOCK, CONSTANT, EMPTY, TEXT, OTHER = "identifier", "clock time", "constant", "empty", "free text", "other"

# In the order in which they sort a time.
CALENDAR_PARTS = {
    "year": (1000, 2999),
    "quarter": (1, 4),
    "month": (0, 12),
    "week": (0, 53),
    "day": (0, 366),
    "weekday": (0, 7),
    "hour": (0, 24),
    "minute": (0, 59),
    "second": (0, 60),
}
_ABBREVIATIONS = {"yr": "year", "qtr": "quarter", "mon": "month", "mnth": "month", "dow": "weekday", "hr": "hour"}
_FULL_CYCLES = {(1, 12): "month", (1, 31): "day", (0, 23): "hour"}
_IDENTIFIER_WORDS = {"id", "uuid", "guid", "key", "pk", "fk", "rowid", "sku", "isbn", "phone", "serial", "ssn"}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "fips", "status", "type", "category", "class", "label", "version"}
_MOST_CODES = 12


class Role(NamedTuple):
    name: str
    why: str
    part: str = ""  # which calendar part it is


def role_of(column: Column, rows: slice, sample: Ints) -> Role:
    values = column.values[rows]
    if column.name.lower().startswith("outlier_") or column.name.lower() == "is_outlier":
        return Role(OTHER, "it is the result of an earlier call")
    if column.kind == "other":
        return Role(OTHER, f"its type is {column.type}")
    low, high = np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)
    if np.isnan(low):
        return Role(EMPTY, "every value is missing")
    seen = column.values[sample]
    seen = seen[np.isfinite(seen)] if np.isfinite(seen).any() else values[~np.isnan(values)]
    if column.kind == "number" and (named := _role_by_name(column.name, seen)):
        return named
    if low == high and np.isfinite(low):
        return Role(CONSTANT, "it has one value")
    if column.kind == "time":
        return Role(TIME, "it holds times")
    if column.kind == "number":
        return _role_by_values(values, seen, low, high)
    counts = np.bincount(values[~np.isnan(values)].astype(np.int64))
    distinct = np.count_nonzero(counts)
    if distinct == counts.sum():
        return Role(IDENTIFIER, "no value repeats")
    if distinct > counts.sum() / 2:
        return Role(TEXT, "few values repeat")
    return Role(CATEGORY, f"it has {distinct:,} values, which repeat")


def _role_by_name(name: str, seen: Floats) -> Role | None:
    if (seen != np.round(seen)).mean() > 0.05:
        return None
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    if not words:
        return None
    if words[-1] in _IDENTIFIER_WORDS or words[0] == "id":
        return Role(IDENTIFIER, "it holds whole numbers, and is named like one")
    if words[-1] in _CODE_WORDS:
        return Role(CODE, "it holds whole numbers, and is named like one")
    # "hours_per_week" and "sales_last_month" are measures; "order_month" and "day_of_year" are not.
    word = words[0] if words[1:2] == ["of"] or words[0] == "year" else words[-1]
    part = _ABBREVIATIONS.get(word, word)
    if part in CALENDAR_PARTS and not {"per", "last", "this", "next", "a", "by"} & set(words):
        low, high = CALENDAR_PARTS[part]
        if ((seen >= low) & (seen <= high)).mean() > 0.95:
            return Role(CALENDAR, f"it is named for the {part}, and holds whole numbers that fit", part)
    return None


def _role_by_values(values: Floats, seen: Floats, low: float, high: float) -> Role:
    distinct, counts = np.unique(seen, return_counts=True)
    if (distinct == np.round(distinct)).all():
        if len(distinct) == len(seen) >= 20 and high - low < 1.2 * len(values):
            return Role(IDENTIFIER, "its whole numbers count up without repeating")
        is_even = len(distinct) == high - low + 1 and counts.min() >= max(5, counts.mean() / 2.5)
        if is_even and (part := _FULL_CYCLES.get((int(low), int(high)))):
            return Role(CALENDAR, f"it runs evenly from {low:g} to {high:g}, as the {part} does")
        minutes = distinct % 100
        if low >= 0 and 1200 <= high <= 2400 and len(distinct) >= 20 and minutes.max() < 60 and (minutes % 50).any():
            return Role(CLOCK, "every value reads as HHMM")
        if len(distinct) <= min(_MOST_CODES, len(seen) / 10) and high - low < 2 * len(distinct):
            return Role(CODE, f"it has only {len(distinct)} small whole numbers")
        if len(distinct) >= 200 and high - low < len(values) / 5 and _counts_are_erratic(values, low):
            return Role(CODE, "how often a number occurs has nothing to do with how often the next one does")
    return Role(MEASURE, "it holds quantities")


def _counts_are_erratic(values: Floats, low: float) -> bool:
    """A quantity's counts rise and fall smoothly, apart from heaps on round numbers."""
    whole = values[~np.isnan(values)].astype(np.int64)
    counts = np.bincount(whole - int(low))
    used = counts[counts > 0]
    is_dense = len(used) > len(counts) / 4 and used.mean() >= 20
    heaped = np.bincount(whole % 5).max() > 0.3 * len(whole)
    return bool(is_dense and not heaped and np.abs(np.diff(used)).sum() > 0.8 * used.sum())
