"""How a query hands rows to Python and reads the answer back: the other half of the dialect's `from_python`."""

import json
from typing import Any

import numpy as np

from .collectors import Numbers, Values
from .driver import INTERRUPTED


class Exchange:
    """One for each connection. A query collects, runs and reads without a pause, so one of each is enough."""

    def __init__(self, can_raise: bool) -> None:
        """`can_raise` says whether the driver passes on an exception from a function."""
        self._can_raise = can_raise
        self._collected: list[Numbers | Values] = []
        self._answer: list[list[Any]] = []
        self._problem = ""

    def numbers(self) -> Numbers:
        self.forget()
        return Numbers(self._collected)

    def values(self) -> Values:
        self.forget()
        return Values(self._collected)

    def run(self, function: str, arguments: str, fields: str, types: str | None, _: object) -> str | None:
        """NULL if there is a problem. Else a JSON array with each row's bits for the `fields` that are worth a call."""
        from .python_steps import STEPS

        parts = [collector.read() for collector in self._collected]
        self.forget()
        ids, columns = parts[0][0] if parts else [], [column for _, some in parts for column in some]
        try:
            answer = STEPS[function](ids, columns, types, **json.loads(arguments))
        except KeyboardInterrupt:
            if self._can_raise:
                raise
            self._problem = INTERRUPTED
            return None
        except Exception as error:  # sqlite3 would drop the text.
            self._problem = str(error) or repr(error)
            return None
        self._answer = [answer.get(name, []) for name in fields.split()]
        is_filled = (np.not_equal(np.fromiter(column, object), np.array(None)) for column in self._answer)
        return json.dumps(np.sum([mask << bit for bit, mask in enumerate(is_filled)], axis=0).tolist())

    def field(self, row: int, place: int) -> Any:
        return self._answer[place][row]

    def problem(self) -> str:
        return self._problem

    def forget(self) -> None:
        """Free what an earlier query left."""
        self._collected.clear()
        self._answer = []
