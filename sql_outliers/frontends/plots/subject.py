"""What a picture is drawn from: a result's outliers, and questions to its source about the other rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.table import Column
from ...engines.arrow.tables import read_column
from ...engines.sqlite.values import as_column
from ...errors import OutlierError, suggest
from ...kernels.arrays import Floats
from ..api.result import Result

SAMPLE_ROWS = 20_000

# The frame's options for a question about the source's own values alone.
_PLAIN = {"group_by": (), "reference": None, "scale": "none", "metric": None, "uses_kernel": True}


class Subject:
    def __init__(self, result: Result, outliers: pa.Table | None = None) -> None:
        """`outliers` are those to draw, if not all."""
        self.result, self.method = result, result.origin.call.name
        self.options: dict[str, Any] = dict(result.origin.call.arguments)
        table = result.arrow() if outliers is None else outliers
        self.outliers = table.filter(table["is_outlier"])
        self.rows = (result.judged or 0) + (result.unjudged or 0)

    def name(self, typed: str) -> str:
        """A column's name in its own letter case."""
        for name in self.outliers.column_names:
            if name.lower() == typed.lower():
                return str(name)
        raise OutlierError(f"There is no column {typed!r}. {suggest(typed, self.outliers.column_names)}")

    def column(self, name: str) -> Column:
        """The outliers' values of it."""
        values = self.outliers[self.name(name)].combine_chunks()
        if pa.types.is_string(values.type):  # SQLite's times and numbers may be text.
            values = as_column(values.to_pylist())
        return read_column(name, values.cast(pa.int8()) if pa.types.is_boolean(values.type) else values)

    def points(self, columns: list[str]) -> Floats:
        return np.column_stack([self.column(name).values for name in columns])

    def is_time(self, name: str) -> bool:
        return self.column(name).type.startswith(("DATE", "TIMESTAMP"))

    def sample(self, columns: list[str], of_baseline: bool = False) -> Floats:
        step = max(1, self.rows // SAMPLE_ROWS)
        return numbers(self.ask_values("sample", columns, of_baseline, step=step))

    def ask_values(self, template: str, columns: list[str], of_baseline: bool = False, **values: Any) -> pa.Table:
        source = (self.options.get("reference") if of_baseline else None) or self.options["source"]
        return self.ask(template, {"source": source}, **_PLAIN, columns=tuple(columns), **values)

    def ask(self, template: str, changed_options: dict[str, Any], **values: Any) -> pa.Table:
        origin = self.result.origin
        arguments = tuple({**self.options, **changed_options}.items())
        return origin.ask(
            replace(origin.call, arguments=arguments, question=(f"plots/{template}.sql", tuple(values.items())))
        )


def numbers(table: pa.Table) -> Floats:
    """A row for each of its rows, with NaN for NULL."""
    return np.column_stack([read_column("", column.combine_chunks()).values for column in table.columns])
