"""Reading a table from CSV, TSV, gzip, Parquet or Excel."""

import csv
import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Sequence
from itertools import islice
from typing import Any

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineError

from core.data.cells import typed_frame
from core.data.layout import HEAD_ROWS, Layout, find_layout, is_total_row
from core.data.sheets import header_and_columns, open_workbook, sheet_with_table
from core.errors import InputError
from core.files import MAX_FILE_BYTES, File, refuse_oversize

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 20_000_000, 20_000, 1_000_000_000
SAVED_INDEX = "saved index"
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "cp1251"]
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, CalamineError, pa.ArrowException, csv.Error)


def load_table(
    source: File | str | os.PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """The file's table. The options are for files that leave their sheet, encoding or decimal mark in doubt."""
    file = File.of(source)
    try:
        return _without_row_numbers(_read(file.content, sheet, encoding, decimal))
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from error
    except _DAMAGE as error:
        raise InputError(f"{file.name} cannot be read. It may be cut short or damaged: {str(error)[:200]}") from error


def sheet_names(file: File) -> list[str]:
    try:
        return open_workbook(file.content).sheet_names if file.content.startswith(_WORKBOOKS) else []
    except _DAMAGE:
        return []  # load_table names the cause


def _read(content: bytes, sheet: str | None, encoding: str | None, decimal: str | None) -> pd.DataFrame:
    if content.startswith(b"\x1f\x8b"):
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_FILE_BYTES + 1)
        refuse_oversize("Unpacked, it", len(content))
    if content.startswith(b"PAR1"):
        return _parquet(content)
    if content.startswith(_WORKBOOKS):
        found = sheet_with_table(open_workbook(content), sheet)
        _refuse_past_limits(found.height, found.width)
        return typed_frame(_named(*header_and_columns(found)), "", decimal)
    content = _as_utf8(content, encoding)
    lines = list(islice(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), 20 * HEAD_ROWS))
    if not lines:
        raise InputError("The file is empty.")
    layout = find_layout(lines)
    _refuse_past_limits(content.count(b"\n") - layout.lines_above_data, len(layout.names))
    start = len("".join(lines[: layout.lines_above_data]).encode())
    return typed_frame(_named(layout.names, _text_columns(content, start, layout)), layout.separator, decimal)


def _as_utf8(content: bytes, encoding: str | None) -> bytes:
    name = encoding or chardet.detect(content, max_bytes=len(content) or 1, include_encodings=_ENCODINGS)["encoding"]
    if name is None:
        raise InputError("It is not a table. Lossfall reads CSV, TSV, gzip, Parquet and Excel files.")
    try:
        return content.decode(name).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError) as error:
        raise InputError(f"It cannot be read as {name} text. It may be cut short, or in another encoding.") from error


def _refuse_past_limits(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"It has {count:,} {what}. The limit is {limit:,}.")


def _text_columns(content: bytes, start: int, layout: Layout) -> list[Any]:
    separator, width = layout.separator, len(layout.names)
    body = memoryview(content)[start:]
    if not re.search(rb"\S", body):
        raise InputError("It has a header but no rows.")
    quoted = content.find(b'"', start) >= 0
    if quoted and f'{separator} "'.encode() in content:
        # Arrow takes a quote after a space as text. Quoted cells are matched whole, so nothing inside them changes.
        mark = re.escape(separator).encode()
        body = memoryview(re.sub(rb'(?<![^%b\n]) *("(?:[^"]|"")*")' % mark, rb"\1", body))
    odd_rows = []

    def skip_if_empty(row: Any) -> str:
        if row.text.strip(f'{separator}" \t\x1a'):
            odd_rows.append(row)
            return "error"
        return "skip"

    keys = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(body)),
            pyarrow.csv.ReadOptions(column_names=keys, block_size=1 << 24),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted, invalid_row_handler=skip_if_empty),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid as error:
        if not odd_rows:
            raise
        raise InputError(_first_odd_row(bytes(body), layout)) from error
    last_cell = table.column(width - 1)[-1].as_py() if len(table) else None
    if quoted and last_cell and "\n" in last_cell and content.count(b'"', start) % 2:
        raise InputError(f"Row {len(table)} opens a quote in the column {layout.names[-1]} that is never closed.")
    return list(table.columns)


def _first_odd_row(body: bytes, layout: Layout) -> str:
    """Arrow reads in parallel, so it knows neither the row's number nor whether it is the first."""
    reader = csv.reader(io.TextIOWrapper(io.BytesIO(body), "utf-8", newline=""), delimiter=layout.separator)
    rows = enumerate((row for row in reader if "".join(row).strip()), 1)
    width = len(layout.names)
    number, row = next(((number, row) for number, row in rows if len(row) != width), (0, []))
    found = f"Row {number} has {len(row)} cells, but the header has {width}"
    if len(row) > width:
        return f"{found}. A cell may hold the separator without quotes around it."
    cause = (
        "A cell or a closing quote may be missing"
        if next(rows, None)
        else "The file may be cut short, or end in a note"
    )
    return f"{found}: it stops before the column {layout.names[len(row)]}. {cause}."


def _named(names: Sequence[str], columns: list[Any]) -> dict[str, Any]:
    """The columns under their names, without empty rows, a closing row of totals, or empty unnamed columns."""
    filled = np.zeros(len(columns[0]), bool)
    for column in columns:
        if not filled.all():
            filled |= _filled(column)
    if not filled.any():
        raise InputError("It has a header but no rows.")
    last = len(filled) - 1 - int(filled[::-1].argmax())
    filled[last] = filled.sum() == 1 or not is_total_row([column[last].as_py() for column in columns])
    named: dict[str, Any] = {}
    for position, (name, column) in enumerate(zip(names, columns), 1):
        if not name or re.fullmatch(r"Unnamed: \d+|__index_level_0__", name):
            if not _filled(column).any():
                continue
            name = SAVED_INDEX if not named or name.startswith("__") else f"unnamed column {position}"
        if name in named:
            raise InputError(f"The header names the column {name} twice, the second time as column {position}.")
        named[name] = column if filled.all() else column.filter(filled)
    return named


def _filled(column: Any) -> np.ndarray:
    if pa.types.is_string(column.type):
        return np.asarray(pc.not_equal(pc.utf8_trim_whitespace(column), "").fill_null(False))
    return np.asarray(column.is_valid())


def _without_row_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    index = frame.get(SAVED_INDEX)
    counts_rows = (
        index is not None and index.dtype.kind == "i" and index.iloc[0] in (0, 1) and (np.diff(index) == 1).all()
    )
    return frame.drop(columns=SAVED_INDEX) if counts_rows else frame


def _parquet(content: bytes) -> pd.DataFrame:
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
    facts = file.metadata
    _refuse_past_limits(facts.num_rows, facts.num_columns)
    refuse_oversize("Unpacked, it", sum(facts.row_group(i).total_byte_size for i in range(facts.num_row_groups)) // 4)
    table = file.read()
    columns = _named([name.strip() for name in table.column_names], [_simple(column) for column in table.columns])
    return pd.DataFrame({name: column.to_pandas(date_as_object=False) for name, column in columns.items()}, copy=False)


def _simple(column: Any) -> Any:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return column.cast(kind.value_type)
    if pa.types.is_decimal(kind) or pa.types.is_null(kind) or (pa.types.is_boolean(kind) and column.null_count):
        return column.cast(pa.float64())
    if pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_time(kind) or pa.types.is_duration(kind):
        return pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
    return pc.local_timestamp(column) if pa.types.is_timestamp(kind) and kind.tz else column
