"""Saves a workbook's sheet as TSV, so that titles, NA cells and numbers typed as text are treated as in any file."""

import csv
from functools import partial
from pathlib import Path
from typing import Any

from ...engines.duckdb.files.text import first_bytes
from ...errors import OutlierError, choose_one
from ..extras import need


def is_workbook(path: Path) -> bool:
    return first_bytes(path).startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))


def save_sheet(path: Path, name: str, sheet: str | None, copy: Path) -> set[int]:
    """Returns the positions of the columns that store fractions as numbers, whose decimal mark is then no guess."""
    rows = _read_sheet(path, name, sheet)
    columns = [column for column in zip(*rows, strict=True) if any(cell != "" for cell in column)]
    with copy.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t").writerows(zip(*columns, strict=True))
    return {position for position, column in enumerate(columns) if any(isinstance(cell, float) for cell in column)}


def _read_sheet(path: Path, name: str, sheet: str | None) -> list[list[Any]]:
    calamine = need("python_calamine", "xlsx", "Reading a workbook")

    def as_shown(cell: Any) -> Any:
        if isinstance(cell, calamine.CellError):
            return cell.value
        return int(cell) if isinstance(cell, float) and cell.is_integer() else cell

    try:
        with path.open("rb") as file:
            workbook = calamine.CalamineWorkbook.from_filelike(file)
        read = partial(workbook.get_sheet_by_name, load_merged_cells=False)
        titles = [each.name for each in workbook.sheets_metadata if sheet or read(each.name).height]
        hidden = [each.name for each in workbook.sheets_metadata if each.visible != calamine.SheetVisibleEnum.Visible]
        if not sheet:
            titles = [title for title in titles if title not in hidden] or titles
        rows = read(choose_one(sheet, titles, name, "sheet")).to_python(skip_empty_area=False, preserve_errors=True)
    except calamine.CalamineError as error:
        raise OutlierError(f"Could not read {name} as a workbook: {error}.") from None
    return [list(map(as_shown, row)) for row in rows]
