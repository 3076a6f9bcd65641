"""Rows as one model takes them, with what has been worked out for them so far."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from core.data.columns import typed_inputs, with_dates
from core.data.values import first_row, is_numeric
from core.errors import InputError, WorkerError
from core.models.model import Model, Outputs
from core.work import Progress, remembered, silent


class Rows:
    def __init__(self, model: Model, inputs: pd.DataFrame, origin: "tuple[Rows, np.ndarray] | None" = None) -> None:
        self.model, self.inputs, self._origin = model, inputs, origin
        self.unseen: dict[str, np.ndarray] = {}

    @classmethod
    def of(cls, model: Model, table: pd.DataFrame, matched: Sequence[str | None]) -> "Rows":
        inputs, unseen = typed_inputs(model, table, matched)
        rows = cls(model, _dates_if_needed(model, inputs))
        rows.unseen = unseen
        return rows

    def __len__(self) -> int:
        return len(self.inputs)

    def take(self, positions: np.ndarray) -> "Rows":
        return Rows(self.model, self.inputs.take(positions), (self, positions))

    @remembered()
    def encoded(self) -> list[np.ndarray]:
        """The numbers that the model's trees and coefficients read."""
        if self._origin:
            whole, positions = self._origin
            return [column[positions] for column in whole.encoded()]
        return [np.ascontiguousarray(column) for column in self.model.encode(self.inputs)]

    @remembered()
    def outputs(self, wanted: str, progress: Progress = silent) -> Outputs:
        """The model's own "response" (with its decision) or "margin"."""
        if self._origin:
            whole, positions = self._origin
            found = whole.outputs(wanted, progress=progress)
            return Outputs(*(None if part is None else part[..., positions] for part in vars(found).values()))
        try:
            return self.model.predict(
                self.inputs, (wanted, "decision") if wanted == "response" else (wanted,), progress
            )
        except WorkerError:
            raise
        except InputError as error:
            raise InputError(self._likely_cause(str(error)) or str(error)) from error

    def _likely_cause(self, complaint: str) -> str | None:
        """The library says what it dislikes, but not in which of the user's cells."""
        suspects = {}
        if "unknown categor" in complaint:
            suspects = {name: (where, "a category that it has never seen") for name, where in self.unseen.items()}
        elif "infinity" in complaint or "`inf`" in complaint:
            numbers = {name: column for name, column in self.inputs.items() if is_numeric(column)}
            suspects = {str(name): (column.abs() > 3.4e38, "an infinite value") for name, column in numbers.items()}
        elif "contains NaN" in complaint:
            suspects = {str(name): (column.isna(), "an empty cell") for name, column in self.inputs.items()}
        for name, (where, what) in suspects.items():
            if where.any() and self._fails_on(int(np.argmax(where))) and not name.startswith("\0"):
                place = f"the column {name}, first in {first_row(self.inputs[name], where)}"
                return f"{self.model.file.name} cannot take {what}, and there is one in {place}."
        return None

    def _fails_on(self, position: int) -> bool:
        return _fails(self.model, self.inputs.iloc[position : position + 1])


def _fails(model: Model, inputs: pd.DataFrame) -> bool:
    try:
        model.predict(inputs)
    except WorkerError:
        raise
    except InputError:
        return True
    return False


def _dates_if_needed(model: Model, inputs: pd.DataFrame) -> pd.DataFrame:
    """A custom step does not say whether it was trained on dates or on their text, so both are tried."""
    if model.needs and all(need["kind"] != "any" for need in model.needs):
        return inputs
    if not _fails(model, inputs.head(64)):
        return inputs
    dated = with_dates(inputs, model)
    return inputs if dated is None or _fails(model, dated.head(64)) else dated
