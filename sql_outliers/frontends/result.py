"""What a Python function returns."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import duckdb
import pyarrow as pa

from ..engines.engine import Answer

if TYPE_CHECKING:
    import pandas

Form = TypeVar("Form")


@cache
def _converter() -> duckdb.DuckDBPyConnection:
    """Results convert as DuckDB's own do, even after the user's connection is closed."""
    return duckdb.connect()


class Result:
    """The rows of a finished call. The counts are None for functions that do not judge rows."""

    def __init__(self, answer: Answer) -> None:
        self._table, self.judged, self.unjudged, self._rows = answer

    @property
    def columns(self) -> list[str]:
        return list(self._table.column_names)

    def arrow(self) -> pa.Table:
        return self._table

    def df(self) -> "pandas.DataFrame":
        return self._read(duckdb.DuckDBPyRelation.df)

    def fetchall(self) -> list[tuple[Any, ...]]:
        return self._read(duckdb.DuckDBPyRelation.fetchall) if self._rows is None else list(self._rows)

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return self._read(repr)

    def _read(self, read: Callable[[duckdb.DuckDBPyRelation], Form]) -> Form:
        with _converter().cursor() as cursor:
            return read(cursor.from_arrow(self._table))
