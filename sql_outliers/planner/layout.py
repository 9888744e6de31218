"""What an engine can tell the planner about a call's tables."""

from collections.abc import Iterable
from typing import NamedTuple

from ..core.schema import ResultColumn


class Table(NamedTuple):
    relation: str  # as SQL
    key: str | None = None  # SQL for a whole number that finds a row on any read. Without one, the table is read once.
    columns: tuple[str, ...] = ()  # for an engine whose SQL cannot drop a column
    may_be_hidden: bool = False  # whether the name could mean something else in the user's query

    def own_columns(self, replaced: Iterable[ResultColumn]) -> list[str]:
        taken = {column.name for column in replaced}
        return [name for name in self.columns if name.lower() not in taken]
