"""Says what `detect` does with each column."""

from collections.abc import Sequence

from ...core.table import Table
from ...errors import OutlierError
from . import Steered
from .cells import Cells
from .plan import Choices, Plan, make_plan


def plan_for(table: Table, call: Steered) -> Plan:
    plan = make_plan(table, Choices(call.columns, call.group_by, call.order_by))
    for column in (*plan.measures, *plan.spelt, *map(table.column, plan.group_by)):
        if column.mismatch:
            raise OutlierError(f"{column.name} {column.mismatch}. Make them agree, or leave it out of columns.")
        if column.doubt:
            raise OutlierError(f"{column.name} {column.doubt}. Make it a number in a CTE, or leave it out of columns.")
    return plan


def listed(names: Sequence[str]) -> str:
    return " and ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)


def describe_columns(table: Table, call: Steered) -> list[tuple[str, str, str]]:
    plan = plan_for(table, call)
    return describe(plan, Cells(table, plan) if plan.measures else None)


def describe(plan: Plan, cells: Cells | None) -> list[tuple[str, str, str]]:
    """Each column's name, role and reason."""
    uses: dict[str, list[str]] = {name: [] for name in plan.roles}
    for column in plan.spelt:
        uses[column.name].append("checked for misspellings")
    if cells:
        _describe_measures(cells, uses)
    return [(name, role.name, "; ".join([role.why, *(uses[name] or ["skipped"])])) for name, role in plan.roles.items()]


def _describe_measures(cells: Cells, uses: dict[str, list[str]]) -> None:
    names, timeline = [column.name for column in cells.plan.measures], cells.plan.timeline
    explained: dict[str, list[str]] = {}
    for index, (name, measure) in enumerate(zip(names, cells.measures, strict=True)):
        context = cells.contexts.get(index)
        checks = ["its range" + (f" by {listed(context.names)}" if context else "")]
        checks += ["the other measures"] * bool(cells.relation and cells.varied[index])
        checks += ["its neighbours in time"] * (index in cells.neighbours)
        uses[name] += ["one value fills over half of it"] * (not cells.varied[index])
        uses[name].append(f"checked{' in logs' * bool(measure.log_floor)} against {listed(checks)}")
        for category in cells.categories_behind(index):
            explained.setdefault(category, []).append(name)
    for category, measures in explained.items():
        uses[category].append(f"it explains {listed(measures)}")
    if timeline and cells.neighbours:
        for name in timeline.order_names:
            uses[name].append("it puts the rows in order")
        for name in timeline.entity_names:
            uses[name].append("it tells the series apart")
