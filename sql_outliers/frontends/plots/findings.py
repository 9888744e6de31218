"""The picture of the rows for which detect blames one column."""

from typing import Any

import pyarrow as pa

from ..output.roles import uses_of
from .histogram import histogram
from .pair import best_pair
from .scatter import scatter
from .subject import Subject

# Text with some numbers in it cannot be binned in SQL. SQLite's result has no type for a column without values.
_NUMBER_TESTS = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)


def drawable_measures(subject: Subject) -> list[str]:
    measures = (subject.name(use.column) for use in uses_of(subject.result) if use.is_measure)
    return [name for name in measures if any(test(subject.outliers[name].type) for test in _NUMBER_TESTS)]


def blamed_column(subject: Subject, name: str, is_short: bool = False) -> Any:
    """Against time if that is how these rows were found, and else against the measure that shows them best."""
    reasons = subject.outliers["outlier_reason"].to_pylist()
    times = [subject.name(use.column) for use in uses_of(subject.result) if use.is_timeline]
    if times and 2 * sum("before and after" in reason for reason in reasons) > len(reasons):
        return scatter(subject, [times[0], name], subject.sample([times[0], name]), is_short)
    measures = drawable_measures(subject)
    return scatter(subject, *best_pair(subject, measures, name), is_short) if measures[1:] else histogram(subject, name)
