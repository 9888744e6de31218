"""Decides what to check and by what: the part of `detect` that `profile` shows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.table import Column, Table, canonical_sample, levels_of, row_hashes
from ...kernels.arrays import Floats, Ints
from . import roles
from .roles import Role, role_of
from .series import Timeline, arrange, find_entity

FEWEST_VALUES = 8
_CYCLES = ("quarter", "month", "weekday", "hour")  # Calendar parts that come round again can explain a measure.


class Choices(NamedTuple):
    """What the user said. Empty leaves the choice to us."""

    columns: Sequence[str]
    group_by: Sequence[str]
    order_by: Sequence[str]


class Plan(NamedTuple):
    roles: dict[str, Role]
    measures: list[Column]
    spelt: list[Column]
    categories: dict[str, Ints]  # each one's level in every row
    group_by: tuple[str, ...]  # the categories that the user gave
    timeline: Timeline | None
    sample: Ints


def make_plan(table: Table, choices: Choices) -> Plan:
    hashes = row_hashes(
        [column for column in table.columns if column.kind != "text" or not table.has_reference], table.baseline
    )
    sample = canonical_sample(hashes)
    found = {column.name: role_of(column, table.baseline, sample) for column in table.columns}
    chosen, group_by, order_by = (tuple(table.column(name).name for name in names) for names in choices)
    for column in table.columns:
        found[column.name] = _overruled(table, column, found[column.name], chosen, group_by, order_by)

    def having(*names: str) -> list[Column]:
        return [column for column in table.columns if found[column.name].name in names]

    cycles = [column for column in having(roles.CALENDAR) if found[column.name].part in _CYCLES]
    candidates = [table.column(name) for name in group_by] or having(roles.CATEGORY, roles.CODE) + cycles
    categories = {column.name: levels_of(column.values) for column in candidates if not column.mismatch}
    spelt = [
        column for column in having(roles.CATEGORY) if column.kind == "text" and (not chosen or column.name in chosen)
    ]

    # A row's neighbours are in its batch, which must not matter where there is a reference.
    timeline = None
    if not table.has_reference:
        parts = sorted(
            having(roles.CALENDAR), key=lambda column: [*roles.CALENDAR_PARTS, ""].index(found[column.name].part)
        )
        calendar = [column for column in parts if found[column.name].part not in ("", "weekday")]
        order = [table.column(name) for name in order_by] or having(roles.TIME)[:1] or calendar
        entities = {
            name: levels for name, levels in categories.items() if group_by or found[name].name != roles.CALENDAR
        }
        timeline = _timeline(order, entities, bool(group_by), bool(order_by), hashes)
    return Plan(found, having(roles.MEASURE), spelt, categories, group_by, timeline, sample)


def _overruled(
    table: Table, column: Column, role: Role, chosen: Sequence[str], group_by: Sequence[str], order_by: Sequence[str]
) -> Role:
    if column.name in group_by:
        return Role(roles.CATEGORY, "it is in group_by")
    if column.name in order_by:
        return Role(roles.TIME, "it is in order_by")
    if column.name in chosen and column.kind != "other" and role.name != roles.EMPTY:
        role = Role(roles.CATEGORY if column.kind == "text" else roles.MEASURE, "it is in columns")
    elif chosen and role.name == roles.MEASURE:
        return Role(roles.OTHER, "it is not in columns")
    elif table.has_reference and not chosen and role.name == roles.CONSTANT and column.kind == "number":
        role = Role(roles.MEASURE, "it has one value in the reference")
    if role.name == roles.MEASURE and (count := np.isfinite(column.values[table.baseline]).sum()) < FEWEST_VALUES:
        return Role(
            roles.OTHER, f"it has a value in only {count} row{'s' * int(count != 1)}, and needs {FEWEST_VALUES}"
        )
    return role


def _timeline(
    order: list[Column], categories: dict[str, Ints], given_groups: bool, given_order: bool, hashes: Ints
) -> Timeline | None:
    if not order:
        return None
    times: Floats = order[0].values
    if len(order) > 1:
        known = np.isfinite([column.values for column in order]).all(axis=0)
        times = np.where(known, levels_of(*(column.values for column in order)), np.nan)
    names = tuple(categories) if given_groups else find_entity(times, categories)
    if names is None and not given_order:
        return None
    entities = levels_of(np.zeros(len(times)), *(categories[name] for name in names or ()))
    return Timeline(tuple(column.name for column in order), names or (), *arrange(times, entities, hashes))
