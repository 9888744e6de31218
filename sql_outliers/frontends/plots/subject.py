"""What a picture is drawn from: a result's outliers, and questions to its source about the other rows."""

from typing import Any

import numpy as np
import pyarrow as pa

from ...core.batch import Batch
from ...core.kinds import PointCall
from ...core.table import Column
from ...engines.arrow.tables import read_column
from ...engines.sqlite.values import as_column
from ...errors import OutlierError, suggest
from ...kernels.arrays import Floats
from ...kernels.rows import Rows
from ..output.rows import ResultRows, converter

SAMPLE_ROWS = 20_000


class Subject:
    def __init__(self, result: ResultRows, outliers: pa.Table | None = None, flagged_only: bool = True) -> None:
        """`outliers` are those to draw, if not all."""
        self.result, self.call = result, result.origin.call
        table = result.arrow() if outliers is None else outliers
        # Arrow cannot pick rows from the views of text and lists that DuckDB gives under some settings.
        if any("_view" in str(own) for own in table.schema.types):
            with converter().cursor() as cursor:
                table = cursor.from_arrow(table).to_arrow_table()
        if flagged_only:
            table = table.filter(table["is_outlier"])
        # With all_rows, they came in the source's order.
        self.outliers = (
            table.sort_by([("outlier_score", "descending")]) if flagged_only and self.call.all_rows else table
        )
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
        return numbers(self.ask("sample", columns, of_baseline, step=max(1, self.rows // SAMPLE_ROWS)))

    def baseline(self, columns: list[str]) -> Batch:
        """All its values of these columns, as one group."""
        values = numbers(self.ask("sample", columns, of_baseline=True, step=1))
        return Batch(Rows(list(values.T.copy()), np.array([0, len(values)])), is_source=None, threads=1)

    def ask(self, template: str, columns: list[str], of_baseline: bool = False, **values: Any) -> pa.Table:
        source = (self.call.reference if of_baseline else None) or self.call.source
        return self.result.origin.ask(f"plots/{template}.sql", PointCall(source, tuple(columns)), **values)


def numbers(table: pa.Table) -> Floats:
    """A row for each of its rows, with NaN for NULL."""
    return np.column_stack([read_column("", column.combine_chunks()).values for column in table.columns])
