"""Matching the table's labels to each model's own class order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from core.data.columns import listing
from core.data.values import first_row, is_missing_word, key_of, text_of
from core.errors import InputError

# Labels whose order is plain: the second is the event.
_PAIRS = (("0", "1"), ("no", "yes"), ("n", "y"), ("f", "t"), ("-1", "1"), ("negative", "positive"), ("нет", "да"))


class UnknownClassOrder(InputError):
    """A model numbers its classes, and the data does not settle which label each number stands for."""

    def __init__(self, message: str, labels: list[str], count: int) -> None:
        super().__init__(message)
        self.labels, self.count = labels, count


def in_order(labels: Sequence[Any]) -> list[str]:
    """Distinct labels as text, sorted as a label encoder sorts them."""
    texts = list({key_of(label): text_of(label) for label in reversed(labels)}.values())
    numbers = pd.to_numeric(pd.Series([key_of(text) for text in texts], dtype=object), errors="coerce")
    return sorted(texts) if numbers.hasnans else [texts[index] for index in np.argsort(numbers.to_numpy())]


def labels_in(column: pd.Series) -> list[str]:
    return in_order([label for label in column.dropna().unique() if not is_missing_word(label)])


def position_of(label: Any, classes: Sequence[Any]) -> int | None:
    for spelling in (text_of, key_of):
        spelt = [spelling(each) for each in classes]
        if spelling(label) in spelt:
            return spelt.index(spelling(label))
    return None


def class_position(label: Any, classes: Sequence[Any]) -> int:
    found = position_of(label, classes)
    if found is None:
        raise InputError(
            f"There is no class {text_of(label)}. The classes are: {listing(list(map(text_of, classes)))}."
        )
    return found


def label_codes(column: pd.Series, classes: Sequence[Any]) -> np.ndarray:
    """Each row's position among the classes, or -1 for a row without a label."""
    codes, levels = pd.factorize(column)
    positions = []
    for code, level in enumerate(levels):
        found = position_of(level, classes)
        if found is None and not is_missing_word(level):
            raise InputError(
                f"The column {column.name} has the label “{text_of(level)}”, first in"
                f" {first_row(column, codes == code)}. The model knows only: {listing(list(map(text_of, classes)))}."
            )
        positions.append(-1 if found is None else found)
    return np.array([*positions, -1])[codes]


def usual_pair(labels: Sequence[str]) -> list[str] | None:
    """The negative and the positive label, if the labels are (part of) a pair like no and yes."""
    for pair in _PAIRS:
        if all(key_of(label) in pair for label in labels):
            return [next((label for label in labels if key_of(label) == key), key) for key in pair]
    return None


def name_numbered_classes(name: str, column: pd.Series, probabilities: np.ndarray, others: Sequence[str]) -> list[str]:
    """The label behind each class of a model that keeps only their numbers. `others` are another model's classes."""
    count, labels = len(probabilities), labels_in(column)
    numbers = [str(number) for number in range(count)]
    spelt = column.map({level: key_of(level) for level in column.dropna().unique()}).dropna()
    # With a stray label among the numbers, the numbers still hold, and that label is reported.
    if (
        not labels
        or set(map(key_of, labels)) <= set(numbers)
        or (len(labels) > count and spelt.isin(numbers).mean() > 0.9)
    ):
        return [next((label for label in labels if key_of(label) == number), number) for number in numbers]
    if count == 2 and (pair := usual_pair(labels)):
        return pair
    guess = in_order(others) if len(others) == count else labels
    if len(guess) != count:
        raise UnknownClassOrder(
            f"{name} has {count} classes without names, but the column {column.name} has {len(labels)} labels: "
            f"{listing(labels)}.",
            labels,
            count,
        )
    if not predictions_agree(label_codes(column, guess), probabilities):
        raise UnknownClassOrder(
            f"{name} numbers its classes, and its predictions do not fit the labels in sorted order"
            f" ({listing(guess)}).",
            guess,
            count,
        )
    return guess


def predictions_agree(codes: np.ndarray, probabilities: np.ndarray) -> bool:
    """Whether no other pairing of labels with classes would fit the predictions better."""
    from scipy.optimize import linear_sum_assignment

    present = np.unique(codes[codes >= 0])
    fit = np.array([probabilities[:, codes == code].mean(axis=1) for code in present])
    best = fit[linear_sum_assignment(fit, maximize=True)].sum()
    return bool(fit[np.arange(len(present)), present].sum() >= best - 1e-12)
