"""A call's SQL for one connection."""

from typing import Any

from ...planner.call import Call
from ...planner.render import DEFAULT_NAMESPACE, plan
from .schema import resolve


def query_for(con: Any, call: Call, with_tally: bool = False) -> str:
    call, layout = resolve(con, call)
    return plan(call, "sqlite", DEFAULT_NAMESPACE, with_tally, layout)
