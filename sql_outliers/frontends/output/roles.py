"""Which columns a call of detect checked."""

from typing import NamedTuple

from .rows import ResultRows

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


def uses_of(result: ResultRows) -> list[Use]:
    return [Use(*row) for row in result.account]


def checked_and_skipped(result: ResultRows) -> str:
    uses = uses_of(result)
    skipped = [f"{use.column} ({use.role})" for use in uses if use.is_skipped]
    listed = ", ".join(skipped[:_MOST_NAMED]) + f" and {len(skipped) - _MOST_NAMED} more" * (len(skipped) > _MOST_NAMED)
    return (
        f"Checked {sum(use.is_checked for use in uses)} of {len(uses)} columns"
        + f"; skipped {listed}" * bool(skipped)
        + "."
    )
