"""Runs the methods' Python parts on Arrow arrays."""

import json

import numpy as np
import pyarrow as pa

from ...core.batch import Batch
from ...kernels.arrays import Floats
from ...kernels.rows import Rows
from ...methods import METHODS, SCALARS
from ...reasons.display import column_types
from ...reasons.explain import explain_ranges
from ...runtime.interrupts import stoppable
from . import convert
from .judging import judge_batch
from .list_columns import read_lists


def run_kernel(
    method: str, options: str, types: str, threads: int, points: pa.Array, weights: pa.Array, ranked: bool = False
) -> pa.Array:
    """`points` has a list for each group."""
    structs, offsets = convert.unlist(points)
    fields, settings = {field.name: structs.field(field.name) for field in structs.type}, json.loads(options)
    ids, is_source = fields.pop("row_id", None), fields.pop("is_source", None)
    batch = Batch(
        Rows(read_points(settings["columns"], [[field] for field in fields.values()], threads), offsets),
        None if is_source is None else convert.flags(is_source),
        None if weights.null_count else convert.view(weights.flatten(), np.float64).reshape(len(points), -1),
        threads,
    )
    return judge_batch(method, settings, types, batch, None if ids is None else convert.view(ids, np.int64), ranked)


def read_points(names: list[str], columns: list[list[pa.Array]], threads: int) -> list[Floats]:
    """From the chunks of each column."""
    points = []
    for name, chunks in zip(names, columns, strict=True):
        if pa.types.is_struct(chunks[0].type):
            points.append(read_lists(name, chunks, threads))
        else:
            parts = list(map(convert.floats, chunks))
            points.append(parts[0] if len(parts) == 1 else np.concatenate(parts))
    return points


def run_compute(name: str, options: str, numbers: pa.Array) -> pa.Array:
    compute = (METHODS.get(name) or SCALARS[name]).compute
    assert compute is not None
    items, offsets = convert.unlist(numbers)
    answers, starts = stoppable(lambda: compute(convert.floats(items), offsets, json.loads(options)))
    return convert.lists(convert.nullable(answers), starts)


def run_reasons(options: str, types: str, blame: pa.Array, noted: pa.Array, *numbers: pa.Array) -> pa.Array:
    """`numbers` are the values, what was expected, and the range's two ends."""
    cells = convert.view(blame, np.int64) - 1, convert.flags(noted)
    reasons = explain_ranges(json.loads(options), column_types(types), *cells, *map(convert.floats, numbers))
    return convert.texts(reasons, np.ones(len(reasons), bool))
