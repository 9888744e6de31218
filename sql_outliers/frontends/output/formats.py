"""Rows as CSV, JSON and Parquet."""

import json
import math
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...core.number_spelling import PLAIN
from ...planner.quoting import identifier, literal
from .rows import converter

_STARTS_A_FORMULA = tuple("=+-@\t\r")


def write_csv(table: pa.Table, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    with converter().cursor() as cursor:
        rows, cells = cursor.from_arrow(table), []
        for name, kind in zip(rows.columns, rows.types, strict=True):
            cell, heading = identifier(name), "'" * name.lstrip(" ").startswith(_STARTS_A_FORMULA) + name
            if kind.id in ("varchar", "enum", "blob", "union", "variant"):
                text = f"CAST({cell} AS VARCHAR)"
                is_formula = f"ltrim({text})[1] IN {literal(_STARTS_A_FORMULA)}"
                is_formula += f" AND NOT regexp_full_match({text}, {literal(PLAIN)})"
                cell = f"if({is_formula}, '''' || {text}, {text})"
            cells.append(f"{cell} AS {identifier(heading)}")
        rows.select(", ".join(cells)).write_csv(str(path), header=True, use_tmp_file=False)


def write_json(table: pa.Table, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        rows = (as_json(row) for batch in table.to_batches(10_000) for row in batch.to_pylist())
        file.write("[" + next(rows, ""))
        file.writelines(f",\n {row}" for row in rows)
        file.write("]\n")


def write_parquet(table: pa.Table, path: Path) -> None:
    with converter().cursor() as cursor:
        cursor.from_arrow(table).write_parquet(str(path), use_tmp_file=False)


WRITERS = {"csv": write_csv, "json": write_json, "parquet": write_parquet}


def as_json(value: object, indent: int | None = None) -> str:
    return json.dumps(_for_json(value), default=str, indent=indent)


def _for_json(value: Any) -> Any:
    """JSON has no Infinity or NaN, so they become text. So does a decimal that a float would change."""
    if isinstance(value, dict):
        return {key: _for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value) if Decimal(str(float(value))) == value else value
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value
