"""Lets Ctrl-C stop a kernel. Compiled code sees no signal, and an engine may call it on any thread."""

import signal
import threading
import time
from collections.abc import Callable, MutableSequence
from concurrent.futures import Future, wait
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from . import ctrl_c

Result = TypeVar("Result")

_PAST_EVERY_TASK = 2**60
_POLL = 0.05  # seconds
_MAIN_THREADS_TURN = 0.2  # seconds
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
_settled_at = 0.0  # No new kernel need heed a Ctrl-C from before this.


def expect_call() -> None:
    """For an engine whose own threads call kernels, before each call."""
    forget_ctrl_c()
    ctrl_c.listen()


def forget_ctrl_c() -> None:
    global _settled_at
    ctrl_c.pressed_at()  # so that an earlier press is not heard later
    _settled_at = time.monotonic()


def ctrl_c_stops_this_thread() -> bool:
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler


def _heeded_since() -> float:
    return max(_settled_at, time.monotonic() - _HANDOVER)


def _was_pressed(since: float) -> bool:
    """The main thread gets a moment to hear it first. Else it would be interrupted again as it handles the error."""
    return since < ctrl_c.pressed_at() < time.monotonic() - _MAIN_THREADS_TURN


def heartbeat(_: int) -> float:
    """For a long SQL statement to call now and then, on any thread."""
    ctrl_c.keep_listening()
    if _was_pressed(_heeded_since()):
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
            if threading.current_thread() is not threading.main_thread():
                ctrl_c.keep_listening()
            if _was_pressed(since):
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
