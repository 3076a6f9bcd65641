"""A model's margins, worked out from its exported structure."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from core.models.structure import Grove, Structure, Tests
from core.models.worker.flat import CATEGORICAL, ZERO_IS_MISSING
from core.shapley.kernels.bits import decide_categorical, decide_numeric
from core.shapley.kernels.walk import add_margins
from core.work import in_parallel, spans

Columns = Sequence[np.ndarray] | Mapping[int, np.ndarray]  # encoded ones
ROWS_AT_ONCE = 32_768
_LIGHTGBM_ZERO = float(np.float32(1e-35))


def decide(grove: Grove, columns: Columns, rows: slice) -> np.ndarray:
    """Conditions × words: a set bit sends that row left."""
    went_left = np.empty((grove.condition_count, (rows.stop - rows.start + 63) // 64), np.uint64)
    decide_again(grove.tests, columns, rows, went_left)
    return went_left


def decide_again(tests: Iterable[Tests], columns: Columns, rows: slice, went_left: np.ndarray) -> None:
    for test in tests:
        values = np.ascontiguousarray(columns[test.column][rows], float)
        if test.kind == ZERO_IS_MISSING:
            values = np.where(np.abs(values) <= _LIGHTGBM_ZERO, np.nan, values)
        values.flags.writeable = False  # one compiled version then serves every column
        if test.kind == CATEGORICAL:
            decide_categorical(values, test.bounds, test.categories, test.missing_left, went_left[test.first :])
        else:
            decide_numeric(values, test.thresholds, test.missing_left, went_left[test.first :])


def decisions_of(went_left: np.ndarray, row: int) -> np.ndarray:
    return (went_left[:, row >> 6] >> np.uint64(row & 63) & np.uint64(1)).astype(bool)


def linear_columns(structure: Structure) -> np.ndarray:
    return np.flatnonzero(structure.coefficients.any(axis=1))


def margins(structure: Structure, columns: Columns, count: int) -> np.ndarray:
    """Margins × rows."""

    def part(rows: slice) -> np.ndarray:
        found = np.repeat(structure.base[:, None], rows.stop - rows.start, axis=1)
        for column in linear_columns(structure):
            found += structure.coefficients[column][:, None] * columns[column][rows]
        for grove in structure.groves:
            add_margins(grove.nodes, grove.leaves, decide(grove, columns, rows), found)
        return found

    return np.concatenate(list(in_parallel(part, spans(count, ROWS_AT_ONCE // 2))), axis=1)
