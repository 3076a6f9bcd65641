"""Writing tables that are safe to open in a spreadsheet."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from core.errors import InputError
from core.files import replacing

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_PLAIN_NUMBER = r"^[-+]?\d*\.?\d+$"


def _as_text(cells: pa.Array) -> pa.Array:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return cells
    risky = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _PLAIN_NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def _write_csv(chunks: Iterable[pd.DataFrame], stream: IO[bytes]) -> None:
    for index, chunk in enumerate(chunks):
        table = pa.Table.from_pandas(chunk, preserve_index=False)
        safe = pa.table(list(map(_as_text, table.columns)), names=_as_text(pa.array(table.column_names)).to_pylist())
        pyarrow.csv.write_csv(safe, stream, pyarrow.csv.WriteOptions(include_header=index == 0, batch_size=16_384))


def csv_bytes(table: pd.DataFrame) -> bytes:
    stream = io.BytesIO()
    _write_csv([table], stream)
    return stream.getvalue()


def refuse_other_format(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{path.name} must end in .csv or .parquet.")


def write_table(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    """One chunk is in memory at a time, and the file appears only when it is whole."""
    with replacing(path) as draft, draft.open("wb") as stream:
        if path.suffix.lower() == ".csv":
            _write_csv(chunks, stream)
            return
        writer = None
        for chunk in chunks:
            table = pa.Table.from_pandas(chunk, preserve_index=False)
            writer = writer or pyarrow.parquet.ParquetWriter(stream, table.schema)
            writer.write_table(table.cast(writer.schema))
        if writer:
            writer.close()


def workbook_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    import xlsxwriter

    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        bold = book.add_format({"bold": True})
        for title, table in sheets.items():
            sheet = book.add_worksheet(title[:31])
            # Left to itself, the library turns text into formulas and links.
            sheet.add_write_handler(str, lambda page, *cell: page.write_string(*cell))
            sheet.write_row(0, 0, list(map(str, table.columns)), bold)
            cells = (
                table.replace([float("inf"), float("-inf")], ["inf", "-inf"]).astype(object).where(table.notna(), None)
            )
            for row, values in enumerate(cells.itertuples(index=False), 1):
                sheet.write_row(row, 0, values)
            sheet.freeze_panes(1, 0)
            sheet.autofit()
    return stream.getvalue()


def beside(own: pd.DataFrame, users: pd.DataFrame) -> pd.DataFrame:
    """Lossfall's columns and then the user's, of which one that has the same name gets a mark."""
    names, taken = [], {*own.columns, *users.columns}
    for name in users.columns:
        clash = name in own.columns
        while clash and name in taken:
            name = f"{name} (data)"
        names.append(name)
        taken.add(name)
    return pd.concat([own.reset_index(drop=True), users.set_axis(names, axis=1).reset_index(drop=True)], axis=1)
