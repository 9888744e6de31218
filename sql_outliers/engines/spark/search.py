"""knn and distance without groups, over the executors. kernels/parts.py says why it is exact."""

import logging
import pickle
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import OutlierError
from ...kernels.arrays import Floats
from ...kernels.parts import Search, find_candidates, find_witnesses
from ...methods import METHODS
from ...methods.display import column_types
from ..arrow import judge_batch
from .blocks import Points, as_batch, cut_into_parts, record_type, records
from .groups import FINDINGS, as_columns

MOST_VALUES = 20_000_000  # that the driver may be sent: candidates, times their witnesses, times columns

_log = logging.getLogger("sql_outliers")


class Searcher:
    def __init__(self, rows: Any, size: int, method: str, options: dict[str, Any], types: str) -> None:
        self._spark, self._method, self._options = rows.sparkSession, method, {**options, "types": column_types(types)}
        self._width, self._has_reference = len(options["columns"]), bool(options["reference"])
        self._weights = None
        if options["scale"] != "none":
            found = records(rows.where("role = 2").toArrow())["x"]
            self._weights = found.copy() if len(found) else np.ones((1, self._width))
        bounding = METHODS[method].bounding
        assert bounding is not None
        k, mean, witnesses, self._level = bounding(options, size)
        self._search = Search(options["metric"], k, mean, witnesses)
        self._most = MOST_VALUES // (witnesses + 2) // (self._width + 1)
        self._parts = cut_into_parts(
            rows.where("role < 2"), size, int(not self._has_reference), options["metric"], self._weights
        )

    def findings(self) -> Any:
        n, level, found = self._options.get("n"), self._level, None
        if n:
            # The exact scores of the likeliest rows show what the n-th score is at least.
            found, unseen = self._round(top=2 * n + 20)
            scores = found["score"].to_numpy(zero_copy_only=False)[
                found["baseline_rows"].to_numpy(zero_copy_only=False) > 0
            ]
            scores = np.sort(scores[np.isfinite(scores)])
            level = float(scores[-n]) if len(scores) >= n else 0.0
            if self._has_reference or not (unseen < level or unseen == 0):
                found = None
        if found is None:
            found = self._round(level=level)[0]
        return self._spark.createDataFrame(pa.table(found), FINDINGS)

    def _round(self, level: float = 0.0, top: int | None = None) -> tuple[dict[str, pa.Array], float]:
        """The candidates' findings, and the highest score that any other row could have."""
        settings = self._search, self._weights, self._has_reference
        answers = self._each_part(partial(_candidates, *settings, level, top, bool(self._options.get("n")), self._most))
        count = sum(answer[0] for answer in answers)
        if count > self._most and not top or any(answer[1] is None for answer in answers):
            raise OutlierError(
                f"This call cannot be distributed: {count:,} rows might be outliers, "
                f"and {self._most:,} can be verified. Flag fewer, count fewer neighbours, or use group_by."
            )
        nothing = 0, np.empty(0, record_type(self._width)), np.empty(0), np.empty(0), 0.0, 0
        _, *arrays, levels, cleared = zip(nothing, *answers, strict=True)
        points, bounds, reaches = map(np.concatenate, arrays)
        order = np.argsort(-bounds)
        wanted = min(np.isinf(bounds).sum() + 20 * top, self._most) if top else len(order)
        unseen = max(*levels, bounds[order[wanted:]].max(initial=0))
        points, reaches = points[order[:wanted]], reaches[order[:wanted]]
        return self._verified(points, reaches, sum(cleared)), unseen

    def _verified(self, candidates: Points, reaches: Floats, cleared: int) -> dict[str, pa.Array]:
        shared = self._spark.sparkContext.broadcast((candidates, reaches))
        answers = self._each_part(partial(_witnesses, self._search, self._weights, self._has_reference, shared))
        shared.destroy()
        points = np.concatenate([candidates, *(witnesses for witnesses, _ in answers)])
        _log.info("%d candidates, %d witnesses", len(candidates), len(points) - len(candidates))
        sizes: Counter[tuple[int, ...]] = Counter()
        for _, own in answers:
            sizes.update(own)
        batch = as_batch(points, self._weights, points["role"] == 1 if self._has_reference else None)
        batch = replace(batch, wanted=np.arange(len(points)) < len(candidates), populations=sizes, cleared=cleared)
        return as_columns(judge_batch(self._method, self._options, batch, points["id"].copy()).values)

    def _each_part(self, work: Callable[[Points], Any]) -> list[Any]:
        kind = record_type(self._width)

        def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for part in (part for batch in batches for part in batch["points"]):
                yield pa.record_batch({"answer": [pickle.dumps(work(np.frombuffer(part.as_buffer(), kind)))]})

        return list(map(pickle.loads, self._parts.mapInArrow(run, "answer binary").toArrow()["answer"].to_pylist()))


def _candidates(
    search: Search,
    weights: Floats | None,
    has_reference: bool,
    level: float,
    top: int | None,
    by_rank: bool,
    most: int,
    part: Points,
) -> tuple[Any, ...]:
    batch = as_batch(part, weights, part["role"] == 1 if has_reference else None)
    found = find_candidates(batch, search, level, top, judge_reference=by_rank)
    return len(found.rows), part[found.rows] if len(found.rows) <= most else None, *found[1:]


def _witnesses(
    search: Search, weights: Floats | None, has_reference: bool, shared: Any, part: Points
) -> tuple[Any, ...]:
    candidates, reaches = shared.value
    points = np.concatenate([candidates, part[part["role"] == 0] if has_reference else part])
    rows, sizes = find_witnesses(as_batch(points, weights, np.arange(len(points)) < len(candidates)), search, reaches)
    return points[rows][~np.isin(points["id"][rows], candidates["id"])], sizes
