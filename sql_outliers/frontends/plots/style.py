"""What the pictures have in common."""

from collections.abc import Sequence
from typing import Any

import altair as alt

from ..output.terminal import inert

NORMAL, OUTLIER, RANGE = "#5b7fa6", "#d6301d", "#3a9a5c"
WIDTH, HEIGHT = 620, 340
MOST_OUTLIERS = 1000  # The rest stay in the bins, so that a chart stays small.

_LONGEST_TEXT = 300


def text(value: object) -> str:
    """A user's text for a chart, whose JSON may end up inside a script element. A zero-width space breaks any tag."""
    return inert(str(value))[:_LONGEST_TEXT].replace("<", "<\u200b")


def layer(**fields: Sequence[Any]) -> Any:
    """A chart of these columns."""
    rows = [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
    return alt.Chart(alt.InlineData(values=rows))


def outlier_marks(pinned: Sequence[bool], reasons: Sequence[str], **places: Sequence[float]) -> Any:
    """The worst are drawn last, and so on top."""
    shapes = ["diamond" if is_pinned else "circle" for is_pinned in pinned]
    fields = {**places, "shape": shapes, "reason": list(map(text, reasons))}
    marks = layer(**{name: values[::-1] for name, values in fields.items()})
    return marks.mark_point(color=OUTLIER, filled=True, size=60, opacity=0.85, aria=False).encode(
        shape=alt.Shape("shape:N", scale=None), tooltip=alt.Tooltip("reason:N")
    )


def titled(chart: Any, title: str, remarks: Sequence[str]) -> Any:
    lines = [text(remark) for remark in remarks if remark]
    return chart.properties(title=alt.Title(text(title), subtitle=lines, anchor="start", subtitleColor="#666"))


def counted(count: int, singular: str, plural: str) -> str:
    """A remark about so many things, or none."""
    return f"{count:,} {singular if count == 1 else plural}" * (count > 0)
