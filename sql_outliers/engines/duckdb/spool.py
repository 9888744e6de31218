"""Rows on their way to the core, in a nameless temporary file, since DuckDB's lists must fit in its memory.

Each chunk that a query hands over gets a ticket, with which the query later claims it. So several calls in one
query, or copies of one, can share a file.
"""

import mmap
import tempfile
import threading
from functools import lru_cache
from typing import IO, TYPE_CHECKING, Any

from ...errors import OutlierError
from .memory import temporary_folder
from .settings import Settings

if TYPE_CHECKING:
    import pyarrow as pa

_BYTES_A_WRITE = 2**22

folders: list[str] = []  # A query names one by its place here, which is cheaper to send with every row.
spools: dict[tuple[int, str], "Spool"] = {}  # by the connection that owns it, and its rows' type


class Spool:
    def __init__(self, folder: str) -> None:
        self.folder, self.failure, self.is_used_up = folder, "", False
        self._file: IO[bytes] | None = None
        self._writer: Any = None
        self._waiting: list[pa.Array] = []
        self._waiting_bytes = self._added = self._claimed = 0
        self._lock = threading.Lock()

    def add(self, rows: "pa.Array") -> str | None:
        """The rows' ticket, or None if it is used up. If they cannot be written, `claim` says why."""
        with self._lock:
            if self.is_used_up:
                return None
            first, self._added = self._added, self._added + len(rows)
            self._waiting.append(rows)
            self._waiting_bytes += rows.get_total_buffer_size()
            if self._waiting_bytes >= _BYTES_A_WRITE:
                self._write()
        return f"{first},{len(rows)}"

    def claim(self, tickets: str) -> list["pa.Array"]:
        """The rows of these tickets, which commas join. The file lasts as long as they do."""
        import pyarrow as pa

        with self._lock:
            chunks = list(self._waiting)
            if self._file and not self.failure:
                self._file.flush()
                mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
                chunks[:0] = [batch[0] for batch in pa.ipc.open_stream(pa.py_buffer(mapped))]
            self._claimed += count_rows(tickets)
            self.is_used_up = self._claimed >= self._added
        if self.failure:
            raise OutlierError(lacking_space(self.folder, self.failure))
        rows = pa.chunked_array(chunks)
        return [chunk for start, end in _ranges(tickets) for chunk in rows[start:end].chunks]

    def _write(self) -> None:
        import pyarrow as pa

        chunks, self._waiting, self._waiting_bytes = self._waiting, [], 0
        if self.failure or not self.folder:
            self.failure = self.failure or "there is no temp_directory"
            return
        batch = pa.RecordBatch.from_arrays([pa.concat_arrays(chunks)], ["rows"])
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self.folder)  # noqa: SIM115
                self._writer = pa.ipc.new_stream(self._file, batch.schema)
            self._writer.write_batch(batch)
        except OSError as error:
            self.failure, self._file, self._writer = error.strerror or str(error), None, None


def count_rows(tickets: str) -> int:
    return sum(map(int, tickets.split(",")[1::2]))


def lacking_space(folder: str, cause: str) -> str:
    return (
        f"The table does not fit in memory_limit, and a temporary file could not be written in {folder}: {cause}. "
        "Make room, or SET temp_directory."
    )


@lru_cache(maxsize=64)
def folder_number(settings: Settings) -> int:
    if (folder := temporary_folder(settings)) not in folders:
        folders.append(folder)
    return folders.index(folder)


def forget_spools(owner: int) -> None:
    """Free the files of a connection's queries that were stopped half way."""
    for key in list(spools):
        if key[0] == owner:
            spools.pop(key, None)


def _ranges(tickets: str) -> list[list[int]]:
    """Rows' starts and ends, with neighbours merged."""
    numbers = list(map(int, tickets.split(",")))
    ranges: list[list[int]] = []
    for start, count in sorted(zip(numbers[::2], numbers[1::2], strict=True)):
        if ranges and ranges[-1][1] == start:
            ranges[-1][1] += count
        else:
            ranges.append([start, start + count])
    return ranges
