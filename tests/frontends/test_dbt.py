import json
import shutil
import subprocess
import sys

import duckdb
from support import ROOT


def test_a_real_build_passes_clean_data_and_catches_a_planted_error(tmp_path):
    for folder in ("dbt", "examples/dbt", "fixtures"):
        built = shutil.ignore_patterns("dbt_packages", "target", "logs", "*.duckdb", "package-lock.yml")
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=built)
    project = tmp_path / "examples" / "dbt"
    for command in ("deps", "build"):
        program = [sys.executable, "-c", "from dbt.cli.main import cli; cli()", "--no-version-check", command]
        done = subprocess.run(program, cwd=project, capture_output=True, text=True)
    assert "4 threads" in done.stdout, done.stdout + done.stderr
    results = json.loads((project / "target" / "run_results.json").read_text())["results"]
    assert {result["unique_id"].split(".")[2]: result["status"] for result in results} == {
        "pressures": "success",
        "spoilt_pressures": "success",
        "pressures_are_normal": "pass",
        "the_last_day_is_like_the_others": "pass",
        "the_planted_error_is_caught": "fail",
    }, done.stdout
    with duckdb.connect(project / "weather.duckdb") as con:
        [(reason,)] = con.execute(
            "SELECT outlier_reason FROM main_dbt_test__audit.the_planted_error_is_caught"
        ).fetchall()
    assert reason.endswith("would fit (decimal point?)")
