"""A table's points, cut in space into parts. Each part is one row of a DataFrame, with its points packed in bytes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.batch import Batch, Scales
from ...kernels.arrays import Floats, Mask, offsets_of, stable_order
from ...kernels.neighbours.space_partition import Splits, choose_splits
from ...kernels.rows import Rows
from .groups import task_count
from .tables import kept

_SAMPLED_A_PART = 200
_BYTES_A_BLOCK = 2**25

Points = np.ndarray  # records of `record_type`


def record_type(width: int) -> np.dtype[Any]:
    return np.dtype([("id", np.int64), ("is_source", np.bool_), ("x", np.float64, (width,))])


def records(table: Any) -> Points:
    """From the columns row_id, is_source and x1.. of an Arrow table or batch."""
    ids, is_source, *columns = (np.asarray(column) for column in table.columns)
    points = np.empty(len(ids), record_type(len(columns)))
    points["id"], points["is_source"], points["x"] = ids, is_source, np.column_stack(columns)
    return points


def as_batch(points: Points, scales: Scales | None, is_source: Mask | None) -> Batch:
    return Batch(
        Rows(list(points["x"].T.copy()), np.array([0, len(points)])), is_source, 1, points["id"], scales=scales
    )


def cut_into_parts(rows: Any, size: int, has_reference: bool, metric: str, weights: Floats | None) -> Any:
    parts = task_count(rows, size)
    baseline = rows.where("NOT is_source") if has_reference else rows
    share = min(1.0, _SAMPLED_A_PART * parts / max(baseline.count() if has_reference else size, 1))
    sample = records(baseline.sample(fraction=share, seed=0).toArrow())
    splits = choose_splits(_placed(sample, metric, weights), parts)

    def scatter(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        waiting: list[Points] = []
        for batch in batches:
            waiting.append(records(batch))
            if len(waiting) * waiting[0].nbytes > _BYTES_A_BLOCK:
                yield _blocks(np.concatenate(waiting), splits, metric, weights)
                waiting = []
        if waiting:
            yield _blocks(np.concatenate(waiting), splits, metric, weights)

    def gather(blocks: pa.Table) -> pa.Table:
        return pa.table({"points": [b"".join(blocks["points"].to_pylist())]})

    scattered = rows.mapInArrow(scatter, "part long, points binary").repartition(parts, "part")
    return kept(scattered.groupBy("part").applyInArrow(gather, "points binary"))


def _placed(points: Points, metric: str, weights: Floats | None) -> Floats:
    """A row for each axis, in which near points are near. Any other placing would only leave more candidates."""
    with np.errstate(all="ignore"):
        placed: Floats = points["x"].T * (1 if weights is None else weights.T)
        return placed / np.linalg.norm(placed, axis=0) if metric == "cosine" else placed


def _blocks(points: Points, splits: Splits, metric: str, weights: Floats | None) -> pa.RecordBatch:
    parts = splits.parts_of(_placed(points, metric, weights), points["id"])
    used, sizes = np.unique(parts, return_counts=True)
    blocks = np.split(points[stable_order(parts)], offsets_of(sizes)[1:-1])
    return pa.record_batch({"part": used, "points": [block.tobytes() for block in blocks]})
