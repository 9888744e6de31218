"""The judgement, for a user who does not want to choose a method; and the account of what it chose."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...core.call import option
from ...core.kinds import TableCall
from ...core.options import ALL_ROWS, COLUMNS, REFERENCE, amount, names
from ...core.schema import FINDINGS, ResultColumn
from ...errors import OutlierError

if TYPE_CHECKING:
    from ...core.outcome import Context, Outcome
    from ...core.table import Table


@dataclass(frozen=True)
class Steered(TableCall):
    """The options that replace what detect would choose."""

    columns: tuple[str, ...] = option(
        COLUMNS.but(required=False, help="The columns to check, in place of those that it would choose.")
    )
    group_by: tuple[str, ...] = option(
        names("group_by", "The categories to compare rows within, in place of those that it would choose.")
    )
    order_by: tuple[str, ...] = option(
        names("order_by", "The columns that put rows in time order, in place of those that it would choose.")
    )


@dataclass(frozen=True)
class Detect(Steered):
    name = "detect"
    summary = "The likely errors in a table, with the wrong cell and what it should be. It needs no options."
    example = "FROM outlier.detect('weather')"
    judges_rows = True
    result_columns = (*FINDINGS, ResultColumn("outlier_problem", "text"))

    threshold: float = option(amount("threshold", "Flag rows whose worst cell is more sigmas off than this.", 8.0))
    reference: str | None = option(REFERENCE)
    all_rows: bool = option(ALL_ROWS)

    def __post_init__(self) -> None:
        if self.reference and self.order_by:
            raise OutlierError(
                "order_by compares a row with its own batch, and reference with another. Give one of them."
            )

    def answer(self, table: "Table", context: "Context") -> "Outcome":
        from ...core.judge_table import judge_table
        from .findings import find_errors

        return judge_table(find_errors(table, self, context.threads), self.threshold, self.all_rows)


@dataclass(frozen=True)
class Profile(Steered):
    name = "profile"
    summary = "Each column's role in detect, and why."
    example = "FROM outlier.profile('weather')"
    result_columns = tuple(ResultColumn(name, "text") for name in ("column_name", "role", "reason"))

    def answer(self, table: "Table", context: "Context") -> "Outcome":
        from ...core.outcome import Outcome
        from .profile import describe_columns

        return Outcome(list(zip(*describe_columns(table, self), strict=True)))
