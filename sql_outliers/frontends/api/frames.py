"""Data frames as sources."""

import sys
from collections.abc import Mapping
from typing import Any


def is_frame(value: object) -> bool:
    kind = type(value)  # Asking the value itself would make a lazy frame work out its columns.
    return hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "columns") or hasattr(kind, "to_frame")


def named_frames(arguments: Mapping[str, Any], variables: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments with a name for each frame, and the frames that they name."""
    arguments, frames = dict(arguments), {}
    for role in ("source", "reference"):
        given = arguments.get(role)
        if is_frame(given):
            arguments[role], frames[f"_outlier_{role}"] = f"_outlier_{role}", _as_table(given)
        elif isinstance(given, str) and is_frame(variables.get(given)):
            frames[given] = _as_table(variables[given])
    return arguments, frames


def _as_table(frame: Any) -> Any:
    """DuckDB drops a pandas index, which is often what tells the rows apart or puts them in order."""
    frame = frame.to_frame() if hasattr(type(frame), "to_frame") else frame
    if "pandas" not in sys.modules or not isinstance(frame, sys.modules["pandas"].DataFrame):
        return frame
    only_counts = frame.index.names == [None] and frame.index.dtype.kind in "iu"
    return frame if only_counts or set(frame.index.names) & set(frame.columns) else frame.reset_index()
