"""The one error that sql_outliers raises, and the wording that its messages share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class OutlierError(ValueError):
    """A call that cannot be answered. The message names the cause and the remedy."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known one, or else all of them."""
    by_lower_case = {choice.lower(): choice for choice in known}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1)
    if nearest:
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Choose from: {', '.join(by_lower_case.values())}."


def choose_one(wanted: str | None, names: Sequence[str], holder: str, noun: str) -> str:
    """The table or sheet that the user named, or else the only one."""
    matches = [name for name in names if wanted is None or wanted.lower() in (name.lower(), name.strip('"').lower())]
    if len(matches) == 1:
        return matches[0]
    if not names:
        raise OutlierError(f"{holder} has no {noun}s with data.")
    if wanted is None:
        raise OutlierError(f"{holder} has several {noun}s. Choose one with --table: {', '.join(names)}.")
    raise OutlierError(f"{holder} has no {noun} {wanted!r}. {suggest(wanted, names)}")
