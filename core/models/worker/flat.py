"""The form that every library's model is brought into: flat trees or coefficients, and a link."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from core.errors import InputError

# A link is a nest of {"op": ..., "of": ...} steps from margins to outputs. core.models.links evaluates it.
Link = dict[str, Any]
NUMERIC, ZERO_IS_MISSING, CATEGORICAL = 0, 1, 2


class Unsupported(Exception):
    """The model has no flat form. The message says why, for the user."""


@dataclass
class Tree:
    """Node 0 is the root, and a leaf has left = -1. A row goes left if x <= threshold, both in float64."""

    left: np.ndarray
    right: np.ndarray
    column: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    value: np.ndarray  # nodes × the margins that the tree adds to
    gain: np.ndarray
    first_margin: int = 0
    kind: np.ndarray | None = None
    left_categories: dict[int, np.ndarray] = field(default_factory=dict)


@dataclass
class Flat:
    """One estimator: margins = base + trees + coefficients · row."""

    base: np.ndarray
    response: Callable[[Link], Link]
    has_margin: bool
    trees: list[Tree] = field(default_factory=list)
    coefficients: np.ndarray | None = None  # columns × margins
    single_precision: bool = False
    # From the estimator's input to the numbers that its trees test, where those differ.
    prepare: Callable[[Any], Any] | None = None
    # The input column behind each of those numbers, where they are moved.
    column_order: np.ndarray | None = None
    absent_is_missing: bool = False


def step(op: str, of: Link, **settings: Any) -> Link:
    return {"op": op, "of": of, **settings}


def chain(*ops: str, scale: float = 1.0) -> Callable[[Link], Link]:
    def apply(link: Link) -> Link:
        if scale != 1:
            link = step("affine", link, scale=scale, shift=0.0)
        for op in ops:
            link = step(op, link)
        return link

    return apply


def for_float32(threshold: np.ndarray) -> np.ndarray:
    """The limit T for which x <= T says the same as float32(x) <= threshold."""
    with np.errstate(over="ignore", invalid="ignore"):
        below = threshold.astype(np.float32)
        below = np.where(below > threshold, np.nextafter(below, np.float32(-np.inf)), below)
        middle = (below.astype(float) + np.nextafter(below, np.float32(np.inf)).astype(float)) / 2
        limit = np.where(middle.astype(np.float32) == below, middle, np.nextafter(middle, -np.inf))
    return np.where(np.isfinite(middle), limit, threshold)


def members_of(bitset: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.unpackbits(np.ascontiguousarray(bitset, "<u4").view(np.uint8), bitorder="little"))


def check_tree(left: np.ndarray, right: np.ndarray, column: np.ndarray, width: int) -> None:
    """Refuse arrays that would lead a walk from the root out of bounds or in a circle."""
    splits = left != -1
    children = np.concatenate([left[splits], right[splits]])
    sound = (
        len(left) == len(right) == len(column) > 0
        and np.all((children > 0) & (children < len(left)))
        and np.all(np.bincount(children) <= 1)
        and np.all((column[splits] >= 0) & (column[splits] < width))
    )
    if not sound:
        raise InputError("One of its trees is damaged: a node points to a node or a column that it cannot have.")


def category_codes(rows: Any) -> Any:
    """A frame's categorical columns as their codes, with NaN for a missing one, as the boosting libraries read them."""
    if not hasattr(rows, "select_dtypes"):
        return rows
    coded = {name: column.cat.codes for name, column in rows.select_dtypes("category").items()}
    rows = rows.copy(deep=False)
    for name, codes in coded.items():
        rows[name] = codes.where(codes >= 0)
    return rows
