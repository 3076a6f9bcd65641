"""Finding the table in an Excel workbook."""

import datetime
import io
import zipfile
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook

from core.data.layout import HEAD_ROWS, find_header
from core.errors import InputError
from core.files import refuse_oversize


def open_workbook(content: bytes) -> CalamineWorkbook:
    if content.startswith(b"mimetypeapplication/vnd.oasis", 30):  # its reader cannot see merged cells
        raise InputError("It is an OpenDocument file. Save it as Excel or CSV.")
    if content.startswith(b"PK"):
        refuse_oversize("Unpacked, it", sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()))
    return CalamineWorkbook.from_filelike(io.BytesIO(content))


def sheet_with_table(workbook: CalamineWorkbook, chosen: str | None) -> CalamineSheet:
    listed = ", ".join(workbook.sheet_names)
    if chosen is not None and chosen not in workbook.sheet_names:
        raise InputError(f"It has no sheet called {chosen}. Its sheets are: {listed}.")
    names = [chosen] if chosen else workbook.sheet_names
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=True) for name in names]
    sheets = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1] or sheets[:1]  # not a cover page
    if len(sheets) > 1:
        raise InputError(f"It has several sheets with tables. Choose one (--sheet on the command line): {listed}.")
    return sheets[0]


def header_and_columns(sheet: CalamineSheet) -> tuple[list[str], list[Any]]:
    top, left = sheet.start or (0, 0)
    rows = {number: row for number, row in enumerate(sheet.to_python(), top) if any(cell != "" for cell in row)}
    if not rows:
        raise InputError("The sheet is empty.")
    numbers = list(rows)
    head = [[_cell_text(cell) for cell in rows[number]] for number in numbers[:HEAD_ROWS]]
    header = find_header(head)
    if header + 1 == len(rows):
        raise InputError("It has a header but no rows.")
    # A cell that is merged down a column stands for each of its rows, but only the first holds the value.
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if first in rows and first > numbers[header] and 0 <= column - left < sheet.width:
            for number in range(first + 1, min(last, numbers[-1]) + 1):
                if number in rows:
                    rows[number][column - left] = rows[first][column - left]
    return head[header], [_column(cells) for cells in zip(*(rows[number] for number in numbers[header + 1 :]))]


def _column(cells: tuple[Any, ...]) -> Any:
    if all(type(cell) in (int, float) or cell == "" for cell in cells):
        numbers = np.array([np.nan if cell == "" else cell for cell in cells], float)
        whole = (numbers == numbers.round()).all() and np.abs(numbers).max() < 2**53
        return pa.array(numbers.astype(np.int64) if whole else numbers, from_pandas=True)
    return pa.array([_cell_text(cell) or None for cell in cells], pa.string())


def _cell_text(cell: Any) -> str:
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()
