"""A series with its normal range."""

from dataclasses import replace
from typing import Any

import altair as alt
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...kernels.arrays import Floats
from ...methods.series import Series
from .axis import Axis, fit_axis
from .marks import Marks
from .style import HEIGHT, NORMAL, RANGE, WIDTH, layer, titled
from .subject import Subject, numbers

_BINS, _MOST_GROUPS = 1200, 3
_LONGEST_BANDED = 1_000_000  # With a thousand rows to a pixel, the values would hide the band.


def band(subject: Subject, call: Series, name: str) -> Any:
    """A panel for each of the groups that score highest."""
    [order_by], groups = call.order_by, [subject.name(group) for group in call.group_by]
    banded = bool(groups) or subject.rows <= _LONGEST_BANDED
    if banded:
        scored = Subject(
            subject.result,
            flagged_only=False,
            outliers=subject.result.origin.run(replace(call, columns=(name,), all_rows=True)),
        )
        shown = {
            key: _steps(_of_group(scored, groups, key), order_by, name)
            for key in _worst_groups(scored.outliers, groups)
        }
    else:
        steps = numbers(subject.ask("band", [name, order_by], bins=_BINS))
        shown = {(): np.column_stack([steps, np.full((len(steps), 2), np.nan)])}
    is_time, panels = subject.is_time(order_by), []
    for key, rows in shown.items():
        if not len(rows):
            continue
        own = _of_group(subject, groups, key)
        span = float(np.ptp(rows[:, 0])) or 1.0
        across = Axis(order_by, is_time, float(rows[0, 0]) - span / 100, span * 1.02, 1)
        up = fit_axis(name, subject.is_time(name), rows[:, 1:3].ravel(), own.column(name).values, 1000)
        marks = Marks(own, [across, up])
        panel = alt.layer(*_layers(rows, across, up), *marks.layers()).properties(width=WIDTH, height=HEIGHT // 2)
        title = ", ".join(f"{group} {value}" for group, value in zip(groups, key, strict=True))
        panels.append(titled(panel, title, marks.remarks(0)))
    remark = f" These are the {_MOST_GROUPS} groups that score highest." * (len(panels) == _MOST_GROUPS)
    return titled(
        alt.vconcat(*panels), f"series: {subject.result.summary()}", [f"The normal range is green.{remark}" * banded]
    )


def _worst_groups(rows: pa.Table, groups: list[str]) -> list[tuple[Any, ...]]:
    if not groups:
        return [()]
    worst = rows.group_by(groups).aggregate([("outlier_score", "max")]).sort_by([("outlier_score_max", "descending")])
    return [tuple(row.values()) for row in worst.select(groups).slice(0, _MOST_GROUPS).to_pylist()]


def _of_group(subject: Subject, groups: list[str], key: tuple[Any, ...]) -> Subject:
    rows = subject.outliers
    for group, value in zip(groups, key, strict=True):
        rows = rows.filter(rows[group].is_null() if value is None else pc.equal(rows[group], value))
    return Subject(subject.result, rows, flagged_only=False)


def _steps(scored: Subject, order_by: str, name: str) -> Floats:
    """For each step of time: when it starts, its least and greatest value, and the ends of its normal range."""
    points = scored.points([order_by, name, name, "outlier_low", "outlier_high"])
    points = points[np.isfinite(points[:, :2]).all(axis=1)]
    if not len(points):
        return points
    points = points[np.argsort(points[:, 0], kind="stable")]
    bins = (points[:, 0] - points[0, 0]) / (points[-1, 0] - points[0, 0] + 1e-9) * _BINS // 1
    starts = np.flatnonzero(np.diff(bins, prepend=-1))
    ends = (np.fmin, np.fmin, np.fmax, np.fmin, np.fmax)
    return np.column_stack([end.reduceat(column, starts) for end, column in zip(ends, points.T, strict=True)])


def _layers(rows: Floats, across: Axis, up: Axis) -> list[Any]:
    place = {"x": across.channel(alt.X, "x"), "y": up.channel(alt.Y, "y"), "y2": "y2"}
    judged = rows[~np.isnan(rows[:, 3])]
    normal = layer(x=across.drawn(judged[:, 0]), y=up.drawn(judged[:, 3]), y2=up.drawn(judged[:, 4]))
    values = layer(x=across.drawn(rows[:, 0]), y=up.drawn(rows[:, 1]), y2=up.drawn(rows[:, 2]))
    return [
        normal.mark_area(color=RANGE, opacity=0.25, aria=False).encode(**place),
        values.mark_area(fill=NORMAL, stroke=NORMAL, strokeWidth=0.8, strokeJoin="round", aria=False).encode(**place),
    ]
