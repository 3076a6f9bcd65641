"""From files to a study. The dashboard and the command line both come this way."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakSet

import pandas as pd

from core.data.scores import ScoreColumns
from core.data.table import load_table
from core.files import File
from core.models.model import LoadOptions, Model
from core.study import Source
from core.work import Progress, silent


@dataclass(frozen=True)
class Reading:
    """How to read a table whose file leaves it in doubt."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Fingerprint:
    role: str
    name: str
    sha256: str | None  # None for columns of scores, which the table's covers


@dataclass(frozen=True)
class Job:
    data: File
    models: tuple[File | str, ...]  # a string names columns of scores
    reading: Reading = field(default_factory=Reading)

    @property
    def fingerprints(self) -> tuple[Fingerprint, ...]:
        roles = zip(("table", "model A", "model B"), (self.data, *self.models))
        return tuple(
            Fingerprint(role, *((one.name, one.sha256) if isinstance(one, File) else (one, None)))
            for role, one in roles
        )


class Opener:
    """Opens jobs, and keeps what it opened until told otherwise, so that changing one file costs only that file."""

    def __init__(self, options: LoadOptions) -> None:
        self.options = options
        self._opened: dict[tuple, Any] = {}
        self._locks: dict[tuple, threading.Lock] = {}
        self._models: WeakSet[Model] = WeakSet()  # another tab may still use one that is no longer kept

    def table(self, data: File, reading: Reading) -> pd.DataFrame:
        return self._kept((data.sha256, reading), lambda: load_table(data, **vars(reading)))

    def model(self, file: File, letter: str, progress: Progress = silent) -> Model:
        model = self._kept((file.sha256, file.name, letter), lambda: Model(file, self.options, progress))
        self._models.add(model)
        return model

    def open(self, job: Job, progress: Progress = silent) -> tuple[pd.DataFrame, list[Source]]:
        with ThreadPoolExecutor(2) as pool:  # the workers start while the table is read
            starting = [
                pool.submit(self.model, one, letter, progress) if isinstance(one, File) else one
                for letter, one in zip("AB", job.models)
            ]
            table = self.table(job.data, job.reading)
            return table, [ScoreColumns.named(one, table) if isinstance(one, str) else one.result() for one in starting]

    def _kept(self, key: tuple, make: Callable[[], Any]) -> Any:
        with self._locks.setdefault(key, threading.Lock()):  # the next upload may come while this one is being read
            if key not in self._opened:
                self._opened[key] = make()
            return self._opened[key]

    def keep_only(self, *files: File | str | None) -> None:
        wanted = {file.sha256 for file in files if isinstance(file, File)}
        for key in [key for key in list(self._opened) if key[0] not in wanted]:
            if isinstance(dropped := self._opened.pop(key), Model):
                dropped.close()

    def rest(self) -> None:
        """Stop the workers. Each starts again when it is next needed."""
        for model in list(self._models):
            model.close()
