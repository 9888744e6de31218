"""The one place where names and values become SQL."""

import glob
import math
import re
from pathlib import Path

from ..errors import OutlierError

_NAME_PART = r'"(?:[^"]|"")+"|[^."]+'
_QUERY = re.compile(r"\s*+\(?\s*+(select\s.*\sfrom|from|with\s.*\sas)\s", re.IGNORECASE | re.DOTALL)


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool | int):
        return str(value).lower()
    if isinstance(value, float):
        if not math.isfinite(value):
            return f"CAST('{value}' AS DOUBLE)"
        # Without an exponent the engine would read a decimal, and round twice.
        text = repr(value) if "e" in repr(value) else f"{value!r}e0"
        return f"({text})" if text.startswith("-") else text
    if isinstance(value, tuple | list):
        return "[" + ", ".join(map(literal, value)) + "]"
    return "'" + str(value).replace("'", "''") + "'"


def spark_literal(value: object) -> str:
    """Spark reads backslashes in a string, and expands ${...} anywhere."""
    if not isinstance(value, str):
        return literal(value)
    return "'" + re.sub(r"[\\'$]", lambda found: f"\\u{ord(found[0]):04x}", value) + "'"


def file_literal(path: Path) -> str:
    """DuckDB takes every path as a pattern."""
    return literal(glob.escape(str(path.absolute())))


def name_parts(name: str) -> list[str]:
    """`schema.table` as its parts. A path, or anything else that cannot be such a name, is one part."""
    if _QUERY.match(name):
        raise OutlierError(
            f"A source is a name, not a query, but got {name!r}. Put the query in a CTE or view and name that; "
            "if this is a table's name, put it in double quotes."
        )
    is_path = re.search(r"[/\\*]", name) and not name.startswith('"')
    if is_path or not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", name):
        return [name]
    parts: list[str] = re.findall(_NAME_PART, name)
    return [part[1:-1].replace('""', '"') if part.startswith('"') else part for part in parts]


def relation(name: str) -> str:
    return ".".join(map(identifier, name_parts(name)))
