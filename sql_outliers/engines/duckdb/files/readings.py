"""The ways in which a column of text may be read as something else."""

import re
from typing import NamedTuple

from ....core.number_spelling import ACCOUNTING_ZERO, COMMA, PLAIN, POINT, Spelling
from ....planner.quoting import literal


class Reading(NamedTuple):
    pattern: str  # what every cell must match, trimmed and in lower case
    sql: str  # with `cell` for the trimmed text; NULL if it fails
    question: str = ""  # the setting that decides between it and a rival
    answer: str = ""
    quick_test: str = ""  # SQL that passes most cells that fit, untrimmed, at a fraction of the pattern's cost

    def fits(self, text: str) -> bool:
        return bool(re.fullmatch(self.pattern, text, re.ASCII))


def _dressed(spelling: Spelling, answer: str) -> Reading:
    old, new = map(literal, spelling.translation)
    bare = f"translate(cell, {old}, {new})"
    unusual = (
        f"CASE WHEN regexp_full_match(cell, {literal(ACCOUNTING_ZERO)}) THEN 0 "
        f"WHEN ends_with({bare}, '-') THEN -TRY_CAST({bare}[:-2] AS DOUBLE) END"
    )
    return Reading(spelling.pattern, f"coalesce(TRY_CAST({bare} AS DOUBLE), {unusual})", "decimal", answer)


def _dated(pattern: str, formats: list[str], question: str = "", answer: str = "") -> list[Reading]:
    """A date alone, and a date with a time. Whatever separates its parts is read as a slash."""
    tidy = r"regexp_replace(cell, '^(\w+)[-./, ]+(\w+)[-./, ]+(\d+)', '\1/\2/\3')"
    clocks = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
    timed = [date + clock for date in formats for clock in clocks]
    return [
        Reading(pattern, f"CAST(try_strptime({tidy}, {literal(formats)}) AS DATE)", question, answer),
        Reading(rf"{pattern}( {_CLOCK}( [ap]m)?)?", f"try_strptime({tidy}, {literal(timed)})", question, answer),
    ]


_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?"
_ISO_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?"
_SHORT_DATE = r"\d\d?[-./]\d\d?[-./](\d\d|\d{4})"
_WITHOUT_ZONE = rf"{_ISO_DATE}([ t]{_CLOCK})?"

WHOLE = Reading(r"[-+]?\d+", "TRY_CAST(cell AS BIGINT)", quick_test="TRY_CAST(cell AS BIGINT)::VARCHAR = cell")
NUMBERS = [
    WHOLE,
    Reading(WHOLE.pattern, "TRY_CAST(cell AS HUGEINT)"),
    Reading(PLAIN, "TRY_CAST(cell AS DOUBLE)", "decimal", "point", "TRY_CAST(cell AS DOUBLE) IS NOT NULL"),
    _dressed(POINT, "point"),
    _dressed(COMMA, "comma"),
]
# The first that fits every cell is taken.
READINGS = [
    *NUMBERS,
    Reading("true|false", "TRY_CAST(cell AS BOOLEAN)"),
    Reading(_ISO_DATE, "TRY_CAST(cell AS DATE)"),
    Reading(_WITHOUT_ZONE, "TRY_CAST(cell AS TIMESTAMP)"),
    Reading(rf"{_ISO_DATE}[ t]{_CLOCK} ?(z|utc|[-+]\d\d(:?\d\d)?)", "TRY_CAST(cell AS TIMESTAMPTZ)"),
    Reading(_CLOCK, "TRY_CAST(cell AS TIME)"),
    *_dated(_SHORT_DATE, ["%d/%m/%y", "%d/%m/%Y"], "dates", "day-first"),
    *_dated(_SHORT_DATE.replace(".", ""), ["%m/%d/%y", "%m/%d/%Y"], "dates", "month-first"),
    *_dated(r"\d\d?[- ][a-z]{3,9}[- ](\d\d|\d{4})", ["%d/%b/%y", "%d/%b/%Y", "%d/%B/%Y"]),
    *_dated(r"[a-z]{3,9} \d\d?, \d{4}", ["%b/%d/%Y", "%B/%d/%Y"]),
]
