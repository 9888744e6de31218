"""Reads a column of numbers that arrived as text, as one stray cell or a decimal comma in a CSV file makes it."""

import re

import numpy as np

from .number_spelling import COMMA, MISSING, POINT, ZERO_PADDED
from .table import Column


def as_numbers(column: Column) -> Column:
    """The column as numbers if nine in ten of its values are, and otherwise as it is."""
    texts, codes = [label.strip().lower() for label in column.labels] + [""], column.label_codes()
    counts, numbers, doubt = np.bincount(codes, minlength=len(texts)), np.array(POINT.read(texts)), ""
    if with_comma := next((text for text in texts if "," in text), None):
        others = np.array(COMMA.read(texts))
        fit, others_fit = counts[~np.isnan(numbers)].sum(), counts[~np.isnan(others)].sum()
        if others_fit > fit:
            numbers = others
        elif others_fit == fit and not np.array_equal(numbers, others, equal_nan=True):
            doubt = f"is text such as {with_comma!r}, whose comma may mark thousands or decimals"
    is_stray = np.isnan(numbers) & [text not in MISSING for text in texts]
    values, strays = numbers[codes], np.flatnonzero(is_stray[codes])
    if np.count_nonzero(~np.isnan(values)) <= 9 * len(strays) or any(map(re.compile(ZERO_PADDED).fullmatch, texts)):
        return column
    unread = {row: column.labels[codes[row]] for row in strays.tolist()}
    return column._replace(kind="number", type="DOUBLE", values=values, labels=(), strays=unread, doubt=doubt)
