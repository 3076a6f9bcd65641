"""A loaded model, as the rest of Lossfall sees it."""

import os
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from core.errors import InputError, VersionMismatch, WorkerError
from core.files import MAX_FILE_BYTES, File
from core.models import environments
from core.models.process import Worker, new_worker
from core.models.structure import Structure
from core.models.wire import pack_columns
from core.work import Progress, remembered, silent, spans

_CELLS_A_REQUEST = 4_000_000
_SUM_TOLERANCE = 1e-3


@dataclass(frozen=True)
class LoadOptions:
    """What whoever starts Lossfall allows."""

    match_versions: bool = False
    python: str | None = None
    trust: tuple[str, ...] = ()
    allow_pickle: bool = True


@dataclass(frozen=True)
class Outputs:
    """A model's answers, each outputs × rows, in the model's own class order. None where not asked for or not had."""

    response: np.ndarray | None  # probabilities, or a regressor's prediction
    margin: np.ndarray | None
    decision: np.ndarray | None  # only where it is not simply the most probable class


class Model:
    """The model runs in a worker. If that dies or is closed, the next request starts another."""

    def __init__(self, file: File, options: LoadOptions, progress: Progress = silent) -> None:
        self.file, self._options = file, options
        self._lock = threading.Lock()
        self._worker: Worker | None = None
        try:
            facts = self._start_somewhere(progress)
        except VersionMismatch as error:
            raise VersionMismatch(f"{file.name}: {error}", error.saved) from error
        except InputError as error:
            raise InputError(f"{file.name}: {error}") from error
        self.kind: str = facts["kind"]
        self.file_format: str = facts["file_format"]
        self.columns: list[str] | None = facts["columns"]
        self.width: int = facts["width"]
        self.needs: list[dict[str, Any]] = facts["needs"]
        self.classes: list[Any] | None = facts["classes"]
        self.numbered_classes: bool = facts["numbered_classes"]
        self.has_probabilities: bool = facts["has_probabilities"]
        self.versions: dict[str, str] = facts["versions"]

    def _start_somewhere(self, progress: Progress) -> dict[str, Any]:
        options = self._options
        try:
            return self._start()
        except WorkerError as error:
            if options.python is None:
                raise WorkerError("Its process stopped while opening it. The file may be damaged.") from error
            raise WorkerError(
                f"{options.python} could not open it. That Python needs numpy, pandas and joblib."
            ) from error
        except VersionMismatch as error:
            if options.python is not None:  # the other model of a pair may be from this version
                self._options = replace(options, python=None)
                return self._start_somewhere(progress)
            if not options.match_versions:
                raise
            self._options = replace(options, python=environments.build(error.saved, progress))
            return self._start()

    def _start(self) -> dict[str, Any]:
        worker = new_worker(self._options.python or sys.executable)
        try:
            facts = worker.ask(
                "load",
                content=np.frombuffer(self.file.content, np.uint8),
                allow_pickle=self._options.allow_pickle,
                trust=list(self._options.trust),
                max_bytes=MAX_FILE_BYTES,
            )
        except InputError:
            worker.stop()
            raise
        self._worker = worker
        return facts

    def close(self) -> None:
        if self._worker:
            self._worker.stop()

    def _ask(self, do: str, **arguments: Any) -> dict[str, Any]:
        with self._lock:
            try:
                if not (self._worker and self._worker.alive):
                    self._start()
                assert self._worker
                return self._worker.ask(do, **arguments)
            except InputError as error:
                raise type(error)(f"{self.file.name}: {error}") from error

    def predict(
        self, inputs: pd.DataFrame, wanted: Sequence[str] = ("response",), progress: Progress = silent
    ) -> Outputs:
        """`inputs` holds the model's columns in its order and types: see core.data.columns."""
        answers = []
        # A small first request shows progress soon, however slow the model is.
        most = _CELLS_A_REQUEST // inputs.shape[1]
        start, size = 0, min(most, 16_384)
        while start < len(inputs):
            answers.append(self._ask("predict", table=pack_columns(inputs.iloc[start : start + size]), wanted=wanted))
            start, size = start + size, min(most, 4 * size)
            progress(min(1.0, start / len(inputs)))
        return self._outputs(answers)

    def predict_hybrids(
        self, inputs: pd.DataFrame, first: np.ndarray, second: np.ndarray, masks: np.ndarray, wanted: Sequence[str]
    ) -> Outputs:
        """Each hybrid takes a column from row `first` where its mask (columns × hybrids) is set, else from `second`."""
        table = pack_columns(inputs)
        return self._outputs(
            [
                self._ask(
                    "predict_hybrids",
                    table=table,
                    first=first[span],
                    second=second[span],
                    masks=masks[:, span],
                    wanted=wanted,
                )
                for span in spans(len(first), _CELLS_A_REQUEST // inputs.shape[1])
            ]
        )

    def _outputs(self, answers: list[dict[str, np.ndarray]]) -> Outputs:
        found = {name: np.concatenate([answer[name] for answer in answers]).T for name in answers[0]}
        response, margin, decision = (found.get(name) for name in ("response", "margin", "decision"))
        if response is not None:
            response = np.ascontiguousarray(response, float)
            self._refuse_unsound(response)
        if margin is not None:
            margin = np.ascontiguousarray(np.concatenate([-margin, margin]) if len(margin) == 1 else margin, float)
        return Outputs(response, margin, None if decision is None else decision[0])

    def _refuse_unsound(self, response: np.ndarray) -> None:
        what = "predictions" if self.classes is None else "probabilities"
        if len(response) != len(self.classes or [None]):
            raise InputError(
                f"{self.file.name} returns {len(response)} {what} a row. Lossfall needs a model of one target."
            )
        if not np.isfinite(response).all():
            raise InputError(f"{self.file.name} returns {what} that are NaN or infinite.")
        if self.classes is not None:
            sums = response.sum(axis=0)
            worst = sums[np.abs(sums - 1).argmax()]
            if abs(worst - 1) > _SUM_TOLERANCE:
                raise InputError(
                    f"{self.file.name} returns probabilities that do not sum to 1: one row's sum to {worst:.4g}."
                )
            if response.min() < -1e-6:
                raise InputError(f"{self.file.name} returns scores below 0, which are not probabilities.")

    @remembered()
    def structure(self) -> Structure | str:
        """The model's trees and coefficients, or the reason why it has to be a black box."""
        try:
            message = self._ask("export")
        except WorkerError:
            raise
        except InputError:
            return "its inner parts could not be read"
        return message.get("unsupported") or Structure(message, self.width)

    def encode(self, inputs: pd.DataFrame) -> list[np.ndarray]:
        """The numbers that the structure's trees and coefficients read, one array a column."""
        structure = self.structure()
        assert isinstance(structure, Structure)
        if structure.reads_sources:
            columns = [column.to_numpy() for _, column in inputs.items()]
            return [columns[source] for source in structure.sources]
        size = _CELLS_A_REQUEST // max(inputs.shape[1], len(structure.sources))
        answers = [
            self._ask("encode", table=pack_columns(inputs.iloc[span]))["columns"] for span in spans(len(inputs), size)
        ]
        encoded = [np.concatenate(parts) for parts in zip(*answers)]
        if [column.shape for column in encoded] != [(len(inputs),)] * len(structure.sources):
            raise InputError(f"{self.file.name}: its steps do not return one row for each row.")
        return encoded

    def invert_target(self, index: int, values: np.ndarray) -> np.ndarray:
        return self._ask("invert_target", index=index, values=values)["values"]


def load_model(
    source: File | str | os.PathLike[str],
    *,
    match_versions: bool = False,
    python: str | None = None,
    trust: Sequence[str] = (),
) -> Model:
    """Open a model file in a process of its own, ready to be explained."""
    model = Model(File.of(source), LoadOptions(match_versions, python, tuple(trust)))
    model.structure()
    return model
