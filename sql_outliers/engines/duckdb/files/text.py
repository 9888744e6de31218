"""A file's bytes as text."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import pyarrow as pa

from ....errors import OutlierError

START_BYTES = 256


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(START_BYTES)


@contextmanager
def open_text(path: Path, name: str, encoding: str = "utf-8-sig") -> Iterator[TextIO]:
    """Unpacks a compressed file. `name` is for messages."""
    try:
        with io.TextIOWrapper(pa.input_stream(path), encoding) as file:
            yield file
    except UnicodeError:
        raise OutlierError(
            f"{name} is not {encoding.upper().removesuffix('-SIG')} text. "
            "If it is text, name its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    except OSError as error:
        raise OutlierError(f"Could not read {name}: {error}.") from None


def utf8_copy(path: Path, name: str, copy: Path, encoding: str = "utf-8-sig") -> Path:
    """A copy with no byte-order mark and one kind of line end."""
    with open_text(path, name, encoding) as old, copy.open("w", encoding="utf-8", newline="") as new:
        shutil.copyfileobj(old, new)
    return copy
