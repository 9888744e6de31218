"""The columns of a result. Each engine's types are generated from these."""

from typing import Literal, NamedTuple


class ResultColumn(NamedTuple):
    name: str
    # A tuple of columns stands for a list of records that have them, which is JSON on SQLite.
    type: 'Literal["boolean", "integer", "double", "text"] | tuple[ResultColumn, ...]'


# What follows the source's own columns, for every method that judges rows. A method may add its own after them.
FINDINGS = (
    ResultColumn("is_outlier", "boolean"),
    ResultColumn("outlier_score", "double"),
    ResultColumn("outlier_rank", "integer"),
    ResultColumn("outlier_column", "text"),
    ResultColumn("outlier_expected", "double"),
    ResultColumn("outlier_low", "double"),
    ResultColumn("outlier_high", "double"),
    ResultColumn("outlier_reason", "text"),
)
