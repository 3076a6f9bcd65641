"""What a visitor has loaded, and how it comes to be loaded."""

import contextlib
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

import sample_data
from core.errors import InputError
from core.files import File
from core.job import Job, Opener, Reading
from core.review.document import Review
from core.review.store import StoredReview
from core.settings import Settings
from core.study import Choices, Source, Study, propose
from core.work import Progress, silent
from ui.ahead import work_ahead

_serials = itertools.count()


@dataclass(eq=False)
class Loaded:
    job: Job
    study: Study
    demo: str | None
    stored: StoredReview
    start: Review  # what the review is until the first change is saved
    serial: int = field(default_factory=lambda: next(_serials))

    @classmethod
    def of(cls, job: Job, study: Study, owner: str, demo: str | None = None) -> "Loaded":
        loaded = cls(job, study, demo, StoredReview(owner, job), sample_data.prepared_review(demo, job, study))
        work_ahead(loaded)
        return loaded

    @property
    def review(self) -> Review:
        return self._current(self.stored.read() or self.start)

    @property
    def settings(self) -> Settings:
        return self.review.settings

    def _current(self, review: Review) -> Review:
        """With today's file names and choices, which the saved one may be behind on."""
        pins = tuple(replace(pin, id=self.study.id_of(pin.row)) for pin in review.pins)
        return replace(
            review, inputs=self.job.fingerprints, choices=self.study.choices, reading=self.job.reading, pins=pins
        )

    def change(self, edit: Callable[[Review], Review]) -> None:
        self.stored.change(lambda review: edit(self._current(review)), self.start)

    def set(self, **settings: Any) -> None:
        self.change(lambda review: replace(review, settings=replace(review.settings, **settings)))

    def key(self, name: str) -> str:
        """A widget's key, which lapses with these files."""
        return f"{name} {self.serial}"


@dataclass(eq=False)
class Draft:
    """The files and choices on the Start page, which replace what is loaded only once they all work."""

    data: File | None = None
    models: list[File | str | None] = field(default_factory=lambda: [None, None])
    reading: Reading = field(default_factory=Reading)
    choices: Choices | None = None
    demo: str | None = None
    table: pd.DataFrame | None = None
    error: InputError | None = None
    changed: bool = False

    @classmethod
    def of(cls, loaded: Loaded) -> "Draft":
        job = loaded.job
        return cls(
            job.data, [*job.models, None][:2], job.reading, loaded.study.choices, loaded.demo, loaded.study.table
        )


def first_choices(job: Job, table: pd.DataFrame, sources: Sequence[Source], owner: str, given: Choices) -> Choices:
    """Those of the saved review, if there is one; else a proposal. What is given outranks both."""
    with contextlib.suppress(InputError):  # a damaged review is reported where it is shown
        if saved := StoredReview(owner, job).read():
            return replace(saved.choices, **{name: value for name, value in vars(given).items() if value})
    return propose(table, sources, given)


def open_demo(name: str, opener: Opener, owner: str, progress: Progress = silent) -> Loaded:
    job = sample_data.demo_job(name)
    table, sources = opener.open(job)
    opener.keep_only(job.data, *job.models)
    choices = (
        first_choices(job, table, sources, owner, Choices())
        if StoredReview(owner, job).path.exists()
        else sample_data.DEMOS[name].choices
    )
    return Loaded.of(job, Study(table, sources, choices, progress), owner, name)


def open_draft(
    draft: Draft, opener: Opener, owner: str, *version: object, progress: Progress = silent
) -> Loaded | None:
    """None while a file is lacking. What is there is opened meanwhile. `version` tells one attempt from the next."""
    models = tuple(one for one in draft.models if one)
    if draft.data is None:
        for letter, one in zip("AB", models):
            if isinstance(one, File):
                opener.model(one, letter, progress)
        return None
    job, draft.table = Job(draft.data, models, draft.reading), None
    try:
        table, sources = opener.open(job, progress)
    finally:
        draft.table = opener.table(job.data, job.reading)
    if not models:
        return None
    draft.choices = draft.choices or first_choices(job, table, sources, owner, Choices())
    if draft.choices.target is None:
        raise InputError("Choose the target: the column that holds the true outcome.")
    return Loaded.of(job, Study(table, sources, draft.choices, progress), owner, draft.demo)
