"""Hears Ctrl-C on any thread, and leaves the process's own handler as it is.

Python runs a handler only on the main thread, and only that thread may set one or put the old one back. But any thread
may have faulthandler write to a pipe when a signal comes and then pass it on. Windows lacks that.
"""

import faulthandler
import os
import signal
import threading
import time
from contextlib import suppress
from functools import cache

_IDLE_SECONDS = 5.0  # after which it stops listening

_lock = threading.Lock()
_pressed_at = _wanted_at = 0.0
_timer: threading.Thread | None = None


def listen() -> None:
    """For the next few seconds. If the user has set a handler, Ctrl-C is theirs."""
    global _wanted_at, _timer
    if not hasattr(faulthandler, "register") or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return
    with _lock:
        _wanted_at = time.monotonic()
        # Setting a handler ends the listening, even if the old one has been put back since.
        faulthandler.unregister(signal.SIGINT)
        faulthandler.register(signal.SIGINT, _pipe(os.getpid())[1], all_threads=False, chain=True)
        signal.siginterrupt(signal.SIGINT, True)  # as Python has it
        if _timer is None or not _timer.is_alive():
            _timer = threading.Thread(target=_stop_when_idle, name="sql_outliers Ctrl-C", daemon=True)
            _timer.start()


def keep_listening() -> None:
    """The same, from work that is under way."""
    global _wanted_at
    if _timer is None:
        listen()
    _wanted_at = time.monotonic()


def pressed_at() -> float:
    """When it was last heard, by `time.monotonic`."""
    global _pressed_at
    if _timer:
        with _lock, suppress(BlockingIOError):
            os.read(_pipe(os.getpid())[0], 2**16)
            _pressed_at = time.monotonic()
            signal.siginterrupt(signal.SIGINT, True)
    return _pressed_at


@cache
def _pipe(process: int) -> tuple[int, int]:
    """One for each process, or a forked child would hear its parent's."""
    ends = os.pipe()
    for end in ends:
        os.set_blocking(end, False)
    return ends


def _stop_when_idle() -> None:
    global _timer
    while True:
        time.sleep(0.5)
        pressed_at()
        with _lock:
            if time.monotonic() > _wanted_at + _IDLE_SECONDS:
                # This puts back Python's own dispatcher, which would be wrong if the signal is now ignored or fatal.
                if callable(signal.getsignal(signal.SIGINT)):
                    faulthandler.unregister(signal.SIGINT)
                _timer = None
                return
