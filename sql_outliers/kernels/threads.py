"""Runs kernels on several threads. They release the GIL, so a plain pool is enough."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

import numpy as np

from .arrays import Ints

Item = TypeVar("Item")

_VALUES_PER_THREAD = 10_000  # With fewer, waking a thread costs more than it saves.


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="sql_outliers")


def worth_using(threads: int, values: int) -> int:
    return max(1, min(threads, values // _VALUES_PER_THREAD))


def share(threads: int, work: Callable[[Ints], object]) -> None:
    """Call `work` on each thread with one shared counter, from which it draws tasks until none is left."""
    counter = np.zeros(1, np.int64)
    # NumPy keeps its error settings in the context.
    helpers = [_pool(os.getpid()).submit(copy_context().run, work, counter) for _ in range(threads - 1)]
    try:
        work(counter)
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def for_each(threads: int, items: Sequence[Item], work: Callable[[Item], object]) -> None:
    remaining = iter(items)
    share(min(threads, len(items)), lambda _: [work(item) for item in remaining])
