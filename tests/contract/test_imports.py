"""Imports point down the list of layers only."""

import ast
from importlib.util import resolve_name

import pytest
from support import ROOT

LAYERS = ["frontends", "engines", "planner", "methods", "kernels"]


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_no_layer_imports_one_above_it(layer):
    above = tuple(f"sql_outliers.{name}" for name in LAYERS[: LAYERS.index(layer)])
    foreign = ("duckdb", "sqlite3", "apsw", "pyspark", "pyarrow") * (layer != "engines")
    for path in (ROOT / "sql_outliers" / layer).rglob("*.py"):
        package = ".".join(path.relative_to(ROOT).parent.parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                home = (
                    resolve_name("." * node.level + (node.module or ""), package) + "."
                    if hasattr(node, "level")
                    else ""
                )
                assert not any((home + alias.name).startswith(above + foreign) for alias in node.names), (
                    path,
                    node.lineno,
                )
