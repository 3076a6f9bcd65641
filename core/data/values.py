"""What a cell means, however it is spelt."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from core.data.cells import MISSING_WORDS, amounts, reads_two_ways
from core.errors import InputError

_TRUTH = {"true": "1", "false": "0"}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+|\d+,0+)([eE][-+]?\d{1,3})?", re.ASCII)
_DATE = re.compile(r"\d{1,4}[-./ ]\w{1,9}[-./ ]\d{2,4}|[A-Za-z]{3,9} \d{1,2},? \d{4}")


def text_of(value: Any) -> str:
    """A value in full, as a person would type it."""
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)


def key_of(value: Any) -> str:
    """Equal for spellings of one thing, such as 1, 1.0 and TRUE."""
    text = text_of(value).strip().casefold()
    if _NUMBER.fullmatch(text) and len(text) < 16:
        return text_of(float(text.replace(",", ".")))
    return _TRUTH.get(text, text)


def name_key(name: Any) -> str:
    """Equal for spellings of one header. LightGBM writes spaces as underscores."""
    return re.sub(r"[\s_]+", "_", str(name).strip().casefold())


def is_missing_word(value: Any) -> bool:
    return isinstance(value, str) and value.strip().casefold() in (*MISSING_WORDS, "")


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf"


def first_row(column: pd.Series, where: Any) -> str:
    """Where a message points: the first such row, counted among the data rows from 1."""
    position = int(np.argmax(np.asarray(where)))
    label = column.index[position]
    return f"row {(label if isinstance(label, int | np.integer) else position) + 1:,}"


def as_numbers(column: pd.Series) -> pd.Series:
    if is_numeric(column):
        return column if isinstance(column.dtype, np.dtype) else column.astype(float)
    codes, levels = pd.factorize(column)
    if (money := amounts(list(map(str, levels)))) is not None:
        return pd.Series(np.append(money, np.nan)[codes], column.index, name=column.name)
    keys = pd.Series([None if is_missing_word(level) else key_of(level) for level in levels], dtype=object)
    doubtful = np.array([isinstance(level, str) and reads_two_ways(level) for level in levels], bool)
    numbers = pd.to_numeric(keys, errors="coerce").to_numpy(float)
    wrong = np.isnan(numbers) & keys.notna().to_numpy()
    # Among decimal commas, one cell of text makes them all text. That cell is the one to name.
    words = wrong & ~keys.str.fullmatch(r"[-+]?[\d.]*,\d+", na=False).to_numpy(bool) if wrong.any() else wrong
    if (
        not words.any()
        and doubtful.any()
        and all(reads_two_ways(text) or key_of(text).isdigit() for text in map(str, levels))
    ):
        index = int(doubtful.argmax())
        raise InputError(
            f"In the column {column.name}, {first_row(column, codes == index)} has “{levels[index]}”, where the mark "
            "could set off decimals or thousands. Choose the decimal mark (--decimal on the command line)."
        )
    if wrong.any():
        index = int((words if words.any() else wrong).argmax())
        raise InputError(
            f"The column {column.name} must hold numbers, but {first_row(column, codes == index)} has"
            f" “{levels[index]}”."
        )
    return pd.Series(np.append(numbers, np.nan)[codes], column.index, name=column.name)


def date_readings(values: Sequence[Any]) -> list[pd.DatetimeIndex]:
    """Each way in which all the values are dates: none, one, or two if day and month could be swapped."""
    texts = [text_of(value).strip() for value in values]
    if not texts or not all(_DATE.match(text) for text in texts):
        return []
    with warnings.catch_warnings(action="ignore"):
        day_first = (False,) if texts[0][:4].isdigit() else (True,) if "." in texts[0][:3] else (False, True)
        formats = {guess_datetime_format(texts[0], dayfirst=choice) for choice in day_first}
        formats = {"ISO8601"} if re.match(r"\d{4}-\d", texts[0]) else formats
        found = [
            pd.to_datetime(texts, format=each, errors="coerce", utc=True) for each in sorted(filter(None, formats))
        ]
    found = [dates.tz_localize(None) for dates in found if not dates.hasnans]
    return found[:1] if len(found) == 2 and found[0].equals(found[1]) else found
