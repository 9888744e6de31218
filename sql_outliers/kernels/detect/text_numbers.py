"""Reads a column of numbers that arrived as text, as one stray cell in a CSV file makes it."""

import math
import re

import numpy as np

from .table import Column

_MISSING = {"", "-", "?", ".", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)")
_ZERO_PADDED = re.compile(r"0\d")


def as_numbers(column: Column) -> Column:
    """The column as numbers if nine in ten of its values are, and otherwise as it is."""
    texts = [label.strip().lower() for label in column.labels]
    numbers = np.array([float(text) if _NUMBER.fullmatch(text) else math.nan for text in texts] + [math.nan])
    is_stray = np.isnan(numbers) & [*(text not in _MISSING for text in texts), False]
    codes = column.label_codes()
    values, strays = numbers[codes], np.flatnonzero(is_stray[codes])
    # Zeros in front mark codes, which are text on purpose.
    if np.count_nonzero(~np.isnan(values)) <= 9 * len(strays) or any(map(_ZERO_PADDED.match, texts)):
        return column
    unread = {row: column.labels[codes[row]] for row in strays.tolist()}
    return column._replace(kind="number", type="DOUBLE", values=values, labels=(), strays=unread)
