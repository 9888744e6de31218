"""Lets Ctrl-C stop a kernel. Compiled code sees no signal, and an engine may call it on any thread."""

import signal
import threading
import time
from collections.abc import Callable, MutableSequence
from concurrent.futures import Future, wait
from contextvars import ContextVar, copy_context
from types import FrameType
from typing import Any, TypeVar

Result = TypeVar("Result")

_PAST_EVERY_TASK = 2**60
_POLL = 0.05  # seconds
_HANDOVER = 5.0  # seconds. An engine that is gathering a kernel's rows goes on to call it, interrupted or not.


class _Job:
    def __init__(self) -> None:
        self.is_stopped = False
        self.counters: dict[int, MutableSequence[int]] = {}

    def stop(self) -> None:
        self.is_stopped = True
        for counter in list(self.counters.values()):
            counter[0] = _PAST_EVERY_TASK


_job: ContextVar[_Job | None] = ContextVar("job", default=None)
_pressed_at = _settled_at = 0.0  # when Ctrl-C was last pressed, and since when no new kernel need heed that


def expect_call() -> None:
    """For an engine whose own threads call kernels, before each call. A handler that the user set is left alone."""
    forget_ctrl_c()
    if ctrl_c_stops_this_thread():
        signal.signal(signal.SIGINT, _on_ctrl_c)


def forget_ctrl_c() -> None:
    global _settled_at
    _settled_at = time.monotonic()


def ctrl_c_stops_this_thread() -> bool:
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and signal.getsignal(signal.SIGINT) in (signal.default_int_handler, _on_ctrl_c)


def _on_ctrl_c(number: int, frame: FrameType | None) -> None:
    global _pressed_at
    _pressed_at = time.monotonic()
    signal.default_int_handler(number, frame)


def _heeded_since() -> float:
    return max(_settled_at, time.monotonic() - _HANDOVER)


def heartbeat() -> float:
    """For a long SQL statement to call now and then, on any thread."""
    if _pressed_at > _heeded_since():
        raise KeyboardInterrupt
    return 0.0


def stoppable(work: Callable[[], Result]) -> Result:
    """Run it on a thread of its own, so that this one can leave at once. That one ends at its next task."""
    if _job.get():
        return work()
    job, context, outcome = _Job(), copy_context(), Future[Result]()
    since = _heeded_since()

    def run() -> None:
        _job.set(job)
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=context.run, args=[run], name="sql_outliers", daemon=True).start()
        while not wait([outcome], _POLL).done:
            if _pressed_at > since:
                raise KeyboardInterrupt
    except BaseException:
        forget_ctrl_c()
        job.stop()
        raise
    return outcome.result()


def unless_stopped(counter: Any, work: Callable[[], object]) -> None:
    """`work` draws its tasks from the counter. If it was cut short, what it left is never read."""
    job = _job.get() or _Job()
    job.counters[id(counter)] = counter
    try:
        if not job.is_stopped:
            work()
    finally:
        del job.counters[id(counter)]
    if job.is_stopped:
        raise KeyboardInterrupt


def is_stopped() -> bool:
    job = _job.get()
    return job is not None and job.is_stopped
