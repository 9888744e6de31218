"""Whether a new batch is like the reference's batches, column by column."""

from typing import TYPE_CHECKING, Any

from ...core.method import Method, Options
from ...core.options import REFERENCE, SOURCE, names

if TYPE_CHECKING:
    from ...core.table import Table


def _drift(table: "Table", options: Options, _: int) -> dict[str, Any]:
    from .findings import compare_batches

    return compare_batches(table, options)


DRIFT = Method(
    "drift",
    "A verdict on each column of a new batch, by how much the reference's own batches vary.",
    "WITH today AS (FROM weather WHERE month = 12 AND day = 1), before AS (FROM weather WHERE month < 12) "
    "FROM outlier.drift(today, before, ['month', 'day'])",
    (
        names("batch_by", "The columns that tell one batch from another, such as a date.").but(required=True),
        names("columns", "The columns to compare, in place of them all."),
    ),
    inputs=(SOURCE, REFERENCE.but(required=True, help="Earlier batches that were good.")),
    prepare=lambda _: {"whole_table": True},
    table_kernel=_drift,
)
