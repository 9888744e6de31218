"""The Python functions: one for each method, `register`, `sql` and `create_view`."""

import re
import sys
from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import Any, TypeVar

from ..engines.engine import engine_of
from ..errors import OutlierError
from ..methods.method import Method
from ..planner.call import by_name, check_call
from ..planner.plain import plain_sql
from ..planner.render import DEFAULT_NAMESPACE
from .result import Result

Connection = TypeVar("Connection")


def register(con: Connection, namespace: str = DEFAULT_NAMESPACE) -> Connection:
    """Make the functions available in SQL: `outlier.knn(...)` on DuckDB, `outlier_knn(...)` on APSW.

    Nothing is written to the database, and calling this again does nothing. Returns `con`.
    """
    if not isinstance(namespace, str) or not re.fullmatch(r"[A-Za-z_]\w*", namespace):
        raise OutlierError(f"namespace must be a plain name such as 'odd', but it is {namespace!r}.")
    engine_of(con).register(con, namespace)
    return con


def sql(method: str, /, *inputs: Any, dialect: str = "duckdb", **options: Any) -> str:
    """A call as SQL that needs no Python: `sql("knn", "t", ["x", "y"], k=5, dialect="postgres")`.

    For DuckDB, a method that has no such form gives SQL for a registered connection, and says so in a comment.
    """
    return plain_sql(check_call(method, by_name(method, inputs, options)), dialect)


def create_view(con: Any, name: str, method: str, /, *inputs: Any, **options: Any) -> None:
    """Make a temporary view that runs a call whenever it is read: `create_view(con, "odd", "knn", "t", ["x", "y"])`.

    It replaces a temporary view of that name.
    """
    engine, call = engine_of(con), check_call(method, by_name(method, inputs, options))
    if not isinstance(name, str) or not name or "\0" in name:
        raise OutlierError(f"The view's name must be some text, but it is {name!r}.")
    sources = [value for role, value in call.arguments if role in ("source", "reference") and value]
    if name.lower() in map(str.lower, [*engine.table_names(con), *sources]):
        raise OutlierError(
            f"There is already a table or view {name!r}, which the new one would hide. Choose another name."
        )
    engine.create_view(con, name, call)


def run(con: Any, method: str, arguments: Mapping[str, Any], variables: Mapping[str, Any]) -> Result:
    """Run a method. `variables` are where the names of data frames are looked up."""
    arguments, variables = dict(arguments), dict(variables)
    for role in ("source", "reference"):
        if hasattr(arguments.get(role), "__arrow_c_stream__") or hasattr(arguments.get(role), "columns"):
            variables[f"_outlier_{role}"], arguments[role] = arguments[role], f"_outlier_{role}"
    return Result(engine_of(con).run_call(con, check_call(method, arguments), variables))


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
