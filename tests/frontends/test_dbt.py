import json
import os
import shutil
import subprocess
import sys

import duckdb
from support import ROOT

MORE_TESTS = """
models:
  - name: latest
    columns:
      - name: pressure
        data_tests:
          - sql_outliers.no_drift: {name: drift_on_a_column, arguments: {batch_by: day}}
          - sql_outliers.no_outliers: {name: an_exponent, arguments: {method: grubbs, alpha: 1e-9}}
          - sql_outliers.no_outliers:
              name: a_number_from_the_environment
              arguments: {method: mad, threshold: "{{ env_var('THRESHOLD') }}", group_by: "2013"}
          - sql_outliers.no_outliers: {name: no_rows, arguments: {method: mad}, config: {where: "1 = 0"}}
      - name: stuck
        data_tests:
          - sql_outliers.no_drift: {name: drift_on_a_stuck_column, arguments: {batch_by: day}}
"""
LATEST = """
SELECT *, if(day = '2013-12-29', NULL, pressure) AS stuck, origin AS "2013" FROM {{ ref('pressures') }}
"""


def test_a_real_build_passes_clean_data_and_catches_a_planted_error(tmp_path):
    for folder in ("dbt", "examples/dbt", "fixtures"):
        built = shutil.ignore_patterns("dbt_packages", "target", "logs", "*.duckdb", "package-lock.yml")
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=built)
    project = tmp_path / "examples" / "dbt"
    (project / "models" / "more.yml").write_text(MORE_TESTS)
    (project / "models" / "latest.sql").write_text(LATEST)
    for command in ("deps", "build"):
        program = [sys.executable, "-c", "from dbt.cli.main import cli; cli()", "--no-version-check", command]
        done = subprocess.run(program, cwd=project, capture_output=True, text=True, env=os.environ | {"THRESHOLD": "6"})
    assert "4 threads" in done.stdout, done.stdout + done.stderr
    results = json.loads((project / "target" / "run_results.json").read_text())["results"]
    assert {result["unique_id"].split(".")[2]: result["status"] for result in results} == {
        "pressures": "success",
        "spoilt_pressures": "success",
        "pressures_are_normal": "pass",
        "the_last_day_is_like_the_others": "pass",
        "the_planted_error_is_caught": "fail",
        "latest": "success",
        "drift_on_a_column": "pass",
        "drift_on_a_stuck_column": "fail",
        "an_exponent": "pass",
        "a_number_from_the_environment": "pass",
        "no_rows": "fail",
    }, done.stdout
    with duckdb.connect(project / "weather.duckdb") as con:
        [(reason,)] = con.execute(
            "SELECT outlier_reason FROM main_dbt_test__audit.the_planted_error_is_caught"
        ).fetchall()
    assert reason.endswith("would fit (decimal point?)")
