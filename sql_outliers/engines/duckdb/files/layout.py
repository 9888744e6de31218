"""Finds a CSV or TSV file's delimiter, its columns' names and where its data starts, from its first lines."""

import csv
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ....errors import OutlierError
from .margins import Row, commonest, find_header, starts_with_units, value_columns
from .settings import Settings
from .text import open_text

LINES_LOOKED_AT = 200
LONGEST_ROW = 32_000_000  # bytes
QUOTE_REMEDY = "Correct it, or give --quote none if the file's quotes are plain text."
_DELIMITERS = "\t;|,"  # A comma comes last, since it may be a decimal mark.


class Layout(NamedTuple):
    delimiter: str
    is_spaced: bool  # whether a space follows each delimiter
    quote: str  # empty if quotes are plain text
    skipped: int  # the rows before the data
    names: list[str]
    unnamed: list[str]  # the names that we made up
    values: list[int]  # the positions of the columns of numbers or dates
    notes: list[str]


def find_layout(path: Path, name: str, settings: Settings) -> Layout:
    """`name` is the file's, for messages."""
    quote = (settings.quote or '"').replace("none", "")
    delimiter, untrimmed = _first_rows(path, name, settings, quote)
    rows = [[cell.strip() for cell in row] for row in untrimmed]
    if not any(map(any, rows)):
        raise OutlierError(f"{name} is empty.")
    if settings.header is not None and settings.header > len(rows):
        raise OutlierError(f"header is {settings.header}, but {name} has only {len(rows)} rows.")
    header, notes = (settings.header, []) if settings.header is not None else find_header(rows, name)
    given, skipped = rows[header - 1] if header else [], header
    while header and starts_with_units(rows[skipped:]):
        skipped += 1
        notes.append(f"Row {skipped} of {name} was left out, as part of the header: it holds words above numbers.")
    if not (data := rows[skipped:]) and any("\n" in cell for cell in untrimmed[-1]):
        raise OutlierError(f"Row {len(rows)} of {name} has a quote that is never closed. {QUOTE_REMEDY}")
    # A delimiter may end every row, or the header may leave the last cells unnamed.
    width = max(len(given), commonest([len(row) for row in data if any(row)] or [1]))
    if given and any(map(any, (row[len(given) :] for row in data))):
        width = len(given)
    names = _distinct(cells := given + [""] * (width - len(given)))
    unnamed = [made for made, cell in zip(names, cells, strict=True) if not cell]
    is_spaced = all(cell.startswith(" ") for row in untrimmed[skipped:] for cell in row[1:] if cell)
    return Layout(delimiter, is_spaced, quote, skipped, names, unnamed, value_columns(data), notes)


def _first_rows(path: Path, name: str, settings: Settings, quote: str) -> tuple[str, list[Row]]:
    """The delimiter that splits them most evenly, and the rows."""
    with open_text(path, name) as file:
        lines = list(islice(file, LINES_LOOKED_AT + (settings.header or 0)))
        if any("\0" in line for line in lines):
            raise UnicodeError
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    splits = {}
    for mark in settings.delimiter.replace("tab", "\t") if settings.delimiter else _DELIMITERS.replace(quote, ""):
        try:
            splits[mark] = list(csv.reader(lines, delimiter=mark, quotechar=quote or None))
        except (csv.Error, ValueError) as error:
            raise OutlierError(f"Could not read {name}: {error}.") from None
    return max(splits.items(), key=lambda split: _agreement(split[1]))


def _agreement(rows: list[Row]) -> int:
    """How many rows are split into the commonest number of cells, if that is several."""
    widths = [len(row) for row in rows if row] or [1]
    return widths.count(width) if (width := commonest(widths)) > 1 else 0


def _distinct(names: list[str]) -> list[str]:
    distinct: dict[str, str] = {}
    for number, name in enumerate(names, 1):
        name = " ".join(name.split()) or f"column{number}"
        while name.lower() in distinct:
            name += f"_{number}"
        distinct[name.lower()] = name
    return list(distinct.values())
