"""Holds NumPy's matrix products to the engine's number of threads."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# The limit is the whole process's, so the last call to end lifts every call's.
_limits, _holders, _lock = ExitStack(), list[int](), threading.Lock()


@contextmanager
def blas_within(threads: int) -> Iterator[None]:
    if threads >= (os.cpu_count() or 1):
        yield
        return
    from threadpoolctl import threadpool_limits

    with _lock:
        if not _holders or threads < min(_holders):
            _limits.enter_context(threadpool_limits(threads, "blas"))
        _holders.append(threads)
    try:
        yield
    finally:
        with _lock:
            _holders.remove(threads)
            if not _holders:
                _limits.close()
