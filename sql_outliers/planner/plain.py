"""SQL that needs no Python, for a warehouse where nothing of ours is registered."""

from dataclasses import replace

from ..errors import OutlierError, suggest
from ..methods import METHODS
from .call import Call

DIALECTS = ("duckdb", "sqlite", "postgres")


def plain_sql(call: Call, dialect: str) -> str:
    from .render import plan  # The command line's help needs DIALECTS, and must not wait for Jinja.

    if dialect not in DIALECTS:
        raise OutlierError(f"There is no dialect {dialect!r}. {suggest(str(dialect), DIALECTS)}")
    arguments = dict(call.arguments)
    changes = call.method.without_python(arguments) if call.method.without_python else None
    if changes is not None:
        return plan(replace(call, arguments=tuple({**arguments, **changes}.items())), dialect)
    if dialect == "duckdb":
        query = plan(call)
        needs_python = call.method.compute or call.method.table_kernel or call.method.kernel
        return "-- Run this after sql_outliers.register(con).\n" * bool(needs_python) + query
    what = f"algorithm {arguments['algorithm']!r}" if call.method.without_python else call.name
    served = ", ".join(name for name, method in METHODS.items() if method.without_python)
    raise OutlierError(f"{what} needs Python, so it has no plain SQL for {dialect}. These have, by default: {served}.")
