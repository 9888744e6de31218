"""The steps of a query that run in Python. Each turns SQLite's rows into what the Arrow adapters take."""

import json
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import OutlierError
from ...kernels.arrays import Floats, Ints, offsets_of, runs, stable_order
from ...methods.display import column_types
from ...methods.reasons import explain_ranges
from .. import convert
from ..arrow import run_kernel
from .values import as_column

Columns = dict[str, list[Any]]

_SOURCE, _WEIGHTS = 1, 2
_THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _kernel(ids: Ints, columns: list[Floats], types: str, method: str, options: Any, keys: list[str]) -> Columns:
    """`keys` name the columns that come before the point's."""
    if not len(ids):
        return {"row_id": []}
    named, points = dict(zip(keys, columns, strict=False)), columns[len(keys) :]
    batches = named["batch"].astype(np.int64) if "batch" in named else np.zeros(len(ids), np.uint8)
    order: Any = stable_order(batches) if "batch" in named else slice(None)
    group_count, weights = int(batches.max()) + 1, None
    if options.get("scale", "none") != "none":
        is_weight = named["role"] == _WEIGHTS
        weights = np.ones((group_count, len(points)))
        weights[batches[is_weight]] = np.column_stack([column[is_weight] for column in points])
        order = np.arange(len(ids))[order][~is_weight[order]]
    fields = {"row_id": convert.array(ids[order])}
    if options.get("reference"):
        fields["is_source"] = convert.array((named["role"][order] == _SOURCE).view(np.int8))
    fields |= {f"x{number}": convert.array(column[order]) for number, column in enumerate(points)}
    sizes = np.bincount(batches[order], minlength=group_count) if "batch" in named else [len(fields["row_id"])]
    groups = convert.lists(convert.structs(fields), offsets_of(np.asarray(sizes)))
    weight_lists = (
        pa.nulls(1)
        if weights is None
        else convert.lists(convert.array(weights.ravel()), np.arange(group_count + 1) * len(points))
    )
    findings, offsets = convert.unlist(run_kernel(method, json.dumps(options), types, _THREADS, groups, weight_lists))
    return _as_lists(findings) | {"batch": runs(offsets).tolist()}


def _table(
    ids: list[int | None], columns: list[list[Any]], _: None, method: str, options: Any, **names: list[str]
) -> Columns:
    """The source's rows come first. The reference's have no id."""
    from ..arrow_table import run_table_kernel

    size, tables = len(ids) - ids.count(None), []
    for rows, own_names in ((slice(size), names["source"]), (slice(size, None), names["reference"])):
        keys = convert.array(np.array([key or 0 for key in ids[rows]], np.int64))
        fields = {name: as_column(columns[index][rows] if columns else []) for index, name in enumerate(own_names)}
        tables.append(convert.lists(convert.structs({"_outlier_key": keys} | fields), np.array([0, len(keys)])))
    answer = run_table_kernel(method, json.dumps(options), _THREADS, *tables)
    if problem := answer.field("problem")[0].as_py():
        raise OutlierError(problem)
    return _as_lists(answer.field("findings").values)


def _reasons(ids: Ints, columns: list[Floats], types: str, options: Any) -> Columns:
    if not len(ids):
        return {"row_id": []}
    blame, noted, *numbers = columns
    sentences = explain_ranges(options, column_types(types), blame.astype(np.int64) - 1, noted > 0, *numbers)
    return {"row_id": ids.tolist(), "sentence": sentences.tolist()}


def _as_lists(structs: pa.Array) -> Columns:
    return {field.name: convert.to_list(structs.field(field.name)) for field in structs.type if field.name != "point"}


STEPS: dict[str, Callable[..., Columns]] = {"kernel": _kernel, "table": _table, "reasons": _reasons}
