"""The steps of a query that run in Python. Each turns SQLite's rows into what the Arrow adapters take."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import OutlierError
from ...kernels.arrays import Floats, Ints
from ...reasons.display import column_types
from ...reasons.explain import explain_ranges
from ..arrow import convert
from ..arrow.flat_rows import run_flat_kernel
from .values import as_column

Columns = dict[str, list[Any]]

_THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _kernel(ids: Ints, columns: list[Floats], types: str, method: str, options: Any, keys: list[str]) -> Columns:
    """`keys` name the columns that come before the point's."""
    if not len(ids):
        return {}
    named = {"row_id": ids, **dict(zip(keys, columns, strict=False))}
    findings, batches = run_flat_kernel(method, options, types, _THREADS, named, columns[len(keys) :])
    return _as_lists(findings) | {"batch": batches.tolist()}


def _table(
    ids: list[int | None], columns: list[list[Any]], _: None, method: str, options: Any, **names: list[str]
) -> Columns:
    """The source's rows come first. The reference's have no id."""
    from ..arrow.tables import judge_tables

    size = len(ids) - ids.count(None)
    tables: list[pa.Table] = []
    for rows, own_names in ((slice(size), names["source"]), (slice(size, None), names["reference"])):
        keys = convert.array(np.array([key or 0 for key in ids[rows]], np.int64))
        fields = {name: as_column(columns[index][rows] if columns else []) for index, name in enumerate(own_names)}
        tables.insert(0, pa.table({"_outlier_key": keys} | fields))
    answer = judge_tables(method, options, _THREADS, tables if options.get("reference") else tables[1:])
    if problem := answer.field("problem")[0].as_py():
        raise OutlierError(problem)
    return _as_lists(answer.field("findings").values)


def _reasons(ids: Ints, columns: list[Floats], types: str, options: Any) -> Columns:
    if not len(ids):
        return {}
    blame, noted, *numbers = columns
    sentences = explain_ranges(options, column_types(types), blame.astype(np.int64) - 1, noted > 0, *numbers)
    return {"row_id": ids.tolist(), "sentence": sentences.tolist()}


def _as_lists(structs: pa.Array) -> Columns:
    return {field.name: convert.to_list(structs.field(field.name)) for field in structs.type if field.name != "point"}


STEPS: dict[str, Callable[..., Columns]] = {"kernel": _kernel, "table": _table, "reasons": _reasons}
