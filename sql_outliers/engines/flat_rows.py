"""Runs a kernel on rows that an engine sent one after another, each with its group's number, and not as lists."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Floats, Ints, runs
from . import convert
from .arrow import run_kernel

_SOURCE, _WEIGHTS = 1, 2


def by_batch(batches: Any, size: int, left_out: Any = None) -> tuple[Any, Ints]:
    """An index that puts the rows in order of their batch, and each batch's offsets. Without batches, they are one."""
    if batches is None and left_out is None:
        return slice(None), np.array([0, size])
    from ..kernels.grouping import into_runs

    groups = np.zeros(size, np.int64) if batches is None else batches.astype(np.int64)
    count = int(groups.max(initial=0)) + 1
    if left_out is not None:
        groups[left_out] = -1
    return into_runs(groups, count)


def run_flat_kernel(
    method: str, options: dict[str, Any], types: str, threads: int, keys: dict[str, Any], points: list[Floats]
) -> tuple[pa.Array, Ints]:
    """The findings, and the batch of each. `keys` may have the rows' row_id, batch and role.

    A role is 0 in the reference, 1 in the source, and 2 for a batch's weights.
    """
    is_weight = keys["role"] == _WEIGHTS if options.get("scale", "none") != "none" else None
    order, offsets = by_batch(keys.get("batch"), len(points[0]), is_weight)
    weights = pa.nulls(1)
    if is_weight is not None:
        by_group = np.ones((len(offsets) - 1, len(points)))
        homes = keys["batch"][is_weight].astype(np.int64) if "batch" in keys else np.zeros(is_weight.sum(), np.int64)
        by_group[homes] = np.column_stack([column[is_weight] for column in points])
        weights = convert.lists(convert.array(by_group.ravel()), np.arange(len(offsets)) * len(points))
    fields = {"row_id": convert.array(keys["row_id"][order])} if "row_id" in keys else {}
    if options.get("reference"):
        fields["is_source"] = convert.array((keys["role"][order] == _SOURCE).view(np.int8))
    fields |= {f"x{number}": convert.array(column[order]) for number, column in enumerate(points)}
    groups = convert.lists(convert.structs(fields), offsets)
    findings, starts = convert.unlist(run_kernel(method, json.dumps(options), types, threads, groups, weights))
    return findings, runs(starts)
