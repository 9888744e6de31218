"""Gives a table's text columns the types that all their cells fit, and asks where two would."""

import re
from typing import Any

from ....core.number_spelling import MISSING_MARK, ZERO_PADDED
from ....errors import OutlierError
from ....planner.quoting import identifier, literal
from .readings import NUMBERS, READINGS, Reading
from .settings import Settings

_SAMPLE = 200
_BLANKS = literal(" \t\u00a0")
_REMEDIES = {
    "decimal": "whose mark may be for thousands or for decimals. Give --decimal point or --decimal comma",
    "dates": "which may start with the day or the month. Give --dates day-first or --dates month-first",
}


def typed_columns(
    con: Any, table: str, name: str, settings: Settings, with_points: set[str], expects_commas: bool
) -> str:
    """A select list for the table.

    The columns `with_points` were stored as numbers, so they neither follow the file's decimal mark nor show it.
    `expects_commas` says that the file is in the style of a country that has decimal commas.
    """
    fitting = {
        column: _fitting(con, table, column, settings._replace(decimal="point") if column in with_points else settings)
        for column in text_columns(con, table)
    }
    typed_by_hand = {column: readings for column, readings in fitting.items() if column not in with_points}
    chosen, settled = {}, {question: _settled(typed_by_hand, question) for question in _REMEDIES}
    for column, readings in fitting.items():
        if len(readings) > 1:
            question = readings[0].question
            # Digits and a point are an ordinary number unless something in the file says otherwise.
            is_ordinary = readings[0] == NUMBERS[2] and not expects_commas and not settled[question]
            if len(settled[question]) != 1 and not is_ordinary:
                example = _difference(con, table, column, readings)
                raise OutlierError(f"Column {column!r} of {name} holds {example!r}, {_REMEDIES[question]}.")
            readings = [reading for reading in readings if is_ordinary or reading.answer in settled[question]]
        chosen[column] = _value(column, readings[0]) if readings else identifier(column)
    return ", ".join(
        f"{chosen.get(column, identifier(column))} AS {identifier(column)}"
        for column in con.sql(f"FROM {table}").columns
    )


def text_columns(con: Any, table: str) -> list[str]:
    return [column for column, kind, *_ in con.execute(f"DESCRIBE {table}").fetchall() if kind == "VARCHAR"]


def why_text(con: Any, table: str, column: str) -> str | None:
    """A cell that keeps a column from being numbers, in the reading that most of its cells fit."""
    misfits = ", ".join(
        f"count(*) FILTER ({test}), min({_cell(column)}) FILTER ({test})"
        for test in (_misfit(column, reading) for reading in NUMBERS[2:])
    )
    found = con.execute(f"SELECT {misfits} FROM {table}").fetchall()[0]
    example: str | None = min(zip(found[::2], found[1::2], strict=True), key=lambda pair: pair[0])[1]
    return example


def _fitting(con: Any, table: str, column: str, settings: Settings) -> list[Reading]:
    """The first reading that fits every cell, and any rival that fits too but gives other values."""
    present = _is_present(column)
    sample = [
        text
        for (text,) in con.execute(
            f"SELECT lower({_cell(column)}) FROM {table} WHERE {present} LIMIT {_SAMPLE}"
        ).fetchall()
    ]
    if any(re.fullmatch(ZERO_PADDED, text) for text in sample):
        return []
    if not sample and len(con.execute(f"SELECT DISTINCT {_cell(column)} FROM {table} LIMIT 2").fetchall()) > 1:
        return []  # Marks alone, such as * and **, mean something.
    found: list[Reading] = []
    for reading in READINGS:
        is_ruled_out = reading.question and getattr(settings, reading.question) not in (None, reading.answer)
        is_rival = not found or (reading.question == found[0].question != "" and reading.answer != found[0].answer)
        if len(found) < 2 and is_rival and not is_ruled_out and all(map(reading.fits, sample)):
            misfit = con.execute(f"SELECT 1 FROM {table} WHERE {_misfit(column, reading)} LIMIT 1").fetchall()
            found += [] if misfit else [reading]
    if len(found) > 1 and _difference(con, table, column, found) is None:
        return [found[0]._replace(answer="")]
    return found


def _settled(fitting: dict[str, list[Reading]], question: str) -> set[str]:
    """The answers that the file's unambiguous columns give."""
    return {found[0].answer for found in fitting.values() if len(found) == 1 and found[0].question == question} - {""}


def _difference(con: Any, table: str, column: str, rivals: list[Reading]) -> str | None:
    first, second = (_value(column, reading) for reading in rivals)
    rows = con.execute(f"SELECT {_cell(column)} FROM {table} WHERE {first} <> {second} LIMIT 1").fetchall()
    return rows[0][0] if rows else None


def _cell(column: str) -> str:
    return f"trim({identifier(column)}, {_BLANKS})"


def _is_present(column: str) -> str:
    return f"NOT regexp_full_match(lower({_cell(column)}), {literal(MISSING_MARK)})"


def _value(column: str, reading: Reading) -> str:
    value = reading.sql.replace("cell", _cell(column))
    return f"coalesce({reading.sql.replace('cell', identifier(column))}, {value})" if reading.quick_test else value


def _misfit(column: str, reading: Reading) -> str:
    text = f"lower({_cell(column)})"
    fits = f"regexp_full_match({text}, {literal(reading.pattern)}) AND {_value(column, reading)} IS NOT NULL"
    quick_test = identifier(column).join(reading.quick_test.split("cell")) or "false"
    return f"CASE WHEN {quick_test} THEN false WHEN {fits} THEN false ELSE {_is_present(column)} END"
