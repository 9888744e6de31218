"""The Python functions that DuckDB calls.

They are module-level because a closure is freed with the connection that registered it, while the
database goes on calling it.
"""

from typing import Any

FINDINGS_TYPE = (
    "STRUCT(tally BIGINT, baseline_rows BIGINT, score DOUBLE, detail DOUBLE, blame BIGINT, expected DOUBLE, "
    "low DOUBLE, high DOUBLE, reason VARCHAR, row_id BIGINT, point DOUBLE[])[]"
)
RANKED_FINDINGS_TYPE = FINDINGS_TYPE.replace("point DOUBLE[]", "place BIGINT")
TABLE_FINDINGS_TYPE = (
    "STRUCT(problem VARCHAR, findings STRUCT(row_id BIGINT, tally BIGINT, score DOUBLE, expected DOUBLE, "
    "low DOUBLE, high DOUBLE, name VARCHAR, label VARCHAR, reason VARCHAR, batch VARCHAR, verdict VARCHAR, "
    "profile VARCHAR)[])"
)
COMPUTED_TYPE = "STRUCT(batch BIGINT, rows BIGINT, test DOUBLE[])[]"


def call_kernel(call: Any) -> Any:
    from ..arrow.functions import run_kernel

    return run_kernel(*_arguments(call, constants=4))


def call_ranking_kernel(call: Any) -> Any:
    from ..arrow.functions import run_kernel

    method, options, types, threads, points, weights = _arguments(call, constants=4)
    return run_kernel(method, options, types, threads, points, weights, ranked=True)


def call_compute(call: Any) -> Any:
    from ..arrow.functions import run_compute

    return run_compute(*_arguments(call, constants=2))


def call_reasons(call: Any) -> Any:
    from ..arrow.functions import run_reasons

    return run_reasons(*_arguments(call, constants=2))


def call_table_kernel(call: Any) -> Any:
    from ..arrow.tables import run_table_kernel

    return run_table_kernel(*_arguments(call, constants=3))


def call_spool(call: Any) -> Any:
    from .spooled_udfs import spool

    return spool(*_arguments(call, constants=3))


def call_spooled_kernel(call: Any) -> Any:
    from .spooled_udfs import kernel

    return kernel(*_arguments(call, constants=5))


def call_spooled_compute(call: Any) -> Any:
    from .spooled_udfs import compute

    return compute(*_arguments(call, constants=3))


def call_spooled_table(call: Any) -> Any:
    from .spooled_udfs import table

    return table(*_arguments(call, constants=4))


def _arguments(call: Any, constants: int) -> list[Any]:
    """The fields of a struct. The first few are the same in every row, and become Python values."""
    calls = call.chunk(0) if call.num_chunks == 1 else call.combine_chunks()
    fields = [calls.field(index) for index in range(calls.type.num_fields)]
    return [field[0].as_py() for field in fields[:constants]] + fields[constants:]
