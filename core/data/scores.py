"""Scores that are already in the table, standing in for a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.data.columns import find_column, find_columns, listing
from core.data.labels import label_codes, labels_in, position_of, predictions_agree, usual_pair
from core.data.values import as_numbers, first_row, is_numeric, name_key
from core.errors import InputError

PREFIX = "column:"
_SUM_TOLERANCE = 0.02  # scores are often saved rounded


@dataclass(frozen=True)
class ScoreColumns:
    names: tuple[str, ...]

    @classmethod
    def named(cls, text: str, table: pd.DataFrame) -> "ScoreColumns":
        """One column's name, several with commas between them, or the start that several share."""
        if (whole := find_columns([text], table.columns)[0]) is not None:
            return cls((whole,))
        starting = tuple(name for name in table.columns if name_key(name).startswith(name_key(text.rstrip("*"))))
        if "," not in text and len(starting) > 1:
            return cls(starting)
        return cls(tuple(find_column(name, table, "scores") for name in text.split(",")))

    @property
    def title(self) -> str:
        return PREFIX + ",".join(self.names)

    def look_like_predictions(self, table: pd.DataFrame, target: pd.Series) -> bool:
        """Whether they are a regressor's, going by the data alone."""
        if len(self.names) > 1 or not is_numeric(target) or target.nunique() <= 2:
            return False
        few_whole = target.nunique() <= 10 and bool((target.dropna() % 1 == 0).all())
        return not (few_whole and _numbers(table[self.names[0]])[0].max() <= 1)

    def predictions(self, table: pd.DataFrame) -> np.ndarray:
        if len(self.names) > 1:
            raise InputError(f"A regressor's predictions are one column, not {len(self.names)}: {listing(self.names)}.")
        return _numbers(table[self.names[0]])[0][None]

    def probabilities(
        self, table: pd.DataFrame, target: pd.Series, known: Sequence[str], positive: str | None
    ) -> tuple[list[str], np.ndarray]:
        """The classes, and their probabilities. `known` are the classes of a model beside these scores."""
        found = [_numbers(table[name]) for name in self.names]
        scores = np.array([values for values, _ in found])
        size = scores.max() if len(scores) == 1 else np.median(scores.sum(axis=0))
        if size > 2 and not any(signed for _, signed in found):
            scores = scores / 100
        for name, values in zip(self.names, scores):
            if (outside := (values < 0) | (values > 1)).any():
                raise InputError(
                    f"The column {name} must hold probabilities or percentages, but {first_row(table[name], outside)} "
                    f"has {table[name].iloc[outside.argmax()]}."
                )
        labels = list(known) or labels_in(target)
        if len(scores) == 1:
            both = np.concatenate([1 - scores, scores])
            return self._two_classes(labels, target, positive, both, bool(known)), both
        if (off := np.abs(scores.sum(axis=0) - 1) > _SUM_TOLERANCE).any():
            raise InputError(f"The scores in {listing(self.names)} do not sum to 1, first in {first_row(target, off)}.")
        return self._many_classes(labels, target, scores), scores

    def _two_classes(
        self, labels: list[str], target: pd.Series, positive: str | None, both: np.ndarray, known: bool
    ) -> list[str]:
        if len(labels) > 2:
            rarest = target.value_counts().index[-1]
            raise InputError(
                f"One column of scores fits two classes, but {target.name} has {len(labels)}: {listing(labels)}. "
                f"The rarest is “{rarest}”, first in {first_row(target, target == rarest)}. "
                "For more classes, give a column of scores for each."
            )
        pair = usual_pair(labels)
        if positive is not None:
            others = [label for label in pair or labels if position_of(positive, [label]) is None]
            if len(others) < 2:
                return [others[0] if others else f"not {positive}", positive]
            raise InputError(f"There is no class {positive}. The classes are: {listing(labels)}.")
        if pair or (len(labels) == 2 and predictions_agree(label_codes(target, labels), both)):
            return pair or labels
        raise InputError(
            f"It is not clear which of the labels ({listing(labels)}) the column {self.names[0]} scores. "
            "Choose the positive class (--positive on the command line)."
        )

    def _many_classes(self, labels: list[str], target: pd.Series, scores: np.ndarray) -> list[str]:
        keys = [name_key(name) for name in self.names]
        shared = next((size for size in range(len(keys[0])) if len({key[: size + 1] for key in keys}) > 1), 0)
        for start in range(shared, -1, -1):  # the classes' own names may begin alike
            endings = [key[start:] for key in keys]
            positions = [position_of(name_key(label), endings) for label in labels]
            if None not in positions:
                return [labels[positions.index(i)] if i in positions else ending for i, ending in enumerate(endings)]
        if len(labels) == len(keys) and predictions_agree(label_codes(target, labels), scores):
            return labels
        raise InputError(
            f"The columns {listing(self.names)} cannot be matched to the labels {listing(labels)}. "
            "End each column's name with its label."
        )


def _numbers(column: pd.Series) -> tuple[np.ndarray, bool]:
    """The column's values, and whether they carried a percent sign, which is now taken out."""
    signed = not is_numeric(column) and bool(column.astype(str).str.endswith("%").any())
    if signed:
        if (bare := column.notna() & ~column.astype(str).str.endswith("%")).any():
            raise InputError(
                f"The column {column.name} holds percentages, but {first_row(column, bare)} has no % sign."
            )
        column = column.str.rstrip("% \u00a0").str.replace(",", ".") + "e-2"
    values = as_numbers(column).to_numpy(float)
    if not np.isfinite(values).all():
        raise InputError(f"The column {column.name} has no score in {first_row(column, ~np.isfinite(values))}.")
    return values, signed
