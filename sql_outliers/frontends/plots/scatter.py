"""Two columns: the normal rows as a density, and the outliers as points."""

from typing import Any

import altair as alt
import numpy as np

from ...kernels.arrays import Floats
from .axis import Axis, count_in_bins, fit_axis
from .marks import Marks
from .outlines import outlines
from .style import HEIGHT, RANGE, WIDTH, layer, titled
from .subject import Subject

_BINS, _SHORT_BINS = (110, 60), (90, 30)


def scatter(subject: Subject, pair: list[str], sample: Floats, is_short: bool = False) -> Any:
    """`sample` has the pair's columns. A picture that `is_short` has fewer bins, so that several make a small file."""
    bins, height = (_SHORT_BINS, HEIGHT // 2) if is_short else (_BINS, HEIGHT)
    outliers = subject.points(pair)
    shapes, remark = outlines(subject, pair, sample, outliers)
    wanted = np.vstack([outliers, *shapes])
    across, up = (
        fit_axis(name, subject.is_time(name), sample[:, index], wanted[:, index], bins[index])
        for index, name in enumerate(pair)
    )
    marks = Marks(subject, [across, up])
    counts, beyond = count_in_bins(subject, [across, up], marks.points)
    place = {"x": across.channel(alt.X, "x"), "y": up.channel(alt.Y, "y")}
    used = np.nonzero(counts > 0)
    cells = layer(**_edges("x", across, used[0]), **_edges("y", up, used[1]), rows=counts[used].tolist())
    shade = alt.Color(
        "rows:Q", scale=alt.Scale(type="log", range=["#b4c7dc", "#15304f"], domainMin=1), legend=alt.Legend(format=",d")
    )
    layers = [cells.mark_rect(aria=False).encode(x2="x2", y2="y2", color=shade, tooltip="rows:Q", **place)]
    if shapes:
        corners, scales = np.vstack(shapes), [1000 if axis.is_time else 1 for axis in (across, up)]
        lines = layer(
            x=(corners[:, 0] * scales[0]).tolist(),
            y=(corners[:, 1] * scales[1]).tolist(),
            shape=np.repeat(np.arange(len(shapes)), len(shapes[0])).tolist(),
            order=list(range(len(corners))),
        )
        style = {"color": RANGE, "strokeWidth": 1.2, "clip": True, "aria": False}
        layers.append(lines.mark_line(**style).encode(detail="shape:N", order="order:Q", **place))
    chart = alt.layer(*layers, *marks.layers()).properties(width=WIDTH, height=height)
    return titled(chart, f"{subject.call.name}: {subject.result.summary()}", [remark, *marks.remarks(beyond)])


def _edges(field: str, axis: Axis, bins: Any) -> dict[str, Any]:
    starts = axis.start + axis.width * bins
    return {field: axis.drawn(starts), f"{field}2": axis.drawn(starts + axis.width)}
