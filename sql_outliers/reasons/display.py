"""Numbers and times as a reader would write them. sql/dialects has the same for plain SQL."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from string import Formatter

import numpy as np

from ..kernels.arrays import Floats

_FEW = 200  # With fewer numbers, finding the repeats costs more than formatting them.
_LAST_SECOND = 9e12  # Beyond this, a number of seconds is no date.


def is_time(column_type: str) -> bool:
    return column_type.startswith(("DATE", "TIME", "INTERVAL"))


def numbers(values: Floats, scales: Floats | float = 0.0) -> list[str]:
    """Each to about four digits of itself or of its scale, whichever is finer; in full where that is 0."""
    rounded = coarsely(values, scales, digits=4)
    if len(values) < _FEW:
        return _formatted(rounded)
    distinct, which = np.unique(rounded, return_inverse=True)
    texts: list[str] = np.array(_formatted(distinct), object)[which].tolist()
    return texts


def coarsely(values: Floats, scales: Floats | float, digits: int = 3) -> Floats:
    """Rounded to so many digits of itself or of its scale, whichever is finer, but never to tens."""
    with np.errstate(all="ignore"):
        shift = 10 ** np.clip(digits - 1 - np.floor(np.log10(np.minimum(np.abs(values), scales))), 0, 300)
        shifted = np.abs(values) * shift
        return np.where(shifted < 1e15, np.sign(values) * np.floor(shifted + 0.5) / shift, values) + 0.0


def _formatted(values: Floats) -> list[str]:
    # One call formats them all, which is twice as quick as one each.
    return ("%.15g " * len(values) % tuple(values.tolist())).replace("inf", "Infinity").split()


def cells(values: Floats, scales: Floats | float, columns: np.ndarray, types: Sequence[str]) -> list[str]:
    """Values of the given columns, with times written as times."""
    texts = numbers(values, scales)
    for column, column_type in enumerate(types):
        if is_time(column_type):
            for index in np.flatnonzero((columns == column) & (np.abs(values) <= _LAST_SECOND)):
                texts[index] = _time(round(values[index] * 1000), column_type)
    return texts


def _time(milliseconds: int, column_type: str) -> str:
    if column_type == "DATE":
        return str(np.datetime64(milliseconds, "ms").astype("datetime64[D]"))
    if column_type.startswith("TIMESTAMP"):
        text = str(np.datetime64(milliseconds, "ms")).replace("T", " ").rstrip("0").rstrip(".")
        return text + " UTC" * column_type.endswith("ZONE")
    minutes, rest = divmod(abs(milliseconds), 60_000)
    clock = f"{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}"
    return "-" * (milliseconds < 0) + clock.rstrip("0").rstrip(".")


def sentences(sentence: str, count: int, **fields: Iterable[object]) -> list[str]:
    """`count` copies of the sentence, each with the next of every field that it names."""
    pieces = list(Formatter().parse(sentence))
    pattern = "".join(text.replace("%", "%%") + "%s" * bool(field) for text, field, _, _ in pieces)
    named = [fields[field] for _, field, _, _ in pieces if field]
    return list(map(pattern.__mod__, zip(*named, strict=True) if named else repeat((), count)))
