"""Long work runs beside the page, which shows its progress and stays free to leave."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

import streamlit as st

Result = TypeVar("Result")
_SECONDS_UNWATCHED = 3  # a rerun picks the work up again sooner than this


class _Abandoned(Exception):
    pass


class _Task:
    def __init__(self, key: Hashable, work: Callable[..., Any]) -> None:
        self.future: Future[Any] = Future()
        self.done, self.watched = 0.0, time.monotonic()
        self._key, self._work = key, work

    def report(self, done: float) -> None:
        if time.monotonic() - self.watched > _SECONDS_UNWATCHED:
            raise _Abandoned
        self.done = min(1.0, max(self.done, done))

    def run(self) -> None:
        try:
            self.future.set_result(self._work(progress=self.report))
        except BaseException as error:
            self.future.set_exception(error)
        finally:
            del _tasks[self._key]


_tasks: dict[Hashable, _Task] = {}


def with_progress(label: str, function: Callable[..., Result], *arguments: Hashable) -> Result:
    """Call `function` with the arguments and `progress`, or join the same call if it is under way."""
    key, place = (function, *arguments), st.empty()
    while True:
        new = _Task(key, lambda progress: function(*arguments, progress=progress))
        task = _tasks.setdefault(key, new)
        if task is new:
            threading.Thread(target=task.run, daemon=True).start()
        task.watched = time.monotonic()
        while not wait([task.future], 0.3).done:
            task.watched = time.monotonic()
            place.progress(task.done, label)
        if not isinstance(task.future.exception(), _Abandoned):
            place.empty()
            return task.future.result()
