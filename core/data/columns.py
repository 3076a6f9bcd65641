"""Matching a table's columns to a model's, and giving each the type that the model was trained on."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from core.data.table import SAVED_INDEX
from core.data.values import (
    as_numbers,
    date_readings,
    first_row,
    is_missing_word,
    is_numeric,
    key_of,
    name_key,
    text_of,
)
from core.errors import InputError
from core.models.model import Model

_ID_NAME = re.compile(r"(.*_)?(id|uuid|key)|id_.*|index|instant|row(_?(no|num|number))?")


class ColumnMismatch(InputError):
    """The table lacks columns that the user may be able to point out under other names."""

    def __init__(self, message: str, model: Model, missing: list[str]) -> None:
        super().__init__(message)
        self.model, self.missing = model, missing


def listing(names: Sequence[Any], most: int = 8) -> str:
    shown = ", ".join(map(str, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def looks_like_id(name: str) -> bool:
    return name == SAVED_INDEX or bool(_ID_NAME.fullmatch(name_key(re.sub(r"(?<=[a-z])(?=I[Dd]$)", "_", name))))


def find_columns(wanted: Sequence[str], available: Collection[str]) -> list[str | None]:
    """Each name as the table spells it, or None."""
    exact, loose = set(available), dict[str, list[str]]()
    for name in available:
        loose.setdefault(name_key(name), []).append(name)
    taken = exact.intersection(wanted)
    found: list[str | None] = []
    for name in wanted:
        alike = [name] if name in exact else [each for each in loose.get(name_key(name), []) if each not in taken]
        if len(alike) > 1:
            raise InputError(f"The columns {listing(alike)} could each be {name}. Rename or remove one.")
        found.append(alike[0] if alike else None)
    return found


def find_column(name: str, table: pd.DataFrame, role: str) -> str:
    (found,) = find_columns([name], table.columns)
    if found is None:
        raise InputError(f"The table has no column {name} for the {role}. It has: {listing(list(table.columns), 30)}.")
    return found


def match_columns(
    model: Model, names: Sequence[str], reserved: Collection[str] = (), mapping: Mapping[str, str] | None = None
) -> list[str | None]:
    """The table's column for each of the model's. None stands for one that is absent and that the model ignores."""
    mapping = mapping or {}
    if model.columns is None:
        return _by_position(model, names, reserved, mapping)
    found = find_columns([mapping.get(name, name) for name in model.columns], names)
    missing = [
        name for name, each, need in zip(model.columns, found, model.needs) if not each and need["kind"] != "unused"
    ]
    if missing:
        message = f"{model.file.name} needs columns that the table lacks: {listing(missing)}."
        raise ColumnMismatch(f"{message} The table has: {listing(names, 12)}.", model, missing)
    used = [name for name in found if name]
    if len(set(used)) < len(used):
        twice = next(name for name in used if used.count(name) > 1)
        raise InputError(f"The column {twice} is given to two of the inputs of {model.file.name}.")
    return found


def _by_position(
    model: Model, names: Sequence[str], reserved: Collection[str], mapping: Mapping[str, str]
) -> list[str | None]:
    positions = [str(position) for position in range(1, model.width + 1)]
    if positions and all(position in mapping for position in positions):
        found = find_columns([mapping[position] for position in positions], names)
        if None not in found and len(set(found)) == len(found):
            return found
    free = [name for name in names if name not in reserved and name != SAVED_INDEX]
    without_ids = [name for name in free if not looks_like_id(name)]
    for candidates in (free, without_ids):
        if len(candidates) == model.width or not model.width:
            return list(candidates)
    raise ColumnMismatch(
        f"{model.file.name} has no column names and takes {model.width} columns in order, but the table offers "
        f"{len(free)}: {listing(free, 12)}.",
        model,
        positions,
    )


def typed_inputs(
    model: Model, table: pd.DataFrame, matched: Sequence[str | None]
) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """The model's input, under the table's names, and for each column the rows whose category it has never seen."""
    columns, unseen = {}, {}
    for index, name in enumerate(matched):
        need = model.needs[index] if model.needs else {"kind": "any"}
        if name is None:
            columns[f"\0absent {index}"] = pd.Series(np.nan, table.index)
        elif need["kind"] == "category":
            columns[name], new = _as_categories(table[name], need, table.attrs.get("missing_words", {}).get(name))
            if new.any():
                unseen[name] = new
        else:
            columns[name] = _CONVERTERS[need["kind"]](table[name])
    return pd.DataFrame({name: column.values for name, column in columns.items()}, copy=False), unseen


def _recoded(column: pd.Series, codes: np.ndarray, values: list[Any]) -> pd.Series:
    """`values` has an entry for each code, and a last one for a gap."""
    new_codes, levels = pd.factorize(pd.Series(values, dtype=object))
    return pd.Series(pd.Categorical.from_codes(new_codes[codes], levels), column.index, name=column.name)


def _as_text(column: pd.Series) -> pd.Series:
    codes, levels = pd.factorize(column)
    return _recoded(column, codes, [*map(text_of, levels), None])


def _as_found(column: pd.Series) -> pd.Series:
    if is_numeric(column) or column.dtype.kind == "M":
        return as_numbers(column) if is_numeric(column) else column
    codes, levels = pd.factorize(column)
    if any(is_missing_word(level) for level in levels) and all(is_missing_word(v) or key_of(v) == v for v in levels):
        numbers = pd.to_numeric(pd.Series([v for v in levels if not is_missing_word(v)], dtype=object), errors="coerce")
        if numbers.notna().all():
            return as_numbers(column)
    # pandas, which will have read the training data, takes these words for gaps.
    gaps = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None")
    return _recoded(column, codes, [*(None if level in gaps else level for level in levels), None])


_CONVERTERS = {"unused": _as_found, "any": _as_found, "number": as_numbers, "text": _as_text}


def with_dates(inputs: pd.DataFrame, model: Model) -> pd.DataFrame | None:
    """The input with dates in place of text where the model's own code gets it, or None if there are none."""
    dated = {}
    for index, (name, column) in enumerate(inputs.items()):
        if (not model.needs or model.needs[index]["kind"] == "any") and isinstance(column.dtype, pd.CategoricalDtype):
            readings = date_readings(list(column.cat.categories))
            if len(readings) > 1:
                raise InputError(_two_readings(column))
            if readings:
                dated[str(name)] = readings[0].take(column.cat.codes.to_numpy(), fill_value=pd.NaT)
    return inputs.assign(**dated) if dated else None


def _two_readings(column: pd.Series) -> str:
    return (
        f"The dates in the column {column.name}, such as “{column.dropna().iloc[0]}” in"
        f" {first_row(column, column.notna())}, could have the day or the month first. Save them as year-month-day."
    )


def _as_categories(column: pd.Series, need: dict[str, Any], missing_word: str | None) -> tuple[pd.Series, np.ndarray]:
    known = need["categories"]
    numbered = all(isinstance(category, int | float) for category in known)
    if numbered:
        column = as_numbers(column)
        if column.dtype == np.float32 and not all(float(category).is_integer() for category in known):
            column = column.astype(str).astype(float)
        return column, (column.notna() & ~column.astype(float).isin([float(each) for each in known])).to_numpy()
    codes, found = pd.factorize(column)
    levels = list(found)
    values = _known_dates(column, levels, known) or _known_spellings(column, codes, levels, known)
    new = np.array([value is None and not is_missing_word(level) for value, level in zip(values, levels)] + [False])
    values = [text_of(level) if is_new else value for value, level, is_new in zip(values, levels, new)]
    typed = _recoded(column, codes, [*values, missing_word if missing_word in known else None])
    if need.get("dates"):
        typed = pd.to_datetime(typed.astype(object), format="mixed", errors="coerce")
    return typed, new[codes]


def _known_spellings(column: pd.Series, codes: np.ndarray, levels: list[Any], known: list[Any]) -> list[Any]:
    exact, loose = {text_of(category): category for category in known}, dict[str, list[Any]]()
    for category in known:
        loose.setdefault(key_of(category), []).append(category)
    values = []
    for code, level in enumerate(levels):
        alike = [exact[text_of(level)]] if text_of(level) in exact else loose.get(key_of(level), [None])
        if len(alike) > 1:
            raise InputError(
                f"In the column {column.name}, “{text_of(level)}” in {first_row(column, codes == code)} could be "
                f"any of the model's categories {listing(alike)}."
            )
        values.append(alike[0])
    return values


def _known_dates(column: pd.Series, levels: list[Any], known: list[Any]) -> list[Any] | None:
    if set(levels) <= set(known) or len(trained := date_readings(known)) != 1:
        return None
    category_on = dict(zip(trained[0], known))
    readings = [[category_on.get(date) for date in dates] for dates in date_readings(levels)]
    readings.sort(key=lambda values: values.count(None))
    if len(readings) == 2 and readings[0].count(None) == readings[1].count(None) and readings[0] != readings[1]:
        raise InputError(_two_readings(column))
    return readings[0] if readings else None
