"""Runs kernels on several threads. They release the GIL, so a plain pool is enough."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .interrupts import is_stopped, unless_stopped

Item = TypeVar("Item")
Counter = NDArray[np.int64]  # one cell: the next task

_VALUES_PER_THREAD = 10_000  # With fewer, waking a thread costs more than it saves.


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="sql_outliers")


def worth_using(threads: int, values: int) -> int:
    """How many of the threads a job of about so many values should use."""
    return max(1, min(threads, values // _VALUES_PER_THREAD))


def share(threads: int, work: Callable[[Counter], object]) -> None:
    """Call `work` on each thread with one shared counter, from which it draws tasks until none is left."""
    counter = np.zeros(1, np.int64)
    unless_stopped(counter, lambda: _run_together(threads, work, counter))


def _run_together(threads: int, work: Callable[[Counter], object], counter: Counter) -> None:
    helpers = []
    with suppress(RuntimeError):  # The pool closes when the main thread ends, which other threads may outlive.
        # NumPy keeps its error settings in the context.
        for _ in range(threads - 1):
            helpers.append(_pool(os.getpid()).submit(copy_context().run, work, counter))
    try:
        work(counter)
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def for_each(threads: int, items: Sequence[Item], work: Callable[[Item], object]) -> None:
    """Call `work` on each item, on several threads, in no set order."""
    remaining = iter(items)
    share(min(threads, len(items)), lambda _: [work(item) for item in remaining if not is_stopped()])


def side_by_side(threads: int, *works: Callable[[], Any]) -> list[Any]:
    """Call each function, on several threads, and give their results in order."""
    results: dict[int, Any] = {}
    for_each(threads, range(len(works)), lambda index: results.setdefault(index, works[index]()))
    return [results[index] for index in range(len(works))]
