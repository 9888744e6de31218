"""A series with its normal range."""

from typing import Any

import altair as alt
import numpy as np

from ...kernels.arrays import Floats
from .axis import Axis, fit_axis
from .marks import Marks
from .style import HEIGHT, NORMAL, RANGE, WIDTH, layer, titled
from .subject import Subject, numbers

_BINS, _MOST_GROUPS = 1200, 3
_LONGEST_BANDED = 1_000_000  # With a thousand rows to a pixel, the values would hide the band.


def band(subject: Subject, name: str) -> Any:
    """A panel for each of the groups that score highest."""
    options, [order_by] = subject.options, subject.options["order_by"]
    banded = bool(options["group_by"]) or subject.rows <= _LONGEST_BANDED
    table = subject.ask("band", {"columns": (name,), "all_rows": banded}, bins=_BINS, shown=_MOST_GROUPS, banded=banded)
    groups = [subject.name(group) for group in options["group_by"]]
    steps = numbers(table.select(range(len(groups), table.num_columns)))
    step_keys, outlier_keys = _keys(table, table.column_names[: len(groups)]), _keys(subject.outliers, groups)
    is_time, panels = subject.is_time(order_by), []
    for key in dict.fromkeys(step_keys):
        own = Subject(subject.result, subject.outliers.take(np.flatnonzero([other == key for other in outlier_keys])))
        rows = steps[[other == key for other in step_keys]]
        span = float(np.ptp(rows[:, 0])) or 1.0
        across = Axis(order_by, is_time, float(rows[0, 0]) - span / 100, span * 1.02, 1)
        up = fit_axis(name, subject.is_time(name), rows[:, 1:3].ravel(), own.column(name).values, 1000)
        marks = Marks(own, [across, up])
        panel = alt.layer(*_layers(rows, across, up), *marks.layers()).properties(width=WIDTH, height=HEIGHT // 2)
        title = ", ".join(f"{group} {value}" for group, value in zip(groups, key, strict=True))
        panels.append(titled(panel, title, marks.remarks(0)))
    shown = f" These are the {_MOST_GROUPS} groups that score highest." * (len(panels) == _MOST_GROUPS)
    return titled(
        alt.vconcat(*panels), f"series: {subject.result.summary()}", [f"The normal range is green.{shown}" * banded]
    )


def _keys(table: Any, names: list[str]) -> list[tuple[Any, ...]]:
    return list(zip(*(table[name].to_pylist() for name in names), strict=True)) if names else [()] * len(table)


def _layers(rows: Floats, across: Axis, up: Axis) -> list[Any]:
    place = {"x": across.channel(alt.X, "x"), "y": up.channel(alt.Y, "y"), "y2": "y2"}
    judged = rows[~np.isnan(rows[:, 3])]
    normal = layer(x=across.drawn(judged[:, 0]), y=up.drawn(judged[:, 3]), y2=up.drawn(judged[:, 4]))
    values = layer(x=across.drawn(rows[:, 0]), y=up.drawn(rows[:, 1]), y2=up.drawn(rows[:, 2]))
    return [
        normal.mark_area(color=RANGE, opacity=0.25, aria=False).encode(**place),
        values.mark_area(fill=NORMAL, stroke=NORMAL, strokeWidth=0.8, strokeJoin="round", aria=False).encode(**place),
    ]
