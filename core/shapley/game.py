"""The game: who plays, against which reference rows, and for which of a model's outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from core.data.rows import Rows
from core.errors import InputError
from core.loss.rows import row_loss
from core.models import links
from core.models.model import Outputs
from core.models.structure import Structure
from core.shapley.additive import AdditiveGame
from core.shapley.margins import margins
from core.work import remembered

SCALES = ("probability", "raw", "loss")


@dataclass(frozen=True)
class Players:
    names: list[str]  # in the table's order
    active: np.ndarray  # the positions among them of those that the model can read
    of_source: np.ndarray  # each of the model's columns' position among the active ones, or -1

    @classmethod
    def of(cls, rows: Rows, order: Sequence[str], merged: Mapping[str, Sequence[str]], read: np.ndarray) -> "Players":
        group_of = {column: name for name, columns in merged.items() for column in columns}
        if len(group_of) < sum(map(len, merged.values())):
            raise InputError("A column can be in one merged player only.")
        if unknown := set(group_of) - set(order):
            raise InputError(f"There is no column {min(unknown)} to merge.")
        if clash := set(merged) & set(order) - set(group_of):
            raise InputError(f"A merged player cannot take the name of the column {min(clash)}.")
        names = list(dict.fromkeys(group_of.get(column, column) for column in order if column in rows.inputs))
        place = {name: index for index, name in enumerate(names)}
        seats = np.array([place.get(group_of.get(column, column), -1) for column in rows.inputs.columns])
        active = np.unique(seats[read & (seats >= 0)])
        return cls(names, active, np.where(np.isin(seats, active), np.searchsorted(active, seats), -1))


class Game:
    """With a `structure`, payoffs come from the exported trees and coefficients; without, from the model itself.

    A label is a position among the model's classes (-1 for one that it lacks), or a regressor's true value.
    """

    def __init__(
        self,
        reference: Rows,
        weights: np.ndarray | None,
        scale: str,
        output: int,
        order: Sequence[str],
        merged: Mapping[str, Sequence[str]],
        black_box_reason: str | None = None,
    ) -> None:
        self.model = model = reference.model
        _refuse_impossible(scale, model.classes is not None, model.has_probabilities)
        self.reference, self.scale, self.output = reference, scale, output
        self._settings = (weights, scale, output, order, merged)
        self.weights = np.full(len(reference), 1 / len(reference)) if weights is None else weights / weights.sum()
        structure = black_box_reason or model.structure()
        self.structure = structure if isinstance(structure, Structure) else None
        self.black_box_reason = structure if isinstance(structure, str) else None
        self.wanted = "margin" if scale == "raw" and model.classes else "response"
        read = np.array([need["kind"] != "unused" for need in model.needs] or [True] * reference.inputs.shape[1])
        if self.structure:
            read = np.isin(np.arange(len(read)), self.structure.sources)
            self.link = _link(self.structure, scale, output, model.classes)
        self.players = Players.of(reference, order, merged, read)
        self.size = len(self.players.active)

    @remembered()
    def as_black_box(self, reason: str) -> "Game":
        return Game(self.reference, *self._settings, reason)

    def own_payoff(self, outputs: Outputs, labels: Any) -> np.ndarray:
        """The payoff from the model's own answers."""
        values = outputs.response if outputs.margin is None else outputs.margin
        if values is None:
            raise InputError(
                f"{self.model.file.name} gives neither probabilities nor scores, so it cannot be explained."
            )
        return self._loss(values, labels) if self.scale == "loss" else values[self.output]

    def payoff(self, found: np.ndarray, labels: Any) -> np.ndarray:
        """The payoff from the structure's margins."""
        values = links.evaluate(self.link, found, self.model.invert_target)
        return self._loss(values, labels) if self.scale == "loss" else values[0]

    def _loss(self, response: np.ndarray, labels: Any) -> np.ndarray:
        return row_loss(response, labels, self.model.classes is not None)

    def payoff_of(self, rows: Rows, labels: Any) -> np.ndarray:
        return (
            self.payoff(margins_of(rows), labels)
            if self.structure
            else self.own_payoff(rows.outputs(self.wanted), labels)
        )

    @remembered(4)
    def reference_payoffs(self, label: Any) -> np.ndarray:
        return self.payoff_of(self.reference, label)

    def baselines(self, labels: np.ndarray) -> np.ndarray:
        if self.scale == "loss" and self.model.classes is None:  # one for every true value, so in closed form
            predictions = self._raw_predictions()
            mean = self.mean(predictions)
            return self.mean((predictions - mean) ** 2) + (mean - labels) ** 2
        distinct, positions = np.unique(labels, return_inverse=True)
        return np.array([self.mean(self.reference_payoffs(label)) for label in distinct])[positions]

    def _raw_predictions(self) -> np.ndarray:
        if self.structure:
            return links.evaluate(self.link, margins_of(self.reference), self.model.invert_target)[0]
        return np.asarray(self.reference.outputs("response").response)[0]

    def mean(self, values: np.ndarray) -> float:
        return float((values * self.weights).sum())

    @cached_property
    def direction(self) -> np.ndarray | None:
        """Each margin's weight, if the payoff is their weighted sum."""
        if not self.structure or self.scale == "loss" or not links.is_affine(self.link):
            return None
        count = len(self.structure.base)
        probes = self.payoff(np.column_stack([np.zeros(count), np.eye(count)]), 0)
        return probes[1:] - probes[0]

    def additive(self, direction: np.ndarray, weights: np.ndarray) -> AdditiveGame:
        """Its players are all the named ones, active or not, so that a large result needs no second copy."""
        assert self.structure
        seats, count = np.append(self.players.active, 0)[self.players.of_source], max(1, len(self.players.names))
        return AdditiveGame(self.structure, direction, seats, count, self.reference.encoded(), weights)

    @cached_property
    def unit(self) -> str:
        """What the numbers are, in words."""
        classes = self.model.classes
        if self.scale == "loss":
            return "log loss" if classes else "squared error"
        if not classes:
            return "prediction"
        if self.scale == "probability":
            return "probability"
        sample = self.model.predict(self.reference.inputs.head(32), ("response", "margin"))
        if sample.margin is None:
            return "probability"
        if len(classes) > 2 or sample.response is None:
            return "raw score"
        return (
            "log-odds" if np.allclose(0.5 + np.tanh(sample.margin / 2) / 2, sample.response, atol=1e-5) else "raw score"
        )


@remembered()
def margins_of(rows: Rows) -> np.ndarray:
    structure = rows.model.structure()
    assert isinstance(structure, Structure)
    return margins(structure, rows.encoded(), len(rows))


def _link(structure: Structure, scale: str, output: int, classes: list[Any] | None) -> dict[str, Any]:
    if scale == "loss":
        return structure.response
    if scale == "raw" and structure.margin and classes:
        one_margin = structure.margin["stop"] - structure.margin["start"] == 1
        if one_margin and output == 1:
            return structure.margin
        return links.select({"op": "mirror", "of": structure.margin} if one_margin else structure.margin, output)
    return links.select(structure.response, output)


def _refuse_impossible(scale: str, classifies: bool, has_probabilities: bool) -> None:
    if scale not in SCALES:
        raise InputError(f"There is no scale {scale}. The scales are: {', '.join(SCALES)}.")
    if scale == "probability" and not classifies:
        raise InputError("A regressor has no probabilities. Use the scale raw or loss.")
    if scale != "raw" and classifies and not has_probabilities:
        raise InputError("This classifier gives no probabilities, so only the scale raw can be explained.")
