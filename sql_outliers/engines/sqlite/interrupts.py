"""Lets Ctrl-C stop a statement. Python runs no signal handler while SQLite works, so a thread watches for it.

A progress handler would do, but sqlite3 has room for one, and cannot give the user's back.
"""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ...runtime.interrupts import ctrl_c_stops_this_thread, forget_ctrl_c

# An interrupt also stops the user's half-read cursors, so our own functions get this long to notice first.
_GRACE_SECONDS = 0.3


@contextmanager
def interruptible(con: Any) -> Iterator[None]:
    if not ctrl_c_stops_this_thread():
        yield
        return
    forget_ctrl_c()
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    pressed, done = threading.Event(), threading.Event()
    earlier = signal.set_wakeup_fd(writer.fileno())

    def watch() -> None:
        with reader:
            while signals := reader.recv(64):
                with suppress(OSError):  # An event loop may be listening too.
                    os.write(earlier, signals)
                if signal.SIGINT in signals:
                    pressed.set()
                    while not done.wait(_GRACE_SECONDS):
                        con.interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    try:
        watcher.start()
        yield
    finally:
        done.set()
        signal.set_wakeup_fd(earlier)
        writer.close()
        watcher.join()
        if pressed.is_set():  # sqlite3 swallows the one that is raised inside a function.
            raise KeyboardInterrupt from None
