"""Imports what only an extra installs."""

from importlib import import_module
from typing import Any

from ..errors import OutlierError


def need(module: str, extra: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        raise OutlierError(f'{purpose} needs an extra. Install it with: pip install "sql-outliers[{extra}]"') from None
