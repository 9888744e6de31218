"""The quickest way for a call from Python: export the chosen columns as Arrow, then fetch the rows found by key."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from ...core.call import Call
from ...core.outcome import Context
from ...planner.dialect import macros
from ...planner.render import plan, render
from ..arrow import convert
from ..arrow.answers import answer
from ..engine import Answer
from .routes import Sources
from .settings import Settings
from .sources import bind


def run_exported(
    con: Any, call: Call, sources: Sources, settings: Settings, namespace: str, frames: Mapping[str, Any]
) -> Answer:
    """Every source must have a key, and all the reads must be in one transaction."""
    tables = {role: source.table for role, source in sources.items()}
    queries = [plan("dialects/duckdb/export.sql", call, "duckdb", namespace, **tables, role=role) for role in tables]
    parts = [convert.fields(bind(con, query, frames).to_arrow_table()[0]) for query in queries]
    found, tally = answer(call, parts, Context(settings.threads, "duckdb"))
    del parts
    if not call.judges_rows:
        return Answer(pa.Table.from_arrays(found.columns[1:], found.schema.names[1:]))
    # The keys go as text, which binds as one constant.
    keys = "" if call.all_rows else str(convert.integers([found[0]]).tolist())
    values = {"source": tables["source"], "keys": keys, "keeps_order": settings.preserve_insertion_order}
    query = render("dialects/duckdb/fetch.sql", macros("duckdb", namespace), call=call, **values)
    own = bind(con, query, frames).to_arrow_table()
    kept = [index for index, name in enumerate(own.column_names) if name.lower() not in found.schema.names]
    fields = [*map(own.schema.field, kept), *list(found.schema)[1:]]
    return Answer(pa.Table.from_arrays([*map(own.column, kept), *found.columns[1:]], schema=pa.schema(fields)), tally)


@contextmanager
def one_transaction(con: Any, transaction: int) -> Iterator[None]:
    """`transaction` is the number of the one that the last statement ran in. If it goes on, it is the user's."""
    if con.execute("SELECT current_transaction_id()").fetchall() == [(transaction,)]:
        yield
        return
    con.begin()
    try:
        yield
    finally:
        con.rollback()
