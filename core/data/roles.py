"""Which columns are the target, the id and the weight."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from core.data.columns import find_columns, listing, looks_like_id
from core.data.values import as_numbers, first_row, is_numeric, key_of, name_key, text_of
from core.errors import InputError
from core.models.model import Model

_TARGET_NAME = re.compile(r"y|y_true|truth|actual|observed|(.*_)?(target|label|class|outcome)|(default|churn|fraud).*")
_WEIGHT_NAME = re.compile(r"((sample|row|case|survey)_?)?weights?")


def spare_columns(table: pd.DataFrame, models: Sequence[Model], taken: Collection[str]) -> list[str]:
    used = set(taken)
    for model in models:
        wanted = [name for name, need in zip(model.columns or (), model.needs) if need["kind"] != "unused"]
        used.update(filter(None, find_columns(wanted, table.columns)))
    return [name for name in table.columns if name not in used]


def target_candidates(table: pd.DataFrame, models: Sequence[Model], taken: Collection[str]) -> list[str]:
    """The columns that could be the target. Where names settle it, there is only one."""
    spare = [name for name in spare_columns(table, models, taken) if not looks_like_id(name)]
    spare = [name for name in spare if not _WEIGHT_NAME.fullmatch(name_key(name))]
    fitting = [name for name in spare if _could_be_target(table[name].head(2000).dropna(), models)] or spare
    return [name for name in fitting if _TARGET_NAME.fullmatch(name_key(name))] or fitting


def _could_be_target(column: pd.Series, models: Sequence[Model]) -> bool:
    if not models:
        return column.nunique() <= 2
    model = min(models, key=lambda each: each.numbered_classes)
    if model.classes is None:
        return is_numeric(column)
    if model.numbered_classes:
        return 0 < column.nunique() <= len(model.classes)
    return (
        column.nunique() <= 4 * len(model.classes)
        and column.map(key_of).isin(set(map(key_of, model.classes))).mean() > 0.5
    )


def only_target(table: pd.DataFrame, models: Sequence[Model], taken: Collection[str]) -> str:
    candidates = target_candidates(table, models, taken)
    if len(candidates) != 1:
        found = f"It could be: {listing(candidates)}" if candidates else "Every column is an input or a score"
        raise InputError(f"Name the column that holds the true outcome, with --target. {found}.")
    return candidates[0]


def propose_id(table: pd.DataFrame, spare: Sequence[str]) -> str | None:
    return next(
        (name for name in spare if looks_like_id(name) and table[name].is_unique and not table[name].hasnans), None
    )


def propose_weight(table: pd.DataFrame, spare: Sequence[str]) -> str | None:
    return next((name for name in spare if _WEIGHT_NAME.fullmatch(name_key(name)) and is_numeric(table[name])), None)


def read_ids(column: pd.Series) -> pd.Series:
    if column.hasnans:
        raise InputError(f"The id column {column.name} is empty in {first_row(column, column.isna())}.")
    if (repeated := column.duplicated()).any():
        value = column[repeated].iloc[0]
        raise InputError(
            f"The id column {column.name} has the duplicate id “{text_of(value)}”: in"
            f" {first_row(column, column == value)} and again in {first_row(column, repeated)}."
        )
    return column if column.dtype.kind in "iuO" else column.map(text_of)


def read_weights(column: pd.Series) -> np.ndarray:
    weights = as_numbers(column).to_numpy(float)
    for wrong, what in ((~np.isfinite(weights), "no finite weight"), (weights < 0, "a negative weight")):
        if wrong.any():
            raise InputError(f"The weight column {column.name} has {what} in {first_row(column, wrong)}.")
    if not weights.any():
        raise InputError(f"Every weight in the column {column.name} is zero.")
    return weights
