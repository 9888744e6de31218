"""One column: a histogram with the normal range, and the outliers along its foot."""

from typing import Any

import altair as alt
import numpy as np

from ...core.kinds import RangeMethod
from ...core.range_scores import fit_column, normal_range
from ...kernels.arrays import Floats
from .axis import count_in_bins, fit_axis
from .marks import Marks
from .style import HEIGHT, NORMAL, RANGE, WIDTH, layer, titled
from .subject import Subject

_BINS = 70


def histogram(subject: Subject, name: str) -> Any:
    ends, outliers = _normal_range(subject, name), subject.column(name).values
    axis = fit_axis(name, subject.is_time(name), subject.sample([name])[:, 0], np.append(outliers, ends), _BINS)
    marks = Marks(subject, [axis])
    counts, beyond = count_in_bins(subject, [axis], marks.points)
    used, height = np.flatnonzero(counts > 0), HEIGHT * 2 // 3
    starts: Floats = axis.start + axis.width * used.astype(float)
    bars = layer(x=axis.drawn(starts), x2=axis.drawn(starts + axis.width), rows=counts[used].tolist())
    layers = [
        bars.mark_rect(color=NORMAL, minBandSize=1, aria=False).encode(
            x=axis.channel(alt.X, "x"), x2="x2", y=alt.Y("rows:Q", title="rows"), y2=alt.datum(0), tooltip="rows:Q"
        ),
        *marks.layers(y=alt.value(height - 8)),
    ]
    remark = "Each group has its own normal range, which an outlier's tooltip gives." if subject.call.group_by else ""
    if ends:
        band = layer(x=[axis.drawn(ends[0])], x2=[axis.drawn(ends[1])])
        layers.insert(
            0, band.mark_rect(color=RANGE, opacity=0.15, aria=False).encode(x=axis.channel(alt.X, "x"), x2="x2")
        )
        remark = "The normal range is green."
    chart = alt.layer(*layers).properties(width=WIDTH, height=height)
    return titled(chart, f"{subject.call.name}: {subject.result.summary()}", [remark, *marks.remarks(beyond)])


def _normal_range(subject: Subject, name: str) -> list[float]:
    """Empty unless one range holds for every row."""
    call = subject.call
    if not isinstance(call, RangeMethod) or name.lower() not in map(str.lower, call.columns) or call.group_by:
        return []
    for row, blamed in enumerate(subject.outliers["outlier_column"][:100].to_pylist()):
        if blamed.lower() == name.lower():
            return [subject.outliers[f"outlier_{end}"][row].as_py() for end in ("low", "high")]
    baseline = subject.baseline([name])
    with np.errstate(all="ignore"):
        fitted = fit_column(call, baseline, baseline.rows.columns[0])
        return [float(end[0]) for end in normal_range(call, fitted)] if fitted.can_judge[0] else []
