"""What a Python function returns."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import duckdb
import pyarrow as pa

from ...engines.engine import Answer, engine_of
from ...errors import OutlierError
from ...planner.call import Call

if TYPE_CHECKING:
    import pandas

Form = TypeVar("Form")


@cache
def converter() -> duckdb.DuckDBPyConnection:
    """Results convert as DuckDB's own do, even after the user's connection is closed."""
    return duckdb.connect()


class Origin(NamedTuple):
    """Where a result came from, so that a picture can ask about the rows that it lacks."""

    con: Any
    call: Call
    variables: Mapping[str, Any]
    owner: object = None  # what keeps the connection's files

    def ask(self, call: Call) -> pa.Table:
        return engine_of(self.con).run_call(self.con, call, self.variables).table


class Result:
    """The rows of a finished call. The counts are None for functions that do not judge rows."""

    def __init__(self, answer: Answer, origin: Origin | None = None) -> None:
        self._table, self.judged, self.unjudged, self.profile_json, self._rows = answer
        self._origin = origin

    @property
    def columns(self) -> list[str]:
        return list(self._table.column_names)

    @property
    def origin(self) -> Origin:
        if self._origin is None:
            raise OutlierError("This result no longer knows its source. Run the call again.")
        return self._origin

    def arrow(self) -> pa.Table:
        return self._table

    def df(self) -> "pandas.DataFrame":
        return self._read(duckdb.DuckDBPyRelation.df)

    def fetchall(self) -> list[tuple[Any, ...]]:
        return self._read(duckdb.DuckDBPyRelation.fetchall) if self._rows is None else list(self._rows)

    def head(self, count: int) -> list[tuple[Any, ...]]:
        return Result(Answer(self._table.slice(0, count), rows=self._rows and self._rows[:count])).fetchall()

    def summary(self) -> str:
        """The counts, as a sentence."""
        if self.judged is None:
            return f"{len(self):,} row{'s' * (len(self) != 1)}."
        flagged = sum(chunk.true_count for chunk in self._table["is_outlier"].chunks)
        counts = f"{flagged:,} outlier{'s' * (flagged != 1)} in {self.judged:,} rows judged"
        return counts + (f"; {self.unjudged:,} not judged." if self.unjudged else ".")

    def plot(self, columns: str | Sequence[str] | None = None) -> Any:
        """An Altair chart that suits the call. `columns` are one or two to draw, in place of its own choice.

        It reads the source again, so the connection must still be open.
        """
        from ..extras import need

        need("altair", "plot", "Drawing")
        from ..plots.choice import plot

        return plot(self, [columns] if isinstance(columns, str) else list(columns or ()))

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        from ..output.terminal import as_table

        return as_table(self, width=120, most_rows=20).rstrip()

    def _repr_html_(self) -> str:
        from ..output.html import NOTEBOOK_ROWS, as_html

        more = f" The first {NOTEBOOK_ROWS} of {len(self):,} rows are shown." * (len(self) > NOTEBOOK_ROWS)
        return as_html(self.columns, self.head(NOTEBOOK_ROWS), self.summary() + more)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_origin": None}

    def _read(self, read: Callable[[duckdb.DuckDBPyRelation], Form]) -> Form:
        with converter().cursor() as cursor:
            return read(cursor.from_arrow(self._table))
