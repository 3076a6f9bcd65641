"""Groups of rows: conditions on a column, and a column cut into a few readable bins."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from core import words
from core.data.values import is_numeric, text_of
from core.errors import InputError

_MOST_LEVELS, _NUMERIC_BINS, _SAMPLE = 12, 8, 50_000


@dataclass(frozen=True)
class Condition:
    """A range that holds `low` and stops short of `high`, or else a list of values, in which "" is a gap."""

    column: str
    low: float | None = None
    high: float | None = None
    values: tuple[str, ...] = ()
    negated: bool = False

    def holds(self, table: pd.DataFrame) -> np.ndarray:
        if self.column not in table or not (self.values or is_numeric(table[self.column])):
            raise InputError(f"The table has no column {self.column} of the kind that this group of rows needs.")
        column = table[self.column]
        if self.values:
            codes, levels = pd.factorize(column)
            found = np.array([text_of(level) in self.values for level in [*levels, None]])[codes]
        else:
            values = column.to_numpy(float)
            found = values >= (-np.inf if self.low is None else self.low)
            found &= True if self.high is None else values < self.high
        return found != self.negated

    def range_text(self, spell: Callable[[str], str] = words.cell) -> str:
        if self.values:
            listed = " or ".join(map(spell, self.values[:4])) + "…" * (len(self.values) > 4)
            return "any other" if self.negated and len(self.values) > 4 else "not " * self.negated + listed
        low, high = (None if end is None else words.cell(end) for end in (self.low, self.high))
        if low is None:
            return f"under {high}" if high else "any number"
        return f"{low} to under {high}" if high else f"{low} or more"

    def __str__(self) -> str:
        return f"{self.column} is {self.range_text()}"


@dataclass(frozen=True)
class Bins:
    codes: np.ndarray
    conditions: list[Condition]
    edges: np.ndarray  # between the ordered bins, which come first; empty for categories


def bins_of(column: pd.Series, most_levels: int = _MOST_LEVELS) -> Bins:
    name, sample = str(column.name), column.iloc[:: max(1, len(column) // _SAMPLE)].dropna()
    numeric = column.dtype.kind in "iuf"
    if numeric and (sample.nunique() > _MOST_LEVELS or column.nunique() > _MOST_LEVELS):
        edges = _round_edges(sample.to_numpy(float))
        values = column.to_numpy(float)
        codes = np.zeros(len(values), np.int16)
        for edge in edges:
            codes += values >= edge
        ends = [None, *edges.tolist(), None]
        conditions = [Condition(name, low, high) for low, high in pairwise(ends)]
        if column.hasnans:
            codes[np.isnan(values)] = len(conditions)
            conditions.append(Condition(name, values=("",)))
        return Bins(codes, conditions, edges)
    codes, found = pd.factorize(column, sort=numeric)
    counts = np.bincount(codes + 1, minlength=len(found) + 1)[1:]
    kept = np.arange(len(found)) if numeric else np.argsort(-counts, kind="stable")[:most_levels]
    texts = [text_of(found[index]) for index in kept] + [""] * column.hasnans
    conditions = [Condition(name, values=(text,)) for text in texts]
    places = np.full(len(found) + 1, len(texts), np.int16)
    places[kept], places[-1] = np.arange(len(kept)), len(kept)
    if len(kept) < len(found):
        conditions.append(Condition(name, values=tuple(texts), negated=True))
    return Bins(places[codes], conditions, np.asarray(found[1:], float) if numeric else np.zeros(0))


def _round_edges(values: np.ndarray) -> np.ndarray:
    """Quantiles, with as few digits as keep them apart."""
    values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    exact = np.unique(np.quantile(values, np.arange(1, _NUMERIC_BINS) / _NUMERIC_BINS, method="higher"))
    exact = exact[exact > values.min()] if exact[-1] > values.min() else np.unique(values)[1:2]
    for digits in range(2, 16):
        edges = np.array([float(f"{edge:.{digits}g}") for edge in exact])
        if (np.abs(edges - exact) <= np.diff(exact, prepend=values.min()).min(initial=np.inf) / 3).all():
            return edges
    return exact
