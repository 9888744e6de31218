"""Plans a call that came through a macro. The planner is a function inside the query, with no connection of its own."""

import json
import sys
import threading
import weakref
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import duckdb

from ...errors import OutlierError
from ...planner.call import Call, check_call
from ...planner.quoting import literal
from ...planner.render import Sizing, plan
from ...runtime.interrupts import expect_call
from .sizing import size_up

ERROR_MARK = "!"


class _Spare(NamedTuple):
    """A cursor of our own. Even asking a user's connection for one could make another thread's call on it fail."""

    database: str
    thread: int
    cursor: Any


# Each goes with its connection, since it would keep the database open.
_spares: "weakref.WeakKeyDictionary[Any, _Spare]" = weakref.WeakKeyDictionary()
_using_spares = threading.Lock()


def plan_call(database: str, connection: int, search_path: str, namespace: str, name: str, arguments: str) -> str:
    """The call's SQL, or a marked message: an exception would reach the user wrapped in noise."""
    expect_call()
    forget_spools(database, connection)
    try:
        call, sizing = _checked(name, arguments), Sizing()
        with suppress(duckdb.Error), _cursor_on(database) as cursor:
            if search_path:
                cursor.execute(f"SET search_path = {literal(search_path)}")
            sizing = size_up(cursor, call, database, {})
        return plan(call, namespace=namespace, sizing=sizing)
    except OutlierError as error:
        return ERROR_MARK + str(error)


def keep_spare(con: Any, database: str) -> None:
    with _using_spares:
        if con not in _spares:
            _spares[con] = _Spare(database, threading.get_ident(), con.cursor())


def _cursor_on(database: str) -> Any:
    """This thread's own come first, since no other is likely to be closing them."""
    with _using_spares:
        for spare in sorted(_spares.values(), key=lambda spare: spare.thread != threading.get_ident()):
            if spare.database == database:
                with suppress(duckdb.Error):
                    return spare.cursor.cursor()
    raise duckdb.ConnectionException("Every connection that was registered is closed.")


def forget_spools(database: str, connection: int) -> None:
    """Free the files of a connection's queries that were stopped half way."""
    spools = getattr(sys.modules.get(f"{__package__}.spool"), "spools", {})
    for key, spool in list(spools.items()):
        if spool.owner == int(database) + connection:
            spools.pop(key, None)


@lru_cache(maxsize=256)
def _checked(name: str, arguments: str) -> Call:
    return check_call(name, json.loads(arguments))
