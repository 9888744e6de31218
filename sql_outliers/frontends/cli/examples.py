"""The examples in the help."""

import re

from ...core.call import Call

OVERVIEW = [
    "sql-outliers sales.csv",
    "sql-outliers mad sales.xlsx -c price --group-by product -o odd.csv",
    "sql-outliers knn shop.sqlite --table stores -c lat,lon --metric haversine",
    "cat sales.csv | sql-outliers - --format json",
    "sql-outliers report sales.parquet -o report.html",
]
_ARGUMENT = re.compile(r"(?:(\w+) := )?(\[.*?]|[^, ]+)")


def epilog(*lines: str) -> str:
    """The mark keeps Click from wrapping them."""
    return "\n  ".join(["\b\nExample" + "s" * (len(lines) > 1) + ":", *lines])


def as_command(method: type[Call], suffix: str = ".csv") -> str:
    """A method's example, which is SQL, as a command's arguments."""
    words = [method.name.replace("_", "-")]
    arguments = _ARGUMENT.findall(method.example.rpartition(f"{method.name}(")[2][:-1])
    for (name, value), option in zip(arguments, method.parameters, strict=False):
        name, value = name or option.name, re.sub(r"[][' ]", "", value)
        flag = {"source": [], "columns": ["-c"]}.get(name, ["--" + name.replace("_", "-")])
        words += [*flag, value + suffix * (name in ("source", "reference"))]
    return " ".join(words)
