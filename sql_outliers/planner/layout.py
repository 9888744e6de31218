"""What an engine can tell the planner about a call's tables."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    columns: tuple[str, ...]
    reference_columns: tuple[str, ...]
    row_key: str | None  # SQL for a whole number that finds a source row, if it has one
    is_steady: bool  # whether each table gives the same rows on every read
    reference_key: str | None = None  # a column that tells the reference's rows apart, for an engine that needs to

    def own_columns(self, replaced: Collection[str]) -> list[str]:
        return [name for name in self.columns if name.lower() not in replaced]
