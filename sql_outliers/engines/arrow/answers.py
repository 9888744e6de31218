"""The one way into the core: rows as Arrow in, and the result's own columns as Arrow out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from ...core.call import Call
from ...core.kinds import PointCall, RangeMethod, TableCall
from ...core.outcome import Context, Outcome, Tally
from ...core.verdicts import source_order
from ...reasons.explain import Cells, explain_ranges
from ...runtime.blas import blas_within
from ...runtime.interrupts import stoppable
from . import convert
from .points import KEY, read_points
from .prefiltered import answer_prefiltered
from .results import as_arrow

Result = TypeVar("Result")


class Found(NamedTuple):
    rows: pa.RecordBatch  # a key, and the function's result columns
    tally: Tally | None


def answer(call: Call, parts: list[pa.Table], context: Context, types: Sequence[str] | None = None) -> Found:
    """`parts` are the source and any reference. `read_points` and `read_table` describe them.

    The list is emptied once it is read, so that its memory is free for the search.
    """

    def work() -> Found:
        outcome = _outcome(call, parts, context, types)
        return Found(as_arrow(outcome, call.result_columns), outcome.tally)

    return in_core(context.threads, work)


def in_core(threads: int, work: Callable[[], Result]) -> Result:
    with blas_within(threads), np.errstate(all="ignore"):  # NaN and Infinity are data here.
        return stoppable(work)


def _outcome(call: Call, parts: list[pa.Table], context: Context, types: Sequence[str] | None) -> Outcome:
    if isinstance(call, PointCall):
        if prefiltered := answer_prefiltered(call, parts[0], context.threads, types):
            return prefiltered
        batch = read_points(call, parts, context.threads, types)
        parts.clear()
        return call.answer(batch)
    from .tables import read_table

    assert isinstance(call, TableCall)
    ids = convert.integers([parts[0][KEY]])
    order = source_order(ids)  # An engine's threads send rows in any order.
    table = read_table(parts, order)
    parts.clear()
    outcome = call.answer(table, context)
    if outcome.ids is None:
        return outcome
    return outcome._replace(ids=ids[outcome.ids if order is None else order[outcome.ids]])


def explain_outside(call: Call, types: Sequence[str], blame: pa.Array, noted: pa.Array, *numbers: pa.Array) -> pa.Array:
    """The reasons for values that SQL has found. `numbers` are they, what was expected, and their range's ends."""
    assert isinstance(call, RangeMethod)
    cells = Cells(call.columns, types, convert.view(blame, np.int64) - 1, *map(convert.floats, numbers))
    reasons = explain_ranges(cells, call.note, convert.flags(getattr(noted, "storage", noted)))
    return convert.texts(reasons, np.ones(len(reasons), bool))
