"""The generated SQL, kept in tests/snapshots so that a template's change can be reviewed.

SQL_OUTLIERS_SNAPSHOTS=update rewrites them.
"""

import os
import re

import pytest
from support import ROOT

import sql_outliers

CALLS = {
    "zscore": ("zscore", "x", {}),
    "mad": ("mad", "x", {}),
    "iqr": ("iqr", "x", {"group_by": "shop"}),
    "grubbs": ("grubbs", "x", {}),
    "knn": ("knn", ["x", "y"], {}),
    "distance": ("distance", ["x", "y"], {"d": 2, "k": 3}),
}


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres"])
@pytest.mark.parametrize("name", CALLS)
def test_plain_sql_is_as_it_was_reviewed(name, dialect):
    method, columns, options = CALLS[name]
    query = sql_outliers.sql(method, "t", columns, dialect=dialect, **options) + "\n"
    snapshot = ROOT / "tests" / "snapshots" / dialect / f"{name}.sql"
    if os.environ.get("SQL_OUTLIERS_SNAPSHOTS") == "update":
        snapshot.parent.mkdir(parents=True, exist_ok=True)
        snapshot.write_text(query, encoding="utf-8")
    assert query == snapshot.read_text(encoding="utf-8")
    assert query.count("\n") <= (60 if method in ("zscore", "mad") else 130)
    steps = re.findall(r"^(?:WITH|\),) \w+.* AS .*\(.*", query, re.MULTILINE)
    assert len(steps) > 8 and all("  -- " in step for step in steps)
