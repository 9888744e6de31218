"""The outliers on a picture's axes, and what the subtitle must say about the rest."""

from typing import Any

import altair as alt
import numpy as np

from ...kernels.arrays import Floats
from .axis import Axis
from .style import MOST_OUTLIERS, OUTLIER, counted, layer, outlier_marks, text
from .subject import Subject


class Marks:
    def __init__(self, subject: Subject, axes: list[Axis]) -> None:
        points = subject.points([axis.name for axis in axes])
        placed = np.flatnonzero(~np.isnan(points).any(axis=1))
        self._unplaced, self._hidden = len(points) - len(placed), max(0, len(placed) - MOST_OUTLIERS)
        self.rows = placed[:MOST_OUTLIERS]
        self.points: Floats = points[self.rows]
        self._axes, self._reasons = axes, subject.outliers["outlier_reason"].take(self.rows).to_pylist()
        self._beyond = np.column_stack([~axis.holds(values) for axis, values in zip(axes, self.points.T, strict=True)])

    def layers(self, **encoding: Any) -> list[Any]:
        """`encoding` places them where the axes do not."""
        places = {
            field: axis.drawn(values) for field, axis, values in zip("xy", self._axes, self.points.T, strict=False)
        }
        encoding |= {
            field: axis.channel(kind, field)
            for field, kind, axis in zip("xy", (alt.X, alt.Y), self._axes, strict=False)
        }
        pinned = self._beyond.any(axis=1)
        layers = [outlier_marks(list(map(bool, np.ravel(pinned))), self._reasons, **places).encode(**encoding)]
        for row in np.flatnonzero(pinned)[:1]:
            index = int(self._beyond[row].argmax())
            axis, value = self._axes[index], self.points[row, index]
            is_right = self.points[row, 0] > (self._axes[0].start + self._axes[0].end) / 2
            words = self._reasons[row].split(",")[0][:40] if axis.is_time else f"{value:.6g}"
            label = layer(words=[text(words)], **{field: [values[row]] for field, values in places.items()})
            style = {"align": "right" if is_right else "left", "dx": -9 if is_right else 9, "color": OUTLIER}
            style["dy"] = 6 if index else -12
            layers.append(label.mark_text(aria=False, **style).encode(text="words:N", **encoding))
        return layers

    def remarks(self, others_beyond: int) -> list[str]:
        return [
            counted(int(self._beyond.any(axis=1).sum()), "outlier is", "outliers are")
            + " beyond the axes, and drawn at the edge as a diamond."
            if self._beyond.any()
            else "",
            counted(self._unplaced, "outlier lacks a value to be drawn by.", "outliers lack a value to be drawn by."),
            counted(
                self._hidden,
                "lesser outlier is drawn among the other rows.",
                "lesser outliers are drawn among the other rows.",
            ),
            counted(others_beyond, "other row is beyond the axes.", "other rows are beyond the axes."),
        ]
