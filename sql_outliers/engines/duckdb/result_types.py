"""The core's results in DuckDB's types. A Python function has one type, so each shape of result gets its own."""

from collections.abc import Sequence
from functools import cache

from ...core.schema import ResultColumn
from ...methods import METHODS
from ...planner.quoting import identifier

_TYPES = {"boolean": "BOOLEAN", "integer": "BIGINT", "double": "DOUBLE", "text": "VARCHAR"}


@cache
def core_functions() -> dict[tuple[ResultColumn, ...], str]:
    """Their names, by the result's columns. Each is named for the first method that has them."""
    names: dict[tuple[ResultColumn, ...], str] = {}
    for method in METHODS.values():
        if method.result_columns:
            names.setdefault(method.result_columns, f"_sql_outliers_core_{method.name}")
    return names


def core_function(columns: tuple[ResultColumn, ...]) -> str:
    return core_functions()[columns]


def answer_type(columns: Sequence[ResultColumn]) -> str:
    return f"STRUCT(problem VARCHAR, findings {_records([ResultColumn('_outlier_key', 'integer'), *columns])})"


def _records(columns: Sequence[ResultColumn]) -> str:
    fields = (
        f"{identifier(name)} {_records(kind) if isinstance(kind, tuple) else _TYPES[kind]}" for name, kind in columns
    )
    return f"STRUCT({', '.join(fields)})[]"
