"""The judgement, for a user who does not want to choose a method; and the account of what it chose."""

from typing import TYPE_CHECKING, Any

from ...core.method import Method, Options
from ...core.options import ALL_ROWS, COLUMNS, REFERENCE, SOURCE, amount, names
from ...errors import OutlierError

if TYPE_CHECKING:
    from ...core.table import Table

_INPUTS = (SOURCE, COLUMNS.but(required=False, help="The columns to check, in place of those that it would choose."))
_CONTEXT = (
    names("group_by", "The categories to compare rows within, in place of those that it would choose."),
    names("order_by", "The columns that put rows in time order, in place of those that it would choose."),
)


def _prepare(options: Options) -> Options:
    if options.get("reference") and options["order_by"]:
        raise OutlierError("order_by compares a row with its own batch, and reference with another. Give one of them.")
    return {"uses_kernel": True, "whole_table": True}


def _detect(table: "Table", options: Options, threads: int) -> dict[str, Any]:
    from .findings import find_errors

    return find_errors(table, options, threads)


def _profile(table: "Table", options: Options, _: int) -> dict[str, Any]:
    from .profile import describe_columns

    return describe_columns(table, options)


DETECT = Method(
    "detect",
    "The likely errors in a table, with the wrong cell and what it should be. It needs no options.",
    "FROM outlier.detect('weather')",
    (
        amount("threshold", "Flag rows whose worst cell is more sigmas off than this.", 8.0),
        *_CONTEXT,
        REFERENCE,
        ALL_ROWS,
    ),
    inputs=_INPUTS,
    prepare=_prepare,
    table_kernel=_detect,
)
PROFILE = Method(
    "profile",
    "Each column's role in detect, and why.",
    "FROM outlier.profile('weather')",
    _CONTEXT,
    inputs=_INPUTS,
    prepare=_prepare,
    table_kernel=_profile,
)
