"""Runs a kernel on rows that an engine sent one after another, each with its group's number, and not as lists."""

from typing import Any

import numpy as np
import pyarrow as pa

from ...core.batch import Batch
from ...kernels.arrays import Floats, Ints, runs
from ...kernels.row_roles import SOURCE, WEIGHTS
from ...kernels.rows import Rows
from . import convert
from .judging import judge_batch


def by_batch(batches: Any, size: int, left_out: Any = None) -> tuple[Any, Ints]:
    """An index that puts the rows in order of their batch, and each batch's offsets. Without batches, they are one."""
    if batches is None and left_out is None:
        return slice(None), np.array([0, size])
    from ...kernels.grouping import into_runs

    groups = np.zeros(size, np.int64) if batches is None else batches.astype(np.int64)
    count = int(groups.max(initial=0)) + 1
    if left_out is not None:
        groups[left_out] = -1
    return into_runs(groups, count)


def run_flat_kernel(
    method: str, options: dict[str, Any], types: str, threads: int, keys: dict[str, Any], points: list[Floats]
) -> tuple[pa.Array, Ints]:
    """The findings, and the batch of each. `keys` may have the rows' row_id, batch and role."""
    is_weight = keys["role"] == WEIGHTS if options.get("scale", "none") != "none" else None
    order, offsets = by_batch(keys.get("batch"), points[0].shape[-1], is_weight)
    weights = None
    if is_weight is not None:
        weights = np.ones((len(offsets) - 1, len(points)))
        homes = keys["batch"][is_weight].astype(np.int64) if "batch" in keys else np.zeros(is_weight.sum(), np.int64)
        weights[homes] = np.column_stack([column[is_weight] for column in points])
    rows = Rows([np.ascontiguousarray(column[..., order]) for column in points], offsets)
    batch = Batch(rows, keys["role"][order] == SOURCE if options.get("reference") else None, weights, threads)
    ids = keys["row_id"][order] if "row_id" in keys else None
    findings, starts = convert.unlist(judge_batch(method, options, types, batch, ids))
    return findings, runs(starts)
