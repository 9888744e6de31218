"""Has DuckDB read a CSV or TSV file as text. Its own guesses can skip rows without a word, so it is told the layout."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb

from ....errors import OutlierError
from ....planner.quoting import file_literal, literal
from .layout import LINES_LOOKED_AT, LONGEST_ROW, QUOTE_REMEDY, Layout
from .margins import VALUE_START, Row, footer_start
from .text import utf8_copy

_SPARE_CELLS = 20  # for the commas of a footnote


def read_delimited(
    con: Any, table: str, path: Path, name: str, layout: Layout, copy: Path
) -> tuple[str | None, list[str]]:
    """Makes the table, with the columns c0, c1 and so on.

    Returns a query for the same rows of the file itself, if there is one, and what the user should know.
    """
    width = len(layout.names)
    try:
        con.execute(f"CREATE TEMP TABLE {table} AS {_rows_as_text(path, layout, width)}")
    except duckdb.InvalidInputException:  # Rows may be short or very long, or end in several ways.
        notes = _read_padded(con, table, utf8_copy(path, name, copy), name, layout)
    else:
        if not (notes := _drop_footer(con, table, name, layout)):
            return _rows_as_text(path, layout, width), notes
    [(count,)] = con.execute(f"SELECT count(*) FROM {table}").fetchall()
    in_place = f"{_rows_as_text(path, layout, width + _SPARE_CELLS, pad=True)} LIMIT {count}"
    with suppress(duckdb.InvalidInputException):
        if con.execute(f"SELECT count(*) FROM ({in_place})").fetchall() == [(count,)]:
            return in_place, notes
    return None, notes


def _read_padded(con: Any, table: str, copy: Path, name: str, layout: Layout) -> list[str]:
    # When it pads, DuckDB drops all that follows a quote that is never closed. A quoted last row makes it refuse.
    with copy.open("a", encoding="utf-8", newline="") as file:
        file.write(f"\n{layout.quote}end{layout.quote}\n")
    width = len(layout.names)
    try:
        con.execute(f"CREATE TEMP TABLE {table} AS {_rows_as_text(copy, layout, width + _SPARE_CELLS, pad=True)}")
        con.execute(f"DELETE FROM {table} WHERE rowid = (SELECT max(rowid) FROM {table})")
        notes = _drop_footer(con, table, name, layout)
        spare = ", ".join(f"c{position}" for position in range(width, width + _SPARE_CELLS))
        if con.execute(f"SELECT 1 FROM {table} WHERE concat({spare}) <> '' LIMIT 1").fetchall():
            # Without the spare cells, DuckDB refuses that row and gives its line.
            con.execute(f"SELECT count(*) FROM ({_rows_as_text(copy, layout, width, pad=True)})").fetchall()
    except duckdb.InvalidInputException as error:
        raise OutlierError(_explain(str(error), name, width)) from None
    return notes


def _rows_as_text(path: Path, layout: Layout, width: int, pad: bool = False) -> str:
    """A query for the rows that are neither blank nor the header again, as where files were joined.

    `pad` lets a row lack its last cells, but reads on one thread.
    """
    is_header = " AND ".join(f"c{position} = {literal(name)}" for position, name in enumerate(layout.names))
    columns = ", ".join(f"c{position}: 'VARCHAR'" for position in range(width))
    padding = f", null_padding = true, parallel = false, max_line_size = {LONGEST_ROW}, buffer_size = {LONGEST_ROW}"
    return (
        f"FROM read_csv({file_literal(path)}, auto_detect = false, header = false, skip = {layout.skipped}, "
        f"delim = {literal(layout.delimiter)}, quote = {literal(layout.quote)}, escape = {literal(layout.quote)}, "
        f"columns = {{{columns}}}, hive_partitioning = false{padding if pad else ''}) "
        f"WHERE ltrim(concat(*COLUMNS(*))) <> '' AND ({is_header if layout.values else 'false'}) IS NOT TRUE"
    )


def refuse_merged_rows(con: Any, table: str, name: str, layout: Layout) -> None:
    """Two stray quotes make one cell of all that is between them. Its lines then look like rows."""
    if not layout.values and layout.delimiter != "\t":  # Sentences have commas too.
        return
    mark = rf"\x{{{ord(layout.delimiter):x}}}"
    positions = range(len(layout.names))
    shape = mark.join(f"({VALUE_START}[^{mark}]*)?" if at in layout.values else f"[^{mark}]*" for at in positions)
    cells = ", ".join(f"coalesce(c{position}, '')" for position in positions)
    merged = con.execute(
        f"""
        SELECT lines[1] FROM (
            SELECT string_split_regex(concat_ws($delimiter, {cells}), '\r\n?|\n') AS lines
            FROM {table} WHERE regexp_matches(concat(*COLUMNS(*)), '[\r\n]')
        )
        WHERE len(list_filter(lines, lambda line: regexp_full_match(line, $shape) AND regexp_matches(line, $sign))) > 1
        LIMIT 1
        """,
        {"delimiter": layout.delimiter, "shape": shape, "sign": r"\d" if layout.values else r"\t"},
    ).fetchall()
    if merged:
        raise OutlierError(
            f"A quote in the row {merged[0][0][:80]!r} of {name} is closed only in a later row. {QUOTE_REMEDY} "
            "If that is one cell of several lines, give --quote '\"'."
        )


def _drop_footer(con: Any, table: str, name: str, layout: Layout) -> list[str]:
    last = con.execute(f"SELECT rowid, * FROM {table} ORDER BY rowid DESC LIMIT {LINES_LOOKED_AT}").fetchall()[::-1]
    rows = [[cell or "" for cell in row[1:]] for row in last]
    if not any(cell.startswith(" ") for row in rows[: len(rows) // 2] for cell in row):
        rows = [_rejoined(row, layout.delimiter) for row in rows]
    start = footer_start([[cell.strip() for cell in row] for row in rows], layout.values)
    if start == len(rows):
        return []
    con.execute(f"DELETE FROM {table} WHERE rowid >= {last[start][0]}")
    return [f"The end of {name} was left out as a total or notes, from {rows[start][0][:40]!r} on."]


def _rejoined(row: Row, delimiter: str) -> Row:
    """In a sentence, a space follows each comma."""
    rest = [cell for cell in row[1:] if cell]
    return [delimiter.join([row[0], *rest])] if all(cell.startswith(" ") for cell in rest) else row


def _explain(message: str, name: str, width: int) -> str:
    line = re.search(r"on Line: (\d+)", message)
    if line and "unterminated quote" in message:
        return f"Line {line[1]} of {name} has a quote that is not closed at the end of its cell. {QUOTE_REMEDY}"
    if line and "Expected Number of Columns" in message:
        return (
            f"Line {line[1]} of {name} has more than the header's {width} cells. Put quotes round a cell that "
            "holds the delimiter, or give --delimiter or --header."
        )
    if line and "Maximum line size" in message:
        return f"Line {line[1]} of {name} is longer than {LONGEST_ROW:,} bytes, or has a quote that is never closed."
    return f"Could not read {name}: {message.partition('Error: ')[2].split('Possible ')[0].strip()[:500]}"
