"""Rows on their way to a kernel, in a nameless temporary file, since DuckDB's lists must fit in its memory."""

import mmap
import tempfile
import threading

import pyarrow as pa

_BYTES_A_WRITE = 2**22


class Spool:
    def __init__(self, folder: str, owner: int) -> None:
        self.owner = owner
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._writer: pa.RecordBatchStreamWriter | None = None
        self._waiting: list[pa.RecordBatch] = []
        self._waiting_bytes, self._lock, self._writing = 0, threading.Lock(), threading.Lock()

    def add(self, rows: pa.RecordBatch) -> None:
        with self._lock:
            self._waiting.append(rows)
            self._waiting_bytes += rows.get_total_buffer_size()
            if self._waiting_bytes < _BYTES_A_WRITE:
                return
            full, self._waiting, self._waiting_bytes = self._waiting, [], 0
        self._write(full)

    def read(self) -> pa.Table:
        """Every row. The file lasts as long as the table does."""
        if self._waiting:
            self._write(self._waiting)
        with self._file:
            self._file.flush()
            return pa.ipc.open_stream(
                pa.py_buffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ))
            ).read_all()

    def _write(self, batches: list[pa.RecordBatch]) -> None:
        table = pa.Table.from_batches(batches).combine_chunks()
        with self._writing:
            self._writer = self._writer or pa.ipc.new_stream(self._file, table.schema)
            self._writer.write_table(table)


spools: dict[int, Spool] = {}  # by the key that a query gave
