"""Exact outlier detection inside the database. Start with `register(con)` or `connect()`."""

from importlib import import_module
from typing import Any

from .errors import OutlierError
from .methods import METHODS

# Imported on first use, so that the command line's help need not wait for DuckDB. __init__.pyi has their types.
_HOMES = {
    "connect": "engines.duckdb.registration",
    "register": "frontends.api.functions",
    "create_view": "frontends.api.functions",
    "check": "frontends.checks.run",
    "assert_no_outliers": "frontends.checks.run",
    "sql": "frontends.api.functions",
    "load_ipython_extension": "frontends.api.notebook",
    "Result": "frontends.api.result",
}

__all__ = ["OutlierError", "Result", "assert_no_outliers", "check", "connect", "create_view", "register", "sql"]


def __getattr__(name: str) -> Any:
    if name in METHODS:
        value = import_module(".frontends.api.functions", __name__).function_for(METHODS[name])
    elif name in _HOMES:
        value = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    else:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return [*__all__, *METHODS]
