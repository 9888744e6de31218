"""Tries a neighbour search on a large table's sparse regions alone."""

from typing import Any

import numpy as np
import pyarrow as pa

from ...core.batch import Batch
from ...kernels.neighbours import metrics
from ...kernels.rows import Rows
from ...methods import METHODS
from . import convert
from .judging import judge_batch

_NORMS = metrics.METRICS[:3]


def judge_thinned(method: str, options: dict[str, Any], types: str, threads: int, rows: pa.Table) -> pa.Array | None:
    """The findings, or None if the whole table must be searched. `rows` has the points' columns, and no others."""
    bounding = METHODS[method].bounding
    if not bounding or options["metric"] not in _NORMS or not all(name[0] == "x" for name in rows.column_names):
        return None
    from ...kernels.neighbours.grid_prefilter import MOST_AXES, thin

    if rows.num_columns > MOST_AXES or set(rows.schema.types) != {pa.float64()}:
        return None
    *_, witnesses, level = bounding(options, len(rows))
    chunks = [[convert.view(column, np.float64) for column in batch.columns] for batch in rows.to_batches()]
    thinned, n = thin(chunks, witnesses, _NORMS.index(options["metric"]), threads), options.get("n")
    if thinned is None or (not n and thinned.diagonal >= level):
        return None
    columns, wanted, _ = thinned
    everyone = {tuple(range(len(columns))): len(rows)}
    batch = Batch(
        Rows(columns, np.array([0, len(wanted)])), None, None, threads, wanted, everyone, len(rows) - int(wanted.sum())
    )
    findings = judge_batch(method, options, types, batch, None).values
    # The top n are known only if none of them could be in a dense cell.
    return findings if not n or (convert.floats(findings.field("score")) > thinned.diagonal).sum() >= n else None
