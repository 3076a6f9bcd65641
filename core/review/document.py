"""A review: the analyst's pins, notes and settings, tied to the files that they were made for."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from core.data.columns import find_columns
from core.data.values import key_of
from core.errors import InputError
from core.job import Fingerprint, Job, Reading
from core.settings import Reference, Settings
from core.study import Choices, Study

FORMAT, VERSION = "lossfall-review", 1
_MAX_BYTES = 20 * 1024**2


@dataclass(frozen=True)
class Pin:
    row: int  # from 0, in the table that the review was made for
    id: str
    values_sha256: str
    cause: str = "other"
    note: str = ""


@dataclass(frozen=True)
class Review:
    inputs: tuple[Fingerprint, ...]
    columns: tuple[str, ...]
    reading: Reading = field(default_factory=Reading)
    choices: Choices = field(default_factory=Choices)
    settings: Settings = field(default_factory=Settings)
    purpose: str = ""
    limitations: str = ""
    pins: tuple[Pin, ...] = ()
    unplaced: tuple[Pin, ...] = ()  # imported pins whose rows are not in this table

    @classmethod
    def blank(cls, job: Job, study: Study) -> "Review":
        return cls(job.fingerprints, tuple(study.table.columns), job.reading, study.choices)

    def pin_of(self, row: int) -> Pin | None:
        return next((pin for pin in self.pins if pin.row == row), None)

    def with_pin(self, pin: Pin) -> "Review":
        pins = [pin if each.row == pin.row else each for each in self.pins]
        return replace(self, pins=(*pins, pin) if self.pin_of(pin.row) is None else tuple(pins))

    def without_pin(self, row: int) -> "Review":
        return replace(self, pins=tuple(pin for pin in self.pins if pin.row != row))


@cache
def _adapter() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(Review)


def to_json(review: Review) -> bytes:
    content = {"format": FORMAT, "version": VERSION, **_adapter().dump_python(review, mode="json")}
    return json.dumps(content, indent=1, ensure_ascii=False).encode()


def from_json(content: bytes, name: str) -> Review:
    from pydantic import ValidationError

    try:
        found = json.loads(content) if len(content) <= _MAX_BYTES else None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not a review, or it is cut short.") from error
    if not isinstance(found, dict) or found.get("format") != FORMAT:
        raise InputError(f"{name} is not a Lossfall review.")
    if found.get("version") != VERSION:
        raise InputError(
            f"{name} is a review of version {found.get('version')}. This Lossfall reads version {VERSION}: upgrade it."
        )
    try:
        return _adapter().validate_python(found)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{name} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error


def _values_hash(study: Study, row: int, columns: list[str]) -> str:
    return hashlib.sha256(json.dumps([key_of(study.table[name].iloc[row]) for name in columns]).encode()).hexdigest()


def new_pin(study: Study, row: int, cause: str, note: str = "") -> Pin:
    return Pin(row, study.id_of(row), _values_hash(study, row, list(study.table.columns)), cause, note)


def differences(recorded: tuple[Fingerprint, ...], given: tuple[Fingerprint, ...]) -> list[str]:
    then, now = ({one.role: one for one in side} for side in (recorded, given))
    found = []
    for role in then | now:
        old, new = then.get(role), now.get(role)
        if old is None or new is None:
            found.append(
                f"There was {'no' if old is None else 'a'} {role} ({(old or now[role]).name}), and now there is"
                f" {'one' if new else 'none'}."
            )
        elif (old.sha256 or old.name) != (new.sha256 or new.name):
            was, is_now = (f"{one.name} (SHA-256 {one.sha256[:12]}…)" if one.sha256 else one.name for one in (old, new))
            found.append(f"The {role} differs: it was {was} and is now {is_now}.")
    return found


def carried_over(review: Review, job: Job, study: Study) -> tuple[Review, list[str]]:
    """The review for these files, and what differs. A pin moves only to a row with the same id and the same values."""
    notes = differences(review.inputs, job.fingerprints)
    same_table = not differences(review.inputs[:1], job.fingerprints[:1]) and review.reading.sheet == job.reading.sheet
    columns = [name for name in find_columns(review.columns, study.table.columns) if name]
    placed: dict[int, Pin] = {}
    unplaced = list(review.unplaced)
    for pin in review.pins:
        try:
            row = pin.row if same_table else study.row_of(pin.id)
        except InputError:
            row = -1
        if 0 <= row < len(study.table) and row not in placed and _values_hash(study, row, columns) == pin.values_sha256:
            placed[row] = new_pin(study, row, pin.cause, pin.note)
        else:
            unplaced.append(pin)
    if lost := len(unplaced) - len(review.unplaced):
        notes.append(f"{lost} of its {len(review.pins)} pinned cases match no row here. Their notes are kept apart.")
    settings = _fitting(review.settings, study)
    if settings != review.settings:
        notes.append("Settings that do not fit this table were reset.")
    blank = replace(Review.blank(job, study), settings=settings, pins=tuple(placed.values()), unplaced=tuple(unplaced))
    return replace(blank, purpose=review.purpose, limitations=review.limitations), notes


def _fitting(settings: Settings, study: Study) -> Settings:
    have, condition = set(study.table.columns), settings.reference.condition
    return replace(
        settings,
        reference=settings.reference if condition is None or condition.column in have else Reference(),
        merged=tuple(group for group in settings.merged if set(group[1]) <= have),
        group_column=settings.group_column if settings.group_column in have else None,
    )


def merged_text(seen: str, stored: str, typed: str) -> str:
    """What to keep when `typed` replaces `seen`, but another tab has stored something else meanwhile."""
    return typed if stored == seen or stored in typed else stored if not typed else f"{stored}\n\n{typed}"


def combined(stored: Review, imported: Review) -> Review:
    """An import takes over the settings and adds to the notes. Nothing that was written is lost."""
    result = replace(
        imported,
        purpose=merged_text("", stored.purpose, imported.purpose),
        limitations=merged_text("", stored.limitations, imported.limitations),
        pins=stored.pins,
        unplaced=tuple(dict.fromkeys([*stored.unplaced, *imported.unplaced])),
    )
    for pin in imported.pins:
        own = stored.pin_of(pin.row)
        result = result.with_pin(replace(pin, note=merged_text("", own.note, pin.note)) if own else pin)
    return result
