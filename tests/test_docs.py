"""The manual's examples run, and it names every function and option."""

import re
import shlex

import duckdb
import pytest
from support import ROOT, run_command

import sql_outliers
from sql_outliers.methods import METHODS, SCALARS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FUNCTIONS = {**METHODS, **SCALARS}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def fixtures(monkeypatch):
    monkeypatch.chdir(ROOT)
    con = sql_outliers.connect()
    for name in ("weather", "airports"):
        con.execute(f"CREATE TABLE {name} AS FROM 'fixtures/{name}.parquet'")
    return con


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(fixtures, page, tmp_path):
    for block in blocks(page, "sql"):
        for statement in duckdb.extract_statements(block):
            assert fixtures.execute(statement.query).fetchall(), statement.query
    exec("\n".join(blocks(page, "python")), {})
    for arguments in re.findall(r"sql-outliers (.*)", "\n".join(blocks(page, "sh"))):
        done = run_command(*shlex.split(arguments.replace("-o ", f"-o {tmp_path}/")))
        assert (done.returncode, done.stdout.count("\n") > 2 or "Wrote" in done.stderr) == (0, True), done.stderr


def test_the_readme_shows_real_output(fixtures):
    [text], [shown] = blocks(PAGES[0], "sql"), blocks(PAGES[0], "text")
    assert [re.split(r" {2,}", line) for line in shown.splitlines()] == [
        list(row) for row in fixtures.execute(text).fetchall()
    ]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_is_documented_and_its_example_runs(fixtures, name):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for word in (name, *(option.name for option in FUNCTIONS[name].parameters)):
        assert re.search(rf"[`.]{word}\b", manual), word
    assert fixtures.execute(FUNCTIONS[name].example).fetchall()
