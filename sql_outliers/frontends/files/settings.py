"""The options for reading a file."""

import codecs
import string
from collections.abc import Mapping
from typing import Any

from ...core.options import Option, choice, count
from ...engines.duckdb.files.settings import Settings


def _is_encoding(name: str) -> bool:
    try:
        return codecs.lookup(name)._is_text_encoding
    except LookupError:
        return False


FILE_OPTIONS = (
    Option("table", str, "The table of a database, or the sheet of a workbook.", "a name", bool),
    Option(
        "delimiter",
        str,
        "What separates the cells.",
        "one character, or 'tab'",
        lambda text: text == "tab" or (len(text) == 1 and text not in '"\r\n'),
    ),
    Option(
        "quote",
        str,
        "What encloses a cell that holds the delimiter.",
        "a punctuation mark, or 'none'",
        lambda text: text == "none" or (len(text) == 1 and text in string.punctuation),
    ),
    choice("decimal", "The decimal mark.", "point", "comma").but(default=None),
    choice("dates", "How to read 01/02/2024.", "day-first", "month-first").but(default=None),
    choice("labels", "What to do with group labels that differ only in case or spaces.", "merge", "keep").but(
        default=None
    ),
    count("header", "The number of the row that names the columns, or 0 if none does.", minimum=0),
    Option("encoding", str, "The text's encoding, if not UTF-8.", "a name such as 'cp1252' or 'utf-16'", _is_encoding),
)


def take_settings(arguments: Mapping[str, Any]) -> tuple[Settings, dict[str, Any]]:
    """The settings among some arguments, checked, and the other arguments."""
    rest = dict(arguments)
    given = {option: rest.pop(option.name, None) for option in FILE_OPTIONS}
    return Settings(**{option.name: option.check(value) for option, value in given.items() if value is not None}), rest
