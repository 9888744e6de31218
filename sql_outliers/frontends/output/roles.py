"""Which columns a call of detect checked."""

import json
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ...methods.detect import PROFILE
from ..api.result import Origin, Result

_MOST_NAMED = 12


class Use(NamedTuple):
    column: str
    role: str
    reason: str

    @property
    def is_checked(self) -> bool:
        return "; checked" in self.reason

    @property
    def is_measure(self) -> bool:
        return " against its range" in self.reason

    @property
    def is_timeline(self) -> bool:
        return self.role == "time" and "puts the rows in order" in self.reason

    @property
    def is_skipped(self) -> bool:
        return self.reason.endswith("; skipped")


_uses: WeakKeyDictionary[Result, list[Use]] = WeakKeyDictionary()


def uses_of(result: Result) -> list[Use]:
    """With all_rows, an answer may have no last row to carry them, and then the source is read again."""
    if result.profile_json:
        return [Use(*row) for row in json.loads(result.profile_json)]
    return _uses.get(result) or _uses.setdefault(result, _profile(result.origin))


def _profile(origin: Origin) -> list[Use]:
    arguments = dict(origin.call.arguments)
    arguments["source"] = arguments["reference"] or arguments["source"]
    own = tuple((option.name, arguments[option.name]) for option in PROFILE.parameters)
    table = origin.ask(replace(origin.call, name=PROFILE.name, arguments=own))
    return [Use(*row.values()) for row in table.to_pylist()]


def checked_and_skipped(result: Result) -> str:
    uses = uses_of(result)
    skipped = [f"{use.column} ({use.role})" for use in uses if use.is_skipped]
    listed = ", ".join(skipped[:_MOST_NAMED]) + f" and {len(skipped) - _MOST_NAMED} more" * (len(skipped) > _MOST_NAMED)
    return (
        f"Checked {sum(use.is_checked for use in uses)} of {len(uses)} columns"
        + f"; skipped {listed}" * bool(skipped)
        + "."
    )
