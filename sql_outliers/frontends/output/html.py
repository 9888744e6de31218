"""Rows as an HTML table, with the reason first and the blamed cell marked."""

from collections.abc import Sequence
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from .terminal import HEADINGS, cell_text

NOTEBOOK_ROWS = 20

_LONGEST_CELL = 300
# The reason says what these hold.
_LEFT_OUT = {"outlier_column", "outlier_expected", "outlier_low", "outlier_high", "outlier_problem", "outlier_findings"}


class _Column(NamedTuple):
    heading: str
    alignment: str
    wraps: bool


@cache
def pages() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("pages"))
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def as_html(names: Sequence[str], rows: Sequence[Sequence[Any]], caption: str = "") -> str:
    places = {name: place for place, name in enumerate(names)}
    hidden = set(_LEFT_OUT) if "outlier_reason" in places else set()
    if "is_outlier" in places and all(row[places["is_outlier"]] for row in rows):
        hidden.add("is_outlier")
    order = [places[name] for name in HEADINGS if name in places]
    order = [
        place
        for place in order + [place for place in range(len(names)) if place not in order]
        if names[place] not in hidden
    ]
    columns = [
        _Column(
            cell_text(HEADINGS.get(names[place], names[place])),
            "right" if all(isinstance(row[place], Number | None) for row in rows) else "left",
            any(len(cell_text(row[place])) > 40 for row in rows),
        )
        for place in order
    ]
    cells = []
    for row in rows:
        is_flagged = "outlier_column" in places and ("is_outlier" not in places or row[places["is_outlier"]])
        blamed = str(row[places["outlier_column"]]).lower() if is_flagged else None
        cells.append([(_text(names[place], row[place]), names[place].lower() == blamed) for place in order])
    return pages().get_template("table.html").render(columns=columns, rows=cells, caption=caption)


def _text(name: str, value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if name.startswith("outlier_") and value < 1e4 else f"{value:.10g}"
    text = cell_text(value)
    return text if len(text) <= _LONGEST_CELL or name == "outlier_reason" else text[:_LONGEST_CELL] + "…"
