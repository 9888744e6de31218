"""Prints a result as a table that fits the terminal."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .result import Result

_HEADINGS = {"outlier_rank": "rank", "outlier_score": "score", "is_outlier": "outlier", "outlier_reason": "reason"}
_REASON_WIDTH = 38  # It wraps, and gets at least this much.
_GAP = 2


def print_error(message: str) -> None:
    for line in f"Error: {message}".splitlines():
        print(inert(line), file=sys.stderr)


def print_result(result: "Result", chosen: Sequence[str]) -> None:
    """`chosen` are the columns that the user named, which are the last to be left out."""
    rows = result.fetchall()
    values = {name: [row[index] for row in rows] for index, name in enumerate(result.columns)}
    if result.judged is None:
        _print_table({name: name for name in values}, values, wraps=True)
        return
    flagged = values["is_outlier"].count(True)
    summary = f"{flagged:,} outlier{'s' * (flagged != 1)} in {result.judged:,} rows judged"
    summary += f"; {result.unjudged:,} not judged." if result.unjudged else "."
    if "outlier_problem" in values and flagged == len(rows):
        values = _first_of_each_problem(values)
        if folded := len(rows) - len(values["is_outlier"]):
            summary += f" {folded:,} that repeat a problem are left out; --all-rows lists them."
    if rows:
        own = result.columns[: result.columns.index("is_outlier")]
        verdict = ["outlier_rank", "outlier_score", *["is_outlier"] * (flagged < len(rows))]
        values["outlier_score"] = [score and f"{score:.6g}" for score in values["outlier_score"]]
        shown = _fitting(own, values, chosen, taken=sum(_width(_HEADINGS[name], values[name]) for name in verdict))
        headings = {name: _HEADINGS.get(name, name) for name in (*verdict, *shown, "outlier_reason")}
        _print_table(headings, values, wraps=False)
        if len(shown) < len(own):
            summary += f" {len(own) - len(shown)} of {len(own)} columns did not fit."
    print(summary)


def _first_of_each_problem(values: dict[str, list[Any]]) -> dict[str, list[Any]]:
    firsts: dict[object, int] = {}
    for index, problem in enumerate(values["outlier_problem"]):
        firsts.setdefault(problem or index, index)
    return {name: [column[index] for index in firsts.values()] for name, column in values.items()}


def _fitting(own: list[str], values: dict[str, list[object]], chosen: Sequence[str], taken: int) -> list[str]:
    from rich import get_console

    if not sys.stdout.isatty():
        return own
    # A row is recognised by its text and times, and the reason already gives the value to blame.
    named = {name.lower() for name in chosen}
    is_number = {name: all(isinstance(value, int | float | None) for value in values[name]) for name in own}
    room, shown = get_console().width - taken - _REASON_WIDTH, set()
    for name in sorted(own, key=lambda name: (is_number[name], name.lower() not in named)):
        if (width := _width(name, values[name])) <= room:
            room -= width
            shown.add(name)
    return [name for name in own if name in shown]


def _print_table(headings: dict[str, str], values: dict[str, list[object]], wraps: bool) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, show_edge=False, pad_edge=False, padding=(0, _GAP, 0, 0))
    for name, heading in headings.items():
        table.add_column(Text(inert(heading)), no_wrap=not wraps and name != "outlier_reason", overflow="fold")
    for row in zip(*(values[name] for name in headings), strict=True):
        table.add_row(*(Text(_text(value)) for value in row))
    # A pipe gets one line a row, however long.
    Console(width=None if sys.stdout.isatty() else 1_000_000).print(table)


def _width(heading: str, values: list[object]) -> int:
    return _GAP + max(len(_text(value)) for value in (heading, *values))


def _text(value: object) -> str:
    if value is None:
        return ""
    return f"{value:.15g}" if isinstance(value, float) else inert(str(value))


def inert(text: str) -> str:
    """Control characters in the user's data are shown, not obeyed."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
