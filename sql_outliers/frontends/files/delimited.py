"""Has DuckDB read a CSV or TSV file as text. Its own guesses can skip rows without a word, so it is told the layout."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from ...core.number_spelling import COMMA, POINT
from ...errors import OutlierError
from ...planner.quoting import file_literal, literal
from .settings import Settings

_LINES_LOOKED_AT = 200
_DELIMITERS = "\t;|,"  # A comma comes last, since it may be a decimal mark.
_IS_NUMBER = re.compile(f"{POINT.pattern}|{COMMA.pattern}").fullmatch


class Layout(NamedTuple):
    delimiter: str
    skipped: int  # the rows before the data
    names: list[str]
    unnamed: list[str]  # the names that we made up
    note: str


def find_layout(path: Path, name: str, settings: Settings) -> Layout:
    """`name` is the file's, for messages."""
    try:
        with io.TextIOWrapper(pa.input_stream(path), "utf-8-sig", newline="") as file:
            lines = list(islice(file, _LINES_LOOKED_AT + (settings.header or 0)))
        if any("\0" in line for line in lines):
            raise UnicodeError
        delimiters = settings.delimiter.replace("tab", "\t") if settings.delimiter else _DELIMITERS
        splits = {
            mark: [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=mark)] for mark in delimiters
        }
    except UnicodeError:
        raise OutlierError(not_text(name)) from None
    except (csv.Error, OSError) as error:
        raise OutlierError(f"Could not read {name}: {error}.") from None
    delimiter = max(splits, key=lambda mark: _agreement(splits[mark]))
    rows = splits[delimiter]
    if not any(map(any, rows)):
        raise OutlierError(f"{name} is empty.")
    if settings.header is not None and settings.header > len(rows):
        raise OutlierError(f"header is {settings.header}, but {name} has only {len(rows)} rows.")
    header, note = (settings.header, "") if settings.header is not None else _find_header(rows, name)
    given = rows[header - 1] if header else []
    # A delimiter may end every row, or the header may leave the last cells unnamed.
    width = max(len(given), _commonest([len(row) for row in rows[header:] if any(row)] or [1]))
    if given and any(map(any, (row[len(given) :] for row in rows[header:]))):
        width = len(given)
    names = _distinct(cells := given + [""] * (width - len(given)))
    return Layout(delimiter, header, names, [made for made, cell in zip(names, cells, strict=True) if not cell], note)


def as_text(path: Path, layout: Layout, pad: bool) -> str:
    """The SQL that reads it. `pad` lets a row lack its last cells, but reads on one thread."""
    columns = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in layout.names)
    return (
        f"read_csv({file_literal(path)}, auto_detect = false, header = false, skip = {layout.skipped}, "
        f"delim = {literal(layout.delimiter)}, quote = '\"', escape = '\"', columns = {{{columns}}}, "
        f"hive_partitioning = false, null_padding = {literal(pad)}, parallel = {literal(not pad)})"
    )


def not_text(name: str, encoding: str = "utf-8") -> str:
    return (
        f"{name} is not {encoding.upper().removesuffix('-SIG')} text. "
        "If it is text, name its encoding, as in --encoding cp1252 or --encoding utf-16."
    )


def _commonest(values: list[int]) -> int:
    return max(Counter(values).items(), key=lambda pair: pair[::-1])[0]


def _agreement(rows: list[list[str]]) -> int:
    """How many rows are split into the commonest number of cells, if that is several."""
    widths = [len(row) for row in rows if row] or [1]
    return widths.count(width) if (width := _commonest(widths)) > 1 else 0


def _find_header(rows: list[list[str]], name: str) -> tuple[int, str]:
    """Its number, or 0, and what the user should know. A title fills few cells."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = _commonest([count for count in filled if count])
    place = next(
        place
        for place, (row, count) in enumerate(zip(rows, filled, strict=True))
        if 2 * count >= usual and (count > 1 or usual == 1 or not row[0])
    )
    numbers, titles = (
        [cell for cell in rows[place] if _IS_NUMBER(cell.lower()) and cell[-1] not in "fFyY"],
        sum(map(bool, filled[:place])),
    )
    if not numbers or _are_labels(numbers):
        return place + 1, f"Row {place + 1} of {name} is its header; what is above it was left out." * bool(titles)
    if titles:
        raise OutlierError(
            f"Row {place + 1} of {name} is its first full one, but holds numbers, not names. "
            "Give --header with the header's row number, and --delimiter ';' if those commas are decimal marks."
        )
    return 0, f"The first row of {name} holds numbers, so it was read as data. If it is the header, give --header 1."


def _are_labels(numbers: list[str]) -> bool:
    """Whether they count up from 0 or 1, or are rising years."""
    if not all(number.isdecimal() for number in numbers):
        return False
    values = list(map(int, numbers))
    counted = values[0] < 2 and values == list(range(values[0], values[0] + len(values)))
    return len(values) > 1 and values == sorted(set(values)) and (counted or 1800 <= values[0] <= values[-1] <= 2200)


def _distinct(names: list[str]) -> list[str]:
    distinct: dict[str, str] = {}
    for number, name in enumerate(names, 1):
        name = " ".join(name.split()) or f"column{number}"
        while name.lower() in distinct:
            name += f"_{number}"
        distinct[name.lower()] = name
    return list(distinct.values())
