"""Chooses the picture that suits a result."""

from collections import Counter
from typing import Any

import altair as alt
import pyarrow as pa

from ...errors import OutlierError
from ..result import Result
from ..roles import uses_of
from .band import band
from .histogram import histogram
from .pair import best_pair
from .scatter import scatter
from .style import HEIGHT, NORMAL, WIDTH, layer, titled
from .subject import Subject

_MOST_PANELS = 4
_NUMBER_TESTS = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)


def plot(result: Result, chosen: list[str]) -> Any:
    if result.origin.call.name == "choose_d":
        return _curve(result)
    if result.judged is None:
        raise OutlierError(f"{result.origin.call.name} has no picture. The methods that judge rows and choose_d do.")
    if len(chosen) > 2:
        raise OutlierError(f"A picture shows one or two columns, but got {len(chosen)}.")
    subject = Subject(result)
    if not subject.rows:
        raise OutlierError("The source is empty, so there is nothing to draw.")
    columns = [subject.name(name) for name in chosen or drawable_columns(subject)]
    if subject.method == "series":
        return _stacked([band(subject, name) for name in _most_blamed(subject, columns)[:1]])
    if len(columns) == 1 or ("direction" in subject.options and not chosen):
        return _stacked([histogram(_blaming(subject, name, columns), name) for name in _most_blamed(subject, columns)])
    if len(columns) > 2:
        return scatter(subject, *best_pair(subject, columns))
    pair = columns[::-1] if subject.options.get("metric") == "haversine" and not chosen else columns
    return scatter(subject, pair, subject.sample(pair))


def drawable_columns(subject: Subject) -> list[str]:
    if subject.method != "detect":
        return list(subject.options["columns"])
    own = subject.options["columns"] or subject.result.columns[: subject.result.columns.index("is_outlier")]
    # Text with some numbers in it cannot be binned in SQL, and SQLite's result has no type for a column without rows.
    kinds = {name: subject.outliers[subject.name(name)].type for name in own}
    numeric = [name for name, kind in kinds.items() if any(test(kind) for test in _NUMBER_TESTS)]
    if not numeric and not len(subject.outliers):
        numeric = [use.column for use in uses_of(subject.result) if " against its range" in use.reason]
    if not numeric:
        raise OutlierError("The source has no column of numbers, so there is nothing to draw.")
    return numeric


def _most_blamed(subject: Subject, columns: list[str]) -> list[str]:
    blamed = Counter(str(name).lower() for name in subject.outliers["outlier_column"].to_pylist())
    return sorted(columns, key=lambda name: -blamed[name.lower()])[:_MOST_PANELS]


def _blaming(subject: Subject, name: str, columns: list[str]) -> Subject:
    """Where each column is judged by itself, its picture marks only the rows that it is blamed for."""
    if len(columns) == 1:
        return subject
    own = [str(blamed).lower() == name.lower() for blamed in subject.outliers["outlier_column"].to_pylist()]
    return Subject(subject.result, subject.outliers.filter(own) if own else subject.outliers)


def _stacked(panels: list[Any]) -> Any:
    return panels[0] if len(panels) == 1 else alt.vconcat(*panels)


def _curve(result: Result) -> Any:
    table = result.arrow()
    points = layer(d=table["d"].to_pylist(), outliers=table["outliers"].to_pylist())
    chart = points.mark_line(color=NORMAL, point={"color": NORMAL, "size": 50}).encode(
        x=alt.X("d:Q"),
        y=alt.Y("outliers:Q", scale=alt.Scale(type="log"), title="rows flagged"),
        tooltip=["d:Q", "outliers:Q"],
    )
    remark = "Choose a d on a flat stretch, where the count hardly depends on it."
    return titled(chart.properties(width=WIDTH, height=HEIGHT), "choose_d: the rows that distance would flag", [remark])
