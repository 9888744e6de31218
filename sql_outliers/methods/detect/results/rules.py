"""The result of `rules`: what the checks learned that can be stated exactly."""

from typing import NamedTuple

from ..conditions import Conditions
from ..model import Model
from ..rows import Rows


class RuleLine(NamedTuple):
    column_name: str
    kind: str
    description: str
    condition: str
    rows: int
    exceptions: int


def rules_of(model: Model, source: Rows, dialect: str) -> list[RuleLine]:
    """In the order of the columns. A row that lacks a value that a rule needs meets it."""
    where, lines = Conditions(source, dialect), []
    for check in model.checks:
        for column, description, condition in check.rules(where):
            if sql := condition.allowing():
                exceptions = int(condition.is_false.sum())
                lines.append(RuleLine(column, check.kind, description, sql, source.size - exceptions, exceptions))
    places = {name: place for place, name in enumerate(model.roles)}
    return sorted(lines, key=lambda line: places[line.column_name])
