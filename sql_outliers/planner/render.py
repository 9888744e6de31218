"""Renders the templates in sql/."""

import re
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, NamedTuple

from .call import Call
from .dialect import each, environment, load_macros, macros
from .layout import Layout
from .quoting import name_parts

DEFAULT_NAMESPACE = "outlier"
STAGE_MARK = "\0"  # No name or option may hold it.

# What the frame may ask about a method that does not say.
_DEFAULTS = {
    "columns": (),
    "group_by": (),
    "reference": None,
    "all_rows": False,
    "n": None,
    "per_group": False,
    "scale": "none",
    "metric": None,
    "most_pairs": None,
    "reads_once": False,
    "keeps_order": False,
    "one_column": False,
    "whole_table": False,
}
_STEP_NAME = re.compile(r"^(\w+)(?:\([^()]*\))? AS (?:NOT )?(?:MATERIALIZED )?\(", re.MULTILINE)


class Spooling(NamedTuple):
    """For a call on DuckDB whose rows must go through temporary files."""

    ticket: str  # tells this plan's files from any other's
    owner: str  # the database's number
    folder: int


class Sizing(NamedTuple):
    """What DuckDB's settings and its estimate of a call's rows decide."""

    spooling: Spooling | None = None
    reads_once: bool = False  # whether to store the source, which for a small one is quicker than a second read
    keeps_order: bool = False  # whether a stored step gives its rows back as they came


UNSIZED = Sizing()


def render(template: str, engine: SimpleNamespace, **values: Any) -> str:
    """`engine` is a dialect's macros."""
    found = environment(engine.dialect).get_template(template)
    return found.render(engine=engine, dialect=engine.dialect, namespace=engine.namespace, **values).strip()


@lru_cache(maxsize=256)
def plan(
    call: Call,
    dialect: str = "duckdb",
    namespace: str | None = None,
    with_tally: bool = False,
    layout: Layout | None = None,
    sizing: Sizing = UNSIZED,
) -> str:
    """The call's SQL. Without a `namespace` it uses nothing registered unless it needs a kernel.

    `with_tally` adds a last row, with the counts of rows judged and not judged, and detect's profile. With all_rows,
    DuckDB needs none.
    """
    template, tables, values = _values(call)
    values |= {"with_tally": with_tally, "layout": layout, **sizing._asdict()}
    spooled = sizing.spooling and load_macros(dialect, namespace, "duckdb_spooled", spooling=sizing.spooling)
    engine = spooled or macros(dialect, namespace)
    query = render(template, engine, tables=tables, **values)
    taken = {parts[0].lower() for parts in map(name_parts, tables.values()) if len(parts) == 1}
    if taken.isdisjoint(_STEP_NAME.findall(query)):
        return query
    # A step has the name of the user's table, so that table gets another in an outer scope.
    aliases = {step: _unused(f"users_{step}", taken) for step in tables}
    query = render(template, engine, tables=aliases, **values)
    return render("frame/aliased.sql", engine, tables=tables, aliases=aliases, query=query)


def plan_for_spark(call: Call, layout: Layout, places: dict[str, str], types: dict[str, str]) -> str:
    """sql/dialects/spark.sql says what the arguments are, and what STAGE_MARK marks."""
    template, tables, values = _values(call)
    engine = load_macros("spark", DEFAULT_NAMESPACE, places=places, types=types, mark=STAGE_MARK)
    return render(template, engine, tables=tables, layout=layout, with_tally=False, **values)


def _values(call: Call) -> tuple[str, dict[str, str], dict[str, Any]]:
    """The template, the table that each first step reads, and what else the template needs."""
    options = call.options
    values: dict[str, Any] = {**_DEFAULTS, "uses_kernel": call.method.kernel is not None, **options}
    values |= {"method": call.name, "options": options, "question": call.question}
    template, needs = call.question or (f"{call.name}.sql", ())
    values |= dict(needs)
    groups = len(values["group_by"])
    values |= {"m": len(values["columns"]), "g": groups, "groups": each("g#, ", groups, "")}
    # Not GROUP BY ALL, which ignores collations on DuckDB 1.4.
    values["by_group"] = f"GROUP BY {each('g#', groups)}" if groups else ""

    tables = call.tables | ({"source_again": call.tables["source"]} if call.tables else {})
    return template, tables, values


def _unused(name: str, taken: set[str]) -> str:
    return _unused(name + "_rows", taken) if name in taken else name
