"""The Python functions: one for each method, and `sql`."""

import os
import sys
from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import Any

from ..engines.duckdb_calls import run_call
from ..errors import OutlierError
from ..methods import METHODS
from ..methods.method import Method
from ..planner.call import check_call
from ..planner.render import plan
from .result import Result


def sql(method: str, /, *inputs: Any, dialect: str = "duckdb", **options: Any) -> str:
    """The SQL for a call, without running it: `sql("knn", "t", ["x", "y"], k=5)`.

    SQL that calls a kernel needs a connection that is registered. Any other runs on a plain one.
    """
    return plan(check_call(method, by_name(method, inputs, options)), dialect)


def run(con: Any, method: str, arguments: Mapping[str, Any], variables: Mapping[str, Any]) -> Result:
    """Run a method. `variables` are where the names of data frames are looked up."""
    arguments, variables = dict(arguments), dict(variables)
    for role in ("source", "reference"):
        if hasattr(arguments.get(role), "__arrow_c_stream__") or hasattr(arguments.get(role), "columns"):
            variables[f"_outlier_{role}"], arguments[role] = arguments[role], f"_outlier_{role}"
    return Result(*run_call(con, check_call(method, arguments), variables))


def caller_variables() -> dict[str, Any]:
    """Those of the code that called the function that calls this."""
    caller = sys._getframe(2)
    return {**caller.f_globals, **caller.f_locals}


def function_for(method: Method) -> Callable[..., Result]:
    def function(con: Any, /, *inputs: Any, **options: Any) -> Result:
        return run(con, method.name, by_name(method.name, inputs, options), caller_variables())

    parameters = [Parameter("con", Parameter.POSITIONAL_ONLY)]
    for option in method.parameters:
        kind = Parameter.POSITIONAL_OR_KEYWORD if option in method.inputs else Parameter.KEYWORD_ONLY
        parameters.append(Parameter(option.name, kind, default=Parameter.empty if option.required else option.default))
    function.__signature__ = Signature(parameters, return_annotation=Result)  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = method.name
    function.__module__ = "sql_outliers"
    function.__doc__ = "\n".join(
        [method.summary, "", *(f"{option.name}: {option.help}" for option in method.parameters)]
    )
    return function


def by_name(method: str, inputs: tuple[Any, ...], options: Mapping[str, Any]) -> dict[str, Any]:
    # As in SQL, the first option may go without its name: pairs(con, "t", ["x", "y"], 3).
    names = (
        [option.name for option in (*METHODS[method].inputs, *METHODS[method].options[:1])] if method in METHODS else []
    )
    given = dict(zip(names, inputs, strict=False))
    if method in METHODS and (len(inputs) > len(names) or given.keys() & options.keys()):
        raise OutlierError(f"{method} got too many arguments without names. Options go by name, as in all_rows=True.")
    return {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in (given | dict(options)).items()
    }
