"""Imports point down the list of layers only, and the front ends import each other in no circle."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest
from support import ROOT

LAYERS = ["frontends", "engines", "planner", "methods", "core", "reasons", "kernels", "runtime"]


def imports(folder):
    """Each module in it, with every full name that it imports."""
    for path in (ROOT / "sql_outliers" / folder).rglob("*.py"):
        *package, name = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                home = resolve_name("." * node.level + (node.module or ""), ".".join(package))
                yield from ((".".join([*package, name]), f"{home}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((".".join([*package, name]), alias.name) for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_no_layer_imports_one_above_it(layer):
    above = tuple(f"sql_outliers.{name}" for name in LAYERS[: LAYERS.index(layer)])
    foreign = () if layer == "engines" else ("duckdb", "sqlite3", "apsw", "pyspark", "pyarrow")
    assert [pair for pair in imports(layer) if pair[1].startswith(above + foreign)] == []


def test_the_front_ends_have_no_circle():
    order = TopologicalSorter()
    for module, name in imports("frontends"):
        order.add(module, name, name.rpartition(".")[0])
    assert "sql_outliers.frontends.api.result" in order.static_order()
