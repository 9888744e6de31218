"""Whether a new batch is like the reference's batches, column by column."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...core.call import option
from ...core.kinds import TableCall
from ...core.options import REFERENCE, names
from ...core.schema import ResultColumn

if TYPE_CHECKING:
    from ...core.outcome import Context, Outcome
    from ...core.table import Table


@dataclass(frozen=True)
class Drift(TableCall):
    name = "drift"
    summary = "A verdict on each column of a new batch, by how much the reference's own batches vary."
    example = (
        "WITH today AS (FROM weather WHERE month = 12 AND day = 1), before AS (FROM weather WHERE month < 12) "
        "FROM outlier.drift(today, before, ['month', 'day'])"
    )
    input_names = ("source", "reference")
    result_columns = (
        *(ResultColumn(name, "text") for name in ("batch", "column_name", "measure")),
        *(ResultColumn(name, "double") for name in ("value", "low", "high")),
        *(ResultColumn(name, "text") for name in ("verdict", "reason")),
    )

    reference: str = option(REFERENCE.but(required=True, help="Earlier batches that were good."))
    batch_by: tuple[str, ...] = option(
        names("batch_by", "The columns that tell one batch from another, such as a date.").but(required=True)
    )
    columns: tuple[str, ...] = option(names("columns", "The columns to compare, in place of them all."))

    def answer(self, table: "Table", context: "Context") -> "Outcome":
        from ...core.outcome import Outcome
        from .findings import compare_batches

        return Outcome(list(zip(*compare_batches(table, self.batch_by, self.columns), strict=True)))
