"""Has NumPy keep large arrays in temporary files, so that any kernel can work on more than fits in memory.

The system then holds as much of each as it has room for. Each file is unlinked as soon as it is made, so none is
left behind. The allocator is compiled, since NumPy may call it where Python cannot run.
"""

import ctypes
import mmap
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numba import cfunc, types
from numba.extending import intrinsic, register_jitable

_SMALLEST_FILE = 2**23
_HEADER = 64  # It comes before each array, and holds its size.
# NumPy's C interface is a table of functions. Their places hold for as long as its ABI version does.
_KNOWN_ABI, _GET_ABI, _SET_HANDLER = 0x02000000, 0, 304

_word, _int = types.int64, types.int32
_calloc, _malloc = (
    types.ExternalFunction(name, _word(*[_word] * count)) for name, count in (("calloc", 2), ("malloc", 1))
)
_free = types.ExternalFunction("free", types.void(_word))
_memcpy = types.ExternalFunction("memcpy", _word(_word, _word, _word))
_copy_text = types.ExternalFunction("strdup", _word(_word))
_create = types.ExternalFunction("mkostemp", _int(_word, _int))
_unlink = types.ExternalFunction("unlink", _int(_word))
_close = types.ExternalFunction("close", _int(_int))
_reserve = types.ExternalFunction("posix_fallocate", _int(_int, _word, _word))
_map = types.ExternalFunction("mmap", _word(_word, _word, _int, _int, _int, _word))
_unmap = types.ExternalFunction("munmap", _int(_word, _word))


@contextmanager
def arrays_in(folder: str) -> Iterator[None]:
    """It holds for this thread and those that it shares work with. A full disk raises MemoryError.

    Off Linux, or with a NumPy whose C interface is unknown, arrays stay in memory.
    """
    set_handler = _set_handler() if sys.platform == "linux" else None
    if set_handler is None:
        yield
        return
    tempfile.TemporaryFile(dir=folder).close()  # A folder that cannot be written fails here, with its cause.
    previous = set_handler(_handler(folder)[0])
    try:
        yield
    finally:
        set_handler(previous)


@intrinsic  # type: ignore[untyped-decorator]
def _words_at(typing_context: Any, address: Any) -> Any:
    pointer = types.CPointer(_word)
    return pointer(address), lambda context, builder, _, values: builder.inttoptr(
        values[0], context.get_value_type(pointer)
    )


@register_jitable  # type: ignore[untyped-decorator]
def _nameless_file(template: int) -> int:
    """A descriptor, or -1. O_TMPFILE would do this in one step, but NFS lacks it."""
    name = _copy_text(template)
    file: int = _create(name, os.O_CLOEXEC) if name else -1
    if file >= 0:
        _unlink(name)
    _free(name)
    return file


@register_jitable  # type: ignore[untyped-decorator]
def _allocate(template: int, size: int, zeroed: bool) -> int:
    if size < _SMALLEST_FILE:
        start: int = _calloc(size + _HEADER, 1) if zeroed else _malloc(size + _HEADER)
    else:
        file, start = _nameless_file(template), 0
        # Without space reserved, a full disk would kill the process at some later write.
        if file >= 0 and _reserve(file, 0, size + _HEADER) == 0:
            start = max(_map(0, size + _HEADER, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED, file, 0), 0)
        _close(file)
    if start:
        _words_at(start)[0] = size
    return start and start + _HEADER


@register_jitable  # type: ignore[untyped-decorator]
def _size_of(array: int) -> int:
    size: int = _words_at(array - _HEADER)[0]
    return size


@register_jitable  # type: ignore[untyped-decorator]
def _release(array: int) -> None:
    if array and _size_of(array) >= _SMALLEST_FILE:
        _unmap(array - _HEADER, _size_of(array) + _HEADER)
    elif array:
        _free(array - _HEADER)


def _resize(template: int, old: int, size: int) -> int:
    new: int = _allocate(template, size, False)
    if new and old:
        _memcpy(new, old, min(size, _size_of(old)))
        _release(old)
    return new


@cache
def _functions() -> list[Any]:
    return [
        cfunc(_word(_word, _word))(lambda template, size: _allocate(template, size, False)),
        cfunc(_word(_word, _word, _word))(lambda template, count, size: _allocate(template, count * size, True)),
        cfunc(_word(_word, _word, _word))(_resize),
        cfunc(types.void(_word, _word, _word))(lambda _, array, size: _release(array)),
    ]


class _Handler(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char * 127),
        ("version", ctypes.c_uint8),
        ("template", ctypes.c_char_p),
        ("functions", ctypes.c_void_p * 4),
    ]


_CAPSULE_NAME = b"mem_handler"


@cache
def _handler(folder: str) -> tuple[object, _Handler]:
    """The capsule for NumPy, and what it points to. Arrays use both until they are freed, so they are kept for good."""
    addresses = (ctypes.c_void_p * 4)(*(function.address for function in _functions()))
    handler = _Handler(b"sql_outliers", 1, os.fsencode(os.path.join(folder, "sql_outliers_XXXXXX")), addresses)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object((handler, _functions(), _CAPSULE_NAME)))  # even as Python exits
    new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    return new_capsule(("PyCapsule_New", ctypes.pythonapi))(ctypes.addressof(handler), _CAPSULE_NAME, None), handler


@cache
def _set_handler() -> Any:
    """NumPy's PyDataMem_SetHandler, or None if it cannot be found safely."""
    unwrap = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p)
    try:
        table = unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(np._core.multiarray._ARRAY_API, None)  # type: ignore[attr-defined]
    except (AttributeError, ValueError):
        return None
    if ctypes.PYFUNCTYPE(ctypes.c_uint)(table[_GET_ABI])() != _KNOWN_ABI:
        return None
    return ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(table[_SET_HANDLER])
