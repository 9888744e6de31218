"""Runs a kernel on whole groups, many to a task."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Window, functions
from pyspark.sql.types import StructType

from ..arrow import convert
from ..arrow.flat_rows import run_flat_kernel

FINDINGS = (
    "tally long, baseline_rows long, score double, detail double, blame long, expected double, "
    "low double, high double, reason string, row_id long"
)

_VALUES_A_TASK = 4_000_000


def task_count(rows: Any, size: int) -> int:
    """Enough for each task's points to fit in a small executor, and for every core to have some."""
    cores = rows.sparkSession.sparkContext.defaultParallelism
    return int(max(2 * cores, size * len(rows.columns) // _VALUES_A_TASK + 1))


def judge_groups(rows: Any, size: int, method: str, options: dict[str, Any], types: str) -> Any:
    groups, tasks = [name for name in rows.columns if name.startswith("g")], task_count(rows, size)
    # Spark numbers the groups, so that their collations count.
    spread = rows.repartition(tasks, *groups).withColumn("task", functions.spark_partition_id())
    batched = spread.withColumn("batch", functions.dense_rank().over(Window.partitionBy("task").orderBy(*groups)) - 1)
    schema = StructType([*(rows.schema[name] for name in groups), *StructType.fromDDL(FINDINGS)])
    judge = partial(_judge, method, options, types, groups)
    return batched.groupBy("task").applyInArrow(lambda table: judge(table), schema)


def _judge(method: str, options: dict[str, Any], types: str, groups: list[str], table: pa.Table) -> pa.Table:
    keys = {name: table[name].to_numpy() for name in ("row_id", "role", "batch")}
    points = [table[name].to_numpy() for name in table.column_names if name.startswith("x")]
    findings, batches = run_flat_kernel(method, options, types, 1, keys, points)
    homes = table.select(groups).take(convert.array(np.unique(keys["batch"], return_index=True)[1][batches]))
    return pa.table({**dict(zip(groups, homes.columns, strict=True)), **as_columns(findings)})


def as_columns(findings: pa.Array) -> dict[str, pa.Array]:
    columns = {name: findings.field(name) for name, _ in map(str.split, FINDINGS.split(","))}
    return columns | {"reason": columns["reason"].cast(pa.string())}
