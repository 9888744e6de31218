"""Runs a call on Spark, and gives a DataFrame."""

import json
import re
import secrets
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from pyspark.errors import AnalysisException, PySparkException

from ...errors import OutlierError
from ...planner.call import Call
from ...planner.render import STAGE_MARK, plan_for_spark
from .groups import judge_groups
from .search import Searcher
from .tables import kept, pin_down
from .udfs import register

_MOST_FOR_ONE_TASK = 10_000_000  # A method that computes in Python gets all of a group's values in one list.


def run_call(spark: Any, call: Call, frames: Mapping[str, Any]) -> Any:
    """`frames` are DataFrames by name. The search is done when this returns; only the join to the source is not."""
    options = dict(call.arguments)
    _refuse_undistributable(call, options)
    numbers = call.options["columns"]
    try:
        names = {role: options[role] for role in ("source", "reference") if options.get(role)}
        given = {role: frames[name] if name in frames else spark.table(name) for role, name in names.items()}
        tables = pin_down(given, numbers, options["group_by"])
        if call.method.compute and not options["group_by"] and tables.rows > _MOST_FOR_ONE_TASK:
            what = f"{call.name} on one group of over {_MOST_FOR_ONE_TASK:,} rows"
            raise _cannot(what, "Add group_by, or use mad or grubbs")
        with ExitStack() as views:
            options |= {role: _view(frame, views) for role, frame in tables.frames.items()}
            text = plan_for_spark(
                replace(call, arguments=tuple(options.items())), tables.layout, tables.places, tables.types
            )
            result = _run_stages(register(spark), text, tables.rows, views)
    except PySparkException as error:
        if ours := re.search(r"sql_outliers: (.*?)( SQLSTATE.*)?$", str(error), re.MULTILINE):
            raise OutlierError(ours[1]) from None
        if isinstance(error, AnalysisException):
            raise OutlierError(str(error).partition(" SQLSTATE")[0]) from None
        raise
    own_names = {tables.places[name.lower()]: name for name in tables.layout.columns}
    return result.toDF(*(own_names.get(name, name) for name in result.columns))


def _run_stages(spark: Any, text: str, size: int, views: ExitStack) -> Any:
    query, *pieces = text.split(STAGE_MARK)
    for header, body, following in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        name, function, arguments = json.loads(header)
        rows = spark.sql(f"{query}stage AS ({body})\nSELECT * FROM stage")
        if function == "problem" and (found := rows.first()) and found[0]:
            raise OutlierError(found[0])
        if function == "kernel":
            rows = (judge_groups if arguments["options"]["group_by"] else _search)(rows, size, **arguments)
        query += f"{name} AS (SELECT * FROM {_view(rows if function == 'problem' else kept(rows), views)}){following}"
    return spark.sql(query)


def _search(*arguments: Any, **named: Any) -> Any:
    return Searcher(*arguments, **named).findings()


def _view(frame: Any, views: ExitStack) -> str:
    frame.createTempView(name := f"_outlier_{secrets.token_hex(8)}")
    views.callback(frame.sparkSession.catalog.dropTempView, name)
    return name


def _refuse_undistributable(call: Call, options: Mapping[str, Any]) -> None:
    if call.method.table_kernel or not call.method.judges_rows:
        raise _cannot(call.name, "Run it on a part that fits one machine, as in df.where(...).toArrow()")
    if options.get("algorithm") in ("nested_loop", "cells"):
        raise _cannot(f"algorithm {options['algorithm']!r}", "Leave algorithm out")
    if options["group_by"] or not call.method.kernel:
        return
    if not call.method.bounding:
        raise _cannot(f"{call.name} without group_by", "Add group_by, or use knn or distance")
    if options["all_rows"] or options["scale"] == "winsorized":
        what = "all_rows" if options["all_rows"] else "scale 'winsorized'"
        raise _cannot(f"{call.name} with {what} and no group_by", "Leave it out, or add group_by")


def _cannot(what: str, remedy: str) -> OutlierError:
    return OutlierError(f"{what} cannot be distributed, so it does not run on Spark. {remedy}.")
