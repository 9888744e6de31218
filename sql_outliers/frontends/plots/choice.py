"""Chooses the picture that suits a result."""

from collections import Counter
from typing import Any

import altair as alt

from ...core.kinds import PointCall, RangeMethod
from ...errors import OutlierError
from ...methods.series import Series
from ..output.rows import ResultRows
from .band import band
from .findings import blamed_column, drawable_measures
from .histogram import histogram
from .pair import best_pair
from .scatter import scatter
from .style import HEIGHT, NORMAL, WIDTH, counted, layer, text, titled
from .subject import Subject

_MOST_PANELS = 4


def plot(result: ResultRows, chosen: list[str]) -> Any:
    if result.origin.call.name == "choose_d":
        return _curve(result)
    if result.judged is None:
        raise OutlierError(f"{result.origin.call.name} has no picture. The methods that judge rows and choose_d do.")
    if len(chosen) > 2:
        raise OutlierError(f"A picture shows one or two columns, but got {len(chosen)}.")
    subject = Subject(result)
    if not subject.rows:
        raise OutlierError("The source is empty, so there is nothing to draw.")
    if subject.call.name == "detect" and not chosen:
        return _detect_panels(subject)
    columns = [subject.name(name) for name in chosen or subject.call.columns]
    if isinstance(subject.call, Series):
        return band(subject, subject.call, _most_blamed(subject, columns)[0])
    if len(columns) == 1:
        return histogram(subject, columns[0])
    if isinstance(subject.call, RangeMethod) and not chosen:
        return _stacked([histogram(_blaming(subject, name), name) for name in _most_blamed(subject, columns)])
    if len(columns) > 2:
        return scatter(subject, *best_pair(subject, columns))
    is_map = isinstance(subject.call, PointCall) and subject.call.metric == "haversine"
    pair = columns[::-1] if is_map and not chosen else columns
    return scatter(subject, pair, subject.sample(pair))


def _detect_panels(subject: Subject) -> Any:
    """A panel for each of the columns that are blamed for the worst rows."""
    if not (columns := drawable_measures(subject)):
        raise OutlierError("detect checked no column of numbers, so there is nothing to draw.")
    blamed = [name for name in subject.outliers["outlier_column"].unique().to_pylist() if name in columns]
    panels, rest = [], len(subject.outliers)
    for name in blamed[:_MOST_PANELS] or columns[:1]:
        own = _blaming(subject, name)
        rest -= len(own.outliers)
        panels.append(panel := blamed_column(own, name, is_short=len(blamed) > 1))
        panel.title.text = text(f"{name}: {counted(len(own.outliers), 'outlier', 'outliers') or 'no outliers'}")
    remark = counted(rest, "outlier in another column is not drawn.", "outliers in other columns are not drawn.")
    return titled(alt.vconcat(*panels), f"detect: {subject.result.summary()}", [remark])


def _most_blamed(subject: Subject, columns: list[str]) -> list[str]:
    blamed = Counter(str(name).lower() for name in subject.outliers["outlier_column"].to_pylist())
    return sorted(columns, key=lambda name: -blamed[name.lower()])[:_MOST_PANELS]


def _blaming(subject: Subject, name: str) -> Subject:
    """Where each column is judged by itself, its picture marks only the rows that it is blamed for."""
    own = [str(blamed).lower() == name.lower() for blamed in subject.outliers["outlier_column"].to_pylist()]
    return Subject(subject.result, subject.outliers.filter(own) if own else subject.outliers)


def _stacked(panels: list[Any]) -> Any:
    return panels[0] if len(panels) == 1 else alt.vconcat(*panels)


def _curve(result: ResultRows) -> Any:
    table = result.arrow()
    points = layer(d=table["d"].to_pylist(), outliers=table["outliers"].to_pylist())
    chart = points.mark_line(color=NORMAL, point={"color": NORMAL, "size": 50}).encode(
        x=alt.X("d:Q"),
        y=alt.Y("outliers:Q", scale=alt.Scale(type="log"), title="rows flagged"),
        tooltip=["d:Q", "outliers:Q"],
    )
    remark = "Choose a d on a flat stretch, where the count hardly depends on it."
    return titled(chart.properties(width=WIDTH, height=HEIGHT), "choose_d: the rows that distance would flag", [remark])
