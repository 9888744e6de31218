"""Renders the templates in sql/."""

import json
import re
from functools import cache, lru_cache
from string import Formatter
from typing import Any

import jinja2

from ..errors import OutlierError, suggest
from ..kernels import noise
from ..methods import METHODS, SCALARS, wording
from ..methods.options import Option
from .call import Call
from .quoting import identifier, literal, name_parts, relation

DIALECTS = ("duckdb",)
DEFAULT_NAMESPACE = "outlier"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sql_outliers.templates", ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(identifier=identifier, literal=literal, relation=relation)
    environment.filters.update(json=json.dumps, described=described, sentence=_sentence)
    environment.globals.update(each=_each, methods=METHODS, scalars=SCALARS, wording=wording, noise=noise)
    return environment


def _each(pattern: str, count: int, separator: str = ", ") -> str:
    """The pattern `count` times, with # standing for 1, 2, 3 and so on. Never pass it a user's text."""
    return separator.join(pattern.replace("#", str(number)) for number in range(1, count + 1))


def _sentence(sentence: str, **fields: str) -> str:
    """One of the sentences in methods/wording.py, with SQL expressions for its fields."""
    parts = []
    for text, field, _, _ in Formatter().parse(sentence):
        parts += [literal(text)] * bool(text) + ([fields[field]] if field else [])
    return f"concat({', '.join(parts)})"


def described(option: Option) -> str:
    """An option as a call would give it, with its default."""
    if option.required or option.default in (None, ()):
        return option.name
    return f"{option.name} := {option.default if option.kind is float else literal(option.default)}"


def render(template: str, dialect: str = "duckdb", **values: Any) -> str:
    if dialect not in DIALECTS:
        raise OutlierError(f"There is no dialect {dialect!r}. {suggest(str(dialect), DIALECTS)}")
    engine = _environment().get_template(f"dialects/{dialect}.sql").module
    return _environment().get_template(template).render(engine=engine, **values).strip()


@lru_cache(maxsize=256)
def plan(call: Call, dialect: str = "duckdb", namespace: str | None = None, with_tally: bool = False) -> str:
    """The call's SQL. Without a `namespace` it uses nothing registered unless it needs a kernel.

    `with_tally` adds the counts of rows judged and not judged in a last row of their own.
    """
    options = dict(call.arguments)
    options |= call.method.prepare(options)
    values: dict[str, Any] = {
        "group_by": (),
        "reference": None,
        "all_rows": False,
        "n": None,
        "per_group": False,
        "scale": "none",
    }
    values |= {
        "metric": None,
        "one_column": False,
        "whole_table": False,
        "columns": (),
        "uses_kernel": call.method.kernel is not None,
    }
    values |= {**options, "method": call.name, "options": options, "with_tally": with_tally, "namespace": namespace}
    groups = len(values["group_by"])
    values |= {"m": len(values["columns"]), "g": groups, "groups": _each("g#, ", groups, "")}
    # Not GROUP BY ALL, which ignores collations on DuckDB 1.4.
    values["by_group"] = f"GROUP BY {_each('g#', groups)}" if groups else ""

    roles = {"source": "source", "source_again": "source", "reference": "reference"}
    tables = {step: options[role] for step, role in roles.items() if options.get(role)}
    query = render(f"{call.name}.sql", dialect, tables=tables, **values)
    taken = {name_parts(name)[-1].lower() for name in tables.values()}
    if taken.isdisjoint(re.findall(r"(\w+) AS (?:NOT )?(?:MATERIALIZED )?\(", query)):
        return query
    # A step has the name of the user's table, so that table gets another in an outer scope.
    aliases = {step: _unused(f"users_{step}", taken) for step in tables}
    query = render(f"{call.name}.sql", dialect, tables=aliases, **values)
    return render("frame/aliased.sql", dialect, tables=tables, aliases=aliases, query=query)


def _unused(name: str, taken: set[str]) -> str:
    return _unused(name + "_rows", taken) if name in taken else name
