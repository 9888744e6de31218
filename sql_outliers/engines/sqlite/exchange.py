"""How a query hands rows to Python and reads the answer back: the other half of sql/dialects/sqlite/core.sql."""

import json
from typing import Any

from ...core.outcome import Tally
from .collectors import Numbers, Values
from .driver import INTERRUPTED

tallies: dict[int, Tally | None] = {}  # by exchange, for a call from Python to collect


class Exchange:
    """One for each connection. A query collects, runs and reads without a pause, so one of each is enough."""

    def __init__(self, can_raise: bool) -> None:
        """`can_raise` says whether the driver passes on an exception from a function."""
        self._can_raise = can_raise
        self._collected: list[Numbers | Values] = []
        self._answer: list[list[Any]] = []
        self._problem = ""
        self._tally: Tally | None = None

    def numbers(self) -> Numbers:
        self._forget()
        return Numbers(self._collected)

    def values(self) -> Values:
        self._forget()
        return Values(self._collected)

    def run(self, request: str, layout: str, _: object) -> str | None:
        """NULL if there is a problem. Else a JSON array with each row's bits for the fields that are not NULL."""
        from .core_step import run_core

        parts = [collector.read() for collector in self._collected]
        self._forget()
        ids, columns = parts[0][0] if parts else [], [column for _, some in parts for column in some]
        try:
            self._answer, filled, self._tally = run_core(request, layout, ids, columns)
        except KeyboardInterrupt:
            if self._can_raise:
                raise
            self._problem = INTERRUPTED
            return None
        except Exception as error:  # sqlite3 would drop the text.
            self._problem = str(error) or repr(error)
            return None
        return json.dumps(filled)

    def field(self, row: int, place: int) -> Any:
        return self._answer[place][row]

    def problem(self) -> str:
        return self._problem

    def finish(self) -> int:
        """For a call from Python, once it has read the rows. Returns where in `tallies` its tally is."""
        tallies[id(self)], self._tally = self._tally, None
        self._forget()
        return id(self)

    def _forget(self) -> None:
        """Free what an earlier query left."""
        self._collected.clear()
        self._answer = []
