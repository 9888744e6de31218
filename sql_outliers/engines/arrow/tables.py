"""Runs a method that takes a whole table, of any columns."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.table import Column, Table
from ...core.text_numbers import as_numbers
from ...errors import OutlierError
from ...kernels.arrays import Floats
from ...methods import METHODS
from ...runtime.blas import blas_within
from ...runtime.interrupts import stoppable
from . import convert

_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_FIELDS: dict[str, type] = {"row_id": int, "tally": int, "score": float, "expected": float, "low": float, "high": float}
_TEXT_FIELDS = ("name", "label", "reason", "batch", "verdict", "profile")


def run_table_kernel(method: str, options: str, threads: int, source: pa.Array, reference: pa.Array) -> pa.Array:
    """Each table is one list of rows."""
    settings = json.loads(options)
    lists = [reference, source] if settings.get("reference") else [source]
    return judge_tables(
        method, settings, threads, [pa.Table.from_struct_array(convert.unlist(rows)[0]) for rows in lists]
    )


def judge_tables(method: str, settings: dict[str, Any], threads: int, parts: list[pa.Table]) -> pa.Array:
    """A problem, or else the findings. `parts` are any reference and the source, whose first column is a row's id."""
    kernel = METHODS[method].table_kernel
    assert kernel is not None
    try:
        with blas_within(threads), np.errstate(all="ignore"):  # NaN and Infinity are data here.
            found, problems = stoppable(lambda: kernel(_table(parts), settings, threads)), []
    except OutlierError as error:
        found, problems = {"row_id": []}, [str(error)]
    size, fields = len(found["row_id"]), {}
    if "tally" in found:
        found["row_id"] = _joined([parts[-1].column(0)], lambda ids: convert.view(ids, np.int64), np.int64)[
            found["row_id"]
        ]
    for name, kind in _FIELDS.items():
        values: np.ndarray = np.asarray(found.get(name, np.zeros(size)), kind)
        fields[name] = convert.nullable(values)
    for name in _TEXT_FIELDS:
        strings = np.asarray(found.get(name, ()), object)
        valid = np.not_equal(strings, np.array(None)) if name in found else np.zeros(size, bool)
        fields[name] = convert.texts(strings[valid[: len(strings)]], valid)
    findings = convert.lists(convert.structs(fields), np.array([0, size]))
    problem = convert.texts(np.array(problems), np.array([bool(problems)]))
    return convert.structs({"problem": problem, "findings": findings})


def _table(parts: list[pa.Table]) -> Table:
    """From the reference's rows, if there is one, and the source's."""
    by_name = [{field.name.lower(): index for index, field in enumerate(part.schema) if index} for part in parts]
    columns, sizes = [], [len(part) for part in parts]
    for key in by_name[-1] | by_name[0]:
        arrays = [
            part.column(places[key]) if key in places else None for part, places in zip(parts, by_name, strict=True)
        ]
        holder = -1 if key in by_name[-1] else 0
        columns.append(_column(parts[holder].schema[by_name[holder][key]].name, arrays, sizes))
    return Table(columns, slice(0, sizes[0]), slice(sum(sizes[:-1]), sum(sizes)), has_reference=len(parts) > 1)


def read_column(name: str, values: pa.Array) -> Column:
    return _column(name, [values], [len(values)])


def _column(name: str, parts: list[pa.Array | None], sizes: list[int]) -> Column:
    """Its kind is the reference's. Where the source's differs, its values there count as missing."""
    present = [part for part in parts if part is not None]
    # A column with no values often gets a type by accident.
    own = next((part for part in present if part.null_count < len(part)), present[0])
    kind, mismatch = _reader(own.type)[0], ""
    arrays: list[pa.Array] = []
    for part, size, role in zip(parts[::-1], sizes[::-1], ("source", "reference"), strict=False):
        fits = part is not None and _reader(part.type)[0] == kind
        arrays.insert(0, part if fits else pa.nulls(size, own.type))
        if part is None:
            mismatch = f"is not in the {role}"
        elif not fits and part.null_count < size:
            mismatch = f"is {_reader(part.type)[0]} in the source, but {kind} in the reference"
    column = _read_column(name, arrays)._replace(mismatch=mismatch)
    return as_numbers(column) if kind == "text" else column


def _read_column(name: str, arrays: list[pa.Array]) -> Column:
    kind, type_name, read = _reader(arrays[0].type)
    if read:
        return Column(
            name, kind, type_name, _joined(arrays, lambda chunk: (_reader(chunk.type)[2] or read)(chunk), float)
        )
    if kind == "other":
        return Column(name, kind, type_name, np.zeros(sum(map(len, arrays))))
    dictionaries: list[pa.Array] = []
    starts = [0]

    def encode(chunk: pa.Array) -> Floats:
        encoded = chunk.cast(pa.large_string()).dictionary_encode()
        dictionaries.append(encoded.dictionary)
        starts.append(starts[-1] + len(encoded.dictionary))
        return np.nan_to_num(_plain(encoded.indices) + starts[-2], nan=-1)

    places = _joined(arrays, encode, np.int64)
    merged = pa.concat_arrays([pa.nulls(0, pa.large_string()), *dictionaries]).dictionary_encode()
    labels = np.array(merged.dictionary.to_pylist(), np.dtypes.StringDType())
    order = np.argsort(labels)
    ranks = np.append(np.argsort(order)[convert.view(merged.indices, np.int32)], np.nan)
    return Column(name, kind, type_name, ranks[places], labels[order].tolist())


def _joined(arrays: list[pa.Array], read: Callable[[pa.Array], Any], kind: type) -> Any:
    """What each chunk reads as, in one array. Only one chunk's temporaries exist at a time."""
    chunks = [chunk for array in arrays for chunk in getattr(array, "chunks", [array])]
    if len(chunks) == 1:
        return read(chunks[0]).astype(kind, copy=False)
    joined: np.ndarray = np.empty(sum(map(len, chunks)), kind)
    start = 0
    for chunk in chunks:
        joined[start : start + len(chunk)], start = read(chunk), start + len(chunk)
    return joined


def _reader(arrow: pa.DataType) -> tuple[Any, str, Callable[[pa.Array], Floats] | None]:
    """A type's kind, its name in SQL, and how its values become numbers."""
    types = pa.types
    if types.is_integer(arrow) or types.is_floating(arrow) or types.is_decimal(arrow) or types.is_null(arrow):
        return "number", "DOUBLE", _plain
    if types.is_date32(arrow):
        return "time", "DATE", lambda days: _finite_time(_plain(days.view(pa.int32())), 2**31 - 1) * 86400
    if types.is_timestamp(arrow) or types.is_time64(arrow):
        name = "TIME" if types.is_time64(arrow) else "TIMESTAMP" + " WITH TIME ZONE" * bool(arrow.tz)
        return (
            "time",
            name,
            lambda ticks: _finite_time(_plain(ticks.view(pa.int64())), 2.0**63) / _PER_SECOND[ticks.type.unit],
        )
    if getattr(arrow, "type_name", "") in ("hugeint", "uhugeint"):
        return "number", "DOUBLE", _huge_integers
    if types.is_interval(arrow):
        return "number", "INTERVAL", _interval_seconds
    if types.is_string(arrow) or types.is_large_string(arrow) or types.is_dictionary(arrow) or types.is_boolean(arrow):
        return "text", "VARCHAR", None
    return "other", str(arrow), None


def _plain(values: pa.Array) -> Floats:
    return convert.floats(values.cast(pa.float64(), safe=False))


def _huge_integers(values: pa.Array) -> Floats:
    signed = values.type.type_name == "hugeint"
    halves = convert.view(values.storage, np.dtype([("low", "u8"), ("high", "i8" if signed else "u8")]))
    # With a signed low half, a small negative number is not the difference of two huge ones.
    low = halves["low"].astype(np.int64)
    return np.where(convert.flags(values.is_valid()), (halves["high"] + 1.0 * (low < 0)) * 2.0**64 + low, np.nan)


def _finite_time(ticks: Floats, infinity: float) -> Floats:
    return np.where(np.abs(ticks) >= infinity, np.copysign(np.inf, ticks), ticks)


def _interval_seconds(intervals: pa.Array) -> Floats:
    parts = convert.view(intervals, np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")]))
    years, months = np.divmod(parts["months"], 12)
    seconds = (years * 365.25 + months * 30 + parts["days"]) * 86400 + parts["nanoseconds"] / 1e9
    return np.where(convert.flags(intervals.is_valid()), seconds, np.nan)
