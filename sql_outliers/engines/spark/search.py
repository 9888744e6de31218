"""knn and distance without groups, over the executors. kernels/parts.py says why it is exact."""

import logging
import pickle
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from ...core.batch import Batch
from ...errors import OutlierError
from ...kernels.arrays import Floats, Ints
from ...kernels.row_roles import SOURCE, WEIGHTS
from ...methods import METHODS
from ...methods.partitioned_search import Copies, Search, explain_with_copies
from ...reasons.display import column_types
from ..arrow import convert
from ..arrow.judging import fields_of
from .blocks import Points, as_batch, cut_into_parts, record_type, records
from .executors import PartWitnesses, Work
from .groups import FINDINGS, as_columns, task_count

MOST_VALUES = 20_000_000  # that the driver may be sent: candidates, times their witnesses, times columns

Answer = TypeVar("Answer")

_log = logging.getLogger("sql_outliers")


class Searcher:
    def __init__(self, rows: Any, size: int, method: str, options: dict[str, Any], types: str) -> None:
        self._spark, self._method, self._options, self._types = rows.sparkSession, method, options, types
        self._width, self._has_reference = len(options["columns"]), bool(options["reference"])
        self._weights = None
        if options["scale"] != "none":
            found = records(rows.where(f"role = {WEIGHTS}").toArrow())["x"]
            self._weights = found.copy() if len(found) else np.ones((1, self._width))
        bounding = METHODS[method].bounding
        assert bounding is not None
        k, mean, witnesses, self._level = bounding(options, size)
        self._work = Work(Search(options["metric"], k, mean, witnesses), self._weights, self._has_reference)
        self._most = MOST_VALUES // (witnesses + 2) // (self._width + 1)
        self._part_count = task_count(rows, size)
        self._parts = cut_into_parts(
            rows.where(f"role <> {WEIGHTS}"), size, int(not self._has_reference), options["metric"], self._weights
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
        answers = self._each_part(partial(self._work.candidates, level, top, bool(self._options.get("n")), self._most))
        count = sum(answer.size for answer in answers)
        if count > self._most and not top or any(len(answer.points) < answer.size for answer in answers):
            raise OutlierError(
                f"This call cannot be distributed: {count:,} rows might be outliers, "
                f"and {self._most:,} can be verified. Flag fewer, count fewer neighbours, or use group_by."
            )
        found = [answer.found for answer in answers]
        points = np.concatenate([np.empty(0, record_type(self._width)), *(answer.points for answer in answers)])
        bounds = np.concatenate([np.empty(0), *(part.bounds for part in found)])
        reaches = np.concatenate([np.empty(0), *(part.reaches for part in found)])
        order = np.argsort(-bounds)
        wanted = min(np.isinf(bounds).sum() + 20 * top, self._most) if top else len(order)
        unseen = max([bounds[order[wanted:]].max(initial=0), *(part.level for part in found)])
        points, reaches = points[order[:wanted]], reaches[order[:wanted]]
        return self._verified(points, reaches, sum(part.cleared for part in found)), unseen

    def _verified(self, candidates: Points, reaches: Floats, cleared: int) -> dict[str, pa.Array]:
        answers = self._witnesses(candidates, reaches)
        points = np.concatenate([candidates, *(answer.points for answer in answers)])
        _log.info("%d candidates, %d witnesses", len(candidates), len(points) - len(candidates))
        sizes: Counter[tuple[int, ...]] = Counter()
        for answer in answers:
            sizes.update(answer.sizes)
        batch = as_batch(points, self._weights, points["role"] == SOURCE if self._has_reference else None)
        batch = replace(batch, wanted=np.arange(len(points)) < len(candidates), populations=sizes, cleared=cleared)
        return self._judged(batch, points["id"], _joined(answers, points["id"]))

    def _witnesses(self, candidates: Points, reaches: Floats) -> list[PartWitnesses]:
        """Each part first gets an equal share of what the driver may be sent, in case they all have as many."""
        room, shared = MOST_VALUES // (self._width + 1), self._spark.sparkContext.broadcast((candidates, reaches))
        try:
            usual = len(candidates) * (self._work.search.witnesses + 1)
            answers = self._each_part(partial(self._work.witnesses, shared, max(usual, room // self._part_count)))
            if all(len(answer.points) == answer.size for answer in answers):
                return answers
            if (count := sum(answer.size for answer in answers)) > room:
                raise OutlierError(
                    f"This call cannot be distributed: {count:,} different rows tie as the outliers' nearest, "
                    f"and {room:,} can be compared. Use another metric, round the columns, or use group_by."
                )
            return self._each_part(partial(self._work.witnesses, shared, room))
        finally:
            shared.destroy()

    def _judged(self, batch: Batch, ids: Ints, copies: Copies) -> dict[str, pa.Array]:
        options, kernel = self._options, METHODS[self._method].kernel
        assert kernel is not None
        found = kernel(batch, options)
        if copies:
            found = explain_with_copies(batch, found, options["metric"], options["rows_that_explain"], copies)
        fields = fields_of(found, options, column_types(self._types), np.arange(self._width))
        return as_columns(
            convert.structs({**fields, "row_id": convert.array(ids[found.rows] if len(ids) else found.rows)})
        )

    def _each_part(self, work: Callable[[Points], Answer]) -> list[Answer]:
        kind = record_type(self._width)

        def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for part in (part for batch in batches for part in batch["points"]):
                yield pa.record_batch({"answer": [pickle.dumps(work(np.frombuffer(part.as_buffer(), kind)))]})

        return list(map(pickle.loads, self._parts.mapInArrow(run, "answer binary").toArrow()["answer"].to_pylist()))


def _joined(answers: list[PartWitnesses], ids: Ints) -> Copies:
    """The parts' counts of copies, by position among these ids."""
    order, joined = np.argsort(ids), {}
    for present in {present for answer in answers for present in answer.copies}:
        own = (answer.copies[present] for answer in answers if present in answer.copies)
        firsts, counts = map(np.concatenate, zip(*own, strict=True))
        joined[present] = order[np.searchsorted(ids, firsts, sorter=order)], counts
    return joined
