"""A file that a call names on the user's connection is read as the command line reads it, and as DuckDB permits."""

import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb

from ....errors import OutlierError
from ....planner.layout import Table
from ....planner.quoting import literal, name_parts, relation
from .reading import PARQUET_KEY, TextFile, parquet_table, text_rows
from .settings import Settings

# The endings by which DuckDB takes a name for a file.
_FILE_NAME = re.compile(r"\.(?P<format>parquet|xlsx|csv|tsv|json|jsonl|ndjson)(\.gz|\.zst)?\Z", re.IGNORECASE)
_REMEDY = (
    "Inside SQL, read it with DuckDB's own functions in a CTE, and name that. For our reader and its options, "
    "use the sql-outliers command, or give the path to a Python function without a connection."
)
_MOST_REMEMBERED = 32

# A call may be planned several times, and finding a file's types reads it all.
_remembered: dict[object, str] = {}
_remembering = threading.Lock()


def find_file(con: Any, name: str) -> Table | None:
    """The rows of the files that the name means, or None to leave the name to DuckDB."""
    pattern = ".".join(name_parts(name))
    if not (ending := _FILE_NAME.search(pattern)):
        return None
    file_format = ending["format"].lower()
    is_remote, is_pattern = "://" in pattern, bool(set(pattern) & set("*?["))
    if file_format == "parquet" and not is_pattern and (is_remote or "=" not in pattern):
        return Table(relation(name), PARQUET_KEY)  # There is nothing to guess.
    if is_remote:
        return None
    try:
        versions = permitted_files(con, pattern)
    except duckdb.Error:  # The name may be a table's. If not, DuckDB says the same when it reads it.
        return None
    if not versions or _is_table(con, pattern):
        return None
    paths = [Path(path).absolute() for path, *_ in versions]
    if file_format == "xlsx":
        raise OutlierError(f"{pattern} is a workbook. {_REMEDY}")
    with con.cursor() as cursor:
        if file_format == "parquet":
            return parquet_table(cursor, paths)
        key = tuple((path, (status := path.stat()).st_size, status.st_mtime_ns, status.st_ctime_ns) for path in paths)
        query = _remembered.get(key) or _query_for_text(cursor, paths, pattern)
    with _remembering:
        _remembered[key] = query
        if len(_remembered) > _MOST_REMEMBERED:
            del _remembered[next(iter(_remembered))]
    return Table(f"({query})")


def refuse_unread_file(name: str) -> None:
    """For a planner with no connection to read by. DuckDB's own guesses could give another answer."""
    ending = _FILE_NAME.search(".".join(name_parts(name)))
    if ending and ending["format"].lower() != "parquet" and "://" not in name:
        raise OutlierError(
            f"Reading {name} needs a registered connection that is open. Call register(con) on this one."
        )


def permitted_files(con: Any, pattern: str) -> list[tuple[str, int]]:
    """Their paths and sizes. DuckDB opens each, so it raises an error for any that its settings put out of reach."""
    return sorted(con.sql(f"SELECT filename, size FROM read_blob({literal(pattern)})").fetchall())


def _is_table(con: Any, name: str) -> bool:
    """A table hides a file of the same name, as `csv` in the schema `sales` hides sales.csv."""
    names = "[table_name, table_schema || '.' || table_name, table_catalog || '.' || table_name]"
    tables = f"SELECT lower(unnest({names})) FROM information_schema.tables"
    return bool(con.sql(f"SELECT {literal(name.lower())} IN ({tables})").fetchall()[0][0])


def _query_for_text(cursor: Any, paths: list[Path], name: str) -> str:
    files = [TextFile(path, name if len(paths) == 1 else str(path), Settings()) for path in paths]
    with suppress(duckdb.Error):  # The configuration may be locked.
        cursor.execute("SET enable_progress_bar = false")
    try:
        with text_rows(cursor, files, name, Settings()) as rows:
            in_place = rows.in_place
    except OutlierError as error:
        raise OutlierError(f"{error} {_REMEDY}") from None
    except duckdb.PermissionException:  # for the corrected copy
        in_place = None
    except duckdb.InterruptException:
        raise
    except (duckdb.Error, OSError) as error:  # Passed on, it would leave the file to DuckDB's guesses.
        raise OutlierError(f"Could not read {name}: {error} {_REMEDY}") from None
    if in_place is None:
        raise OutlierError(
            f"DuckDB cannot read {name} as it is: its rows or line ends are uneven, or it is JSON with a "
            f"byte-order mark or an object of over 16 MB. {_REMEDY}"
        )
    return in_place
