"""A table, its labels and one or two models' answers: what every page and command starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from core.data import roles
from core.data.columns import find_column, listing, match_columns
from core.data.labels import (
    class_position,
    in_order,
    label_codes,
    labels_in,
    name_numbered_classes,
    position_of,
    usual_pair,
)
from core.data.rows import Rows
from core.data.scores import ScoreColumns
from core.data.table import load_table
from core.data.values import as_numbers, first_row, key_of, text_of
from core.errors import InputError
from core.files import File
from core.loss.rows import EPSILON, row_loss
from core.models.model import Model
from core.work import Progress, in_parallel, remembered, silent

Source = Model | ScoreColumns


@dataclass(frozen=True)
class Choices:
    """What the user says about the table. None leaves it to the data, or does without."""

    target: str | None = None
    id: str | None = None
    weight: str | None = None
    positive: str | None = None
    classes: tuple[str, ...] = ()  # the labels behind a model's numbered classes
    mapping: tuple[tuple[str, str], ...] = ()  # a model's column, and the table's name for it


@dataclass(eq=False)
class Scorer:
    """One model, or columns of scores, with its answers for every row of the table."""

    letter: str
    source: Source
    rows: Rows | None = None
    matched: Sequence[str | None] = ()
    own_classes: Sequence[str] = ()
    response: np.ndarray | None = None  # the study's classes × rows, or one row of predictions
    decision: np.ndarray | None = None

    @property
    def title(self) -> str:
        return self.source.file.name if isinstance(self.source, Model) else self.source.title

    def to_classes(self, classes: Sequence[str]) -> np.ndarray:
        """Where each of its own classes stands among the study's."""
        return np.array([class_position(label, classes) for label in self.own_classes], int)


class Study:
    """`labelled` lists the rows that are scored. `truth`, `shares` and the losses cover those rows only."""

    def __init__(
        self,
        table: pd.DataFrame,
        sources: Sequence[Source],
        choices: Choices,
        progress: Progress = silent,
        labelled: bool = True,
    ) -> None:
        """With `labelled` off, a table without a target is fine: it can be explained, though not scored."""
        self.table = table
        self.reference_tables: dict[str, pd.DataFrame] = {}  # second files, by SHA-256
        self.choices = choices = _settled(table, sources, choices, labelled)
        self.ids = roles.read_ids(table[choices.id]) if choices.id else pd.Series(np.arange(1, len(table) + 1))
        self.weights = roles.read_weights(table[choices.weight]) if choices.weight else None
        target = table[choices.target] if choices.target else pd.Series(np.nan, table.index, name="target")
        self.scorers = [self._bound(letter, source, sources) for letter, source in zip("AB", sources)]
        self.classifies = _classifies(table, sources, target)
        _predict([scorer.rows for scorer in self.scorers if scorer.rows], progress)
        self.classes: list[str] = []
        self.positive = 0
        if self.classifies:
            self._score_classes(target)
            self.labels = label_codes(target, self.classes)
            self.labelled = np.flatnonzero(self.labels >= 0)
        else:
            self._score_numbers()
            self.labels = as_numbers(target).to_numpy(float)
            if np.isinf(self.labels).any():
                raise InputError(f"The column {target.name} is infinite in {first_row(target, np.isinf(self.labels))}.")
            self.labelled = np.flatnonzero(~np.isnan(self.labels))
        self.truth = self.labels[self.labelled]
        weights = np.ones(len(self.labelled)) if self.weights is None else self.weights[self.labelled]
        if labelled and not weights.any():
            raise InputError(f"No row has a label in the column {target.name} and a weight above zero.")
        self.shares = weights / weights.sum()

    def _bound(self, letter: str, source: Source, sources: Sequence[Source]) -> Scorer:
        if not isinstance(source, Model):
            return Scorer(letter, source)
        choices = self.choices
        reserved = [*filter(None, (choices.target, choices.id, choices.weight)), *score_names(sources)]
        matched = match_columns(source, list(self.table.columns), reserved, dict(choices.mapping))
        return Scorer(letter, source, _rows(self.table, source, tuple(matched)), matched)

    def _score_numbers(self) -> None:
        for scorer in self.scorers:
            if isinstance(scorer.source, ScoreColumns):
                scorer.response = scorer.source.predictions(self.table)
            elif scorer.rows:
                scorer.response = scorer.rows.outputs("response").response

    def _score_classes(self, target: pd.Series) -> None:
        known: list[str] = []
        # Named classes come first, since they help to name numbered ones and columns of scores.
        for scorer in sorted(self.scorers, key=lambda each: getattr(each.source, "numbered_classes", 2)):
            self._read_classes(scorer, target, known)
            if known and not any(position_of(label, known) is not None for label in scorer.own_classes):
                raise InputError(
                    f"The models have different classes: {listing(known)} and {listing(scorer.own_classes)}."
                )
            known += [label for label in scorer.own_classes if position_of(label, known) is None]
        ordered = in_order(known)
        self.classes = (len(known) == 2 and usual_pair(known)) or (
            ordered if len(ordered) == len(known) else sorted(known)
        )
        chosen = self.choices.positive
        self.positive = len(self.classes) - 1 if chosen is None else class_position(chosen, self.classes)
        for scorer in self.scorers:
            places = scorer.to_classes(self.classes)
            assert scorer.decision is not None
            scorer.decision = places[scorer.decision]
            scorer.response = None if scorer.response is None else self.in_class_order(scorer, scorer.response)

    def _read_classes(self, scorer: Scorer, target: pd.Series, known: list[str]) -> None:
        source, given = scorer.source, self.choices.classes
        if isinstance(source, ScoreColumns):
            scorer.own_classes, scorer.response = source.probabilities(self.table, target, known, self.choices.positive)
        else:
            assert scorer.rows
            assert source.classes
            outputs = scorer.rows.outputs("response")
            scorer.response, scorer.decision = outputs.response, outputs.decision
            scorer.own_classes = [text_of(label) for label in source.classes]
            counts = list(map(key_of, source.classes)) == list(map(str, range(len(source.classes))))
            if counts and given:
                if len(set(map(key_of, given))) != len(source.classes):
                    raise InputError(
                        f"{scorer.title} has {len(source.classes)} classes, which {listing(given)} do not name."
                    )
                scorer.own_classes = list(given)
            elif outputs.response is not None and source.numbered_classes:
                scorer.own_classes = name_numbered_classes(scorer.title, target, outputs.response, known)
            elif counts and len(source.classes) == 2 and (pair := usual_pair(labels_in(target))) and "-1" not in pair:
                scorer.own_classes = pair
        if scorer.decision is None and scorer.response is not None:
            scorer.decision = scorer.response.argmax(axis=0)

    def in_class_order(self, scorer: Scorer, response: np.ndarray) -> np.ndarray:
        """A model's own probabilities in the study's class order. A class that it lacks gets zero."""
        places = scorer.to_classes(self.classes)
        if not self.classifies or np.array_equal(places, np.arange(len(self.classes))):
            return response
        ordered = np.zeros((len(self.classes), response.shape[1]))
        ordered[places] = response
        return ordered

    @cached_property
    def scored(self) -> list[Scorer]:
        """The scorers that have a loss: a classifier without probabilities has none."""
        return [scorer for scorer in self.scorers if scorer.response is not None]

    @cached_property
    def explainable(self) -> list[Scorer]:
        return [scorer for scorer in self.scorers if scorer.rows]

    @cached_property
    def features(self) -> list[str]:
        """The columns that the models read or, with scores alone, all that have no other role."""
        used = {name for scorer in self.scorers for name in scorer.matched}
        roled = {
            self.choices.target,
            self.choices.id,
            self.choices.weight,
            *score_names([s.source for s in self.scorers]),
        }
        return [
            name
            for name in self.table.columns
            if (name in used if used else name not in roled) and name != self.choices.target
        ]

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def loss_name(self) -> str:
        return "log loss" if self.classifies else "squared error"

    def response(self, scorer: Scorer) -> np.ndarray:
        """Its probabilities or predictions for the labelled rows."""
        assert scorer.response is not None
        return scorer.response if len(self.labelled) == len(self.table) else scorer.response[:, self.labelled]

    @remembered()
    def losses(self, scorer: Scorer) -> np.ndarray:
        return row_loss(self.response(scorer), self.truth, self.classifies)

    def true_class_probability(self, scorer: Scorer) -> np.ndarray:
        return self.response(scorer)[self.truth, np.arange(len(self.truth))]

    def clipped(self, scorer: Scorer) -> np.ndarray:
        """The labelled rows whose outcome the model called impossible."""
        return self.true_class_probability(scorer) < EPSILON if self.classifies else np.zeros(len(self.truth), bool)

    @remembered()
    def decisions(self, scorer: Scorer, threshold: float | None) -> np.ndarray:
        """The class it picks for each labelled row: by its own rule, or the positive one from the threshold up."""
        assert scorer.decision is not None
        if threshold is None or scorer.response is None:
            return scorer.decision[self.labelled]
        response = self.response(scorer)
        others = np.delete(np.arange(len(self.classes)), self.positive)
        return np.where(response[self.positive] >= threshold, self.positive, others[response[others].argmax(axis=0)])

    def spread(self, values: np.ndarray, gap: float = np.nan) -> np.ndarray:
        """Values of the labelled rows, laid out over all rows."""
        if len(self.labelled) == len(self.table):
            return values
        whole = np.full(len(self.table), gap, np.result_type(values, np.min_scalar_type(gap)))
        whole[self.labelled] = values
        return whole

    def add_reference(self, file: File) -> str:
        if file.sha256 not in self.reference_tables:
            self.reference_tables[file.sha256] = load_table(file)
        return file.sha256

    def outcome(self, output: int) -> str:
        """A class, or a regressor's target, as it reads in a sentence. A bare 1 or yes needs its column."""
        if not self.classifies:
            return str(self.choices.target)
        label = self.classes[output]
        bare = key_of(label).lstrip("-").isdigit() or usual_pair([label])
        return f"{self.choices.target} = {label}" if bare and self.choices.target else label

    def id_of(self, row: int) -> str:
        return text_of(self.ids.iloc[row])

    def label_of(self, row: int) -> str | None:
        label = self.labels[row]
        if self.classifies:
            return self.classes[label] if label >= 0 else None
        return None if np.isnan(label) else text_of(label)

    def row_of(self, wanted: str) -> int:
        whole = self.ids.dtype.kind in "iu"
        text = wanted.strip()
        found = np.flatnonzero(self.ids == (int(text) if whole and text.removeprefix("-").isdecimal() else text))
        if not len(found):
            raise InputError(f"No row has the id {wanted}.")
        return int(found[0])


@remembered(2)
def _rows(table: pd.DataFrame, model: Model, matched: tuple[str | None, ...]) -> Rows:
    """Kept with the table, so that another target or a second model does not make this one predict again."""
    return Rows.of(model, table, matched)


def score_names(sources: Sequence[Source]) -> list[str]:
    return [name for source in sources if isinstance(source, ScoreColumns) for name in source.names]


def propose(table: pd.DataFrame, sources: Sequence[Source], given: Choices) -> Choices:
    """A first guess at what is not given, for a page on which the user sees it and can change it."""
    models = [source for source in sources if isinstance(source, Model)]
    taken = [*score_names(sources), *filter(None, (given.target, given.id, given.weight))]
    spare = roles.spare_columns(table, models, taken)
    target = given.target or next(reversed(roles.target_candidates(table, models, taken)), None)
    # Without column names, a column called "weight" may well be one of the model's inputs.
    weight = roles.propose_weight(table, spare) if all(model.columns for model in models) else None
    return replace(given, target=target, id=given.id or roles.propose_id(table, spare), weight=given.weight or weight)


def _settled(table: pd.DataFrame, sources: Sequence[Source], choices: Choices, labelled: bool) -> Choices:
    named = {"target": choices.target, "id": choices.id, "weight": choices.weight}
    found = {role: find_column(name, table, role) for role, name in named.items() if name is not None}
    if "target" not in found:
        models = [source for source in sources if isinstance(source, Model)]
        taken = [*found.values(), *score_names(sources), *(name for _, name in choices.mapping)]
        for model in models:  # a missing column is the better message, since it may look like a target
            if model.columns:
                match_columns(model, list(table.columns), (), dict(choices.mapping))
        if labelled:
            found["target"] = roles.only_target(table, models, taken)
        elif any(model.columns is None and model.width < len(table.columns) - len(taken) for model in models):
            found.update(zip(["target"], reversed(roles.target_candidates(table, models, taken))))
    return replace(choices, target=found.get("target"), id=found.get("id"), weight=found.get("weight"))


def _classifies(table: pd.DataFrame, sources: Sequence[Source], target: pd.Series) -> bool:
    kinds = {source.classes is not None for source in sources if isinstance(source, Model)}
    if len(kinds) > 1:
        raise InputError("One model is a classifier and the other a regressor, so they cannot be compared.")
    scores = [source for source in sources if isinstance(source, ScoreColumns)]
    return kinds.pop() if kinds else not any(each.look_like_predictions(table, target) for each in scores)


def _predict(rows: list[Rows], progress: Progress) -> None:
    """Both models at once, each in its own process."""
    done = [0.0] * len(rows)

    def predict(index: int) -> None:
        def report(share: float) -> None:
            done[index] = share
            progress(sum(done) / len(done))

        rows[index].outputs("response", progress=report)

    list(in_parallel(predict, range(len(rows))))
