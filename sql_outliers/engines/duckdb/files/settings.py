"""What a user can say about a file, where it is ambiguous."""

from typing import NamedTuple


class Settings(NamedTuple):
    """None leaves it to the file."""

    table: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    decimal: str | None = None
    dates: str | None = None
    labels: str | None = None
    header: int | None = None
    encoding: str | None = None
