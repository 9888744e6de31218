import subprocess
import sys

import pytest
from support import WEATHER


def run(*arguments):
    return subprocess.run([sys.executable, "-m", "sql_outliers", *map(str, arguments)], capture_output=True, text=True)


def test_it_prints_the_rows_their_reasons_and_the_counts():
    done = run("knn", WEATHER, "-c", "temp,wind_gust", "--k", 3, "--n", 1, "--scale", "std", "--group-by", "origin")
    assert (done.returncode, done.stderr) == (0, "")
    assert "wind_gust 66.74524, expected about" in done.stdout
    assert done.stdout.endswith("1 outlier in 26,114 rows judged; 1 not judged.\n")


def test_text_in_a_cell_is_shown_not_obeyed(tmp_path):
    (tmp_path / "t.csv").write_text("name,x\na,1\nb,2\n[red]\x1b[2Jc,99\n")
    assert r"[red]\x1b[2Jc" in run("knn", tmp_path / "t.csv", "-c", "x", "--k", 1, "--n", 1).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv", "-c", "x"], "no file absent.csv"),
        ([WEATHER, "-c", "tmp"], '"temp"'),
        ([WEATHER, "-c", "temp", "--k", "0"], "k must be"),
    ],
)
def test_errors_are_short_and_exit_2(arguments, message):
    done = run("knn", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert len(done.stderr) < 200


def test_help_lists_the_options():
    assert "--per-group" in run("knn", "--help").stdout
