"""Files as Lossfall holds and writes them."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from core.errors import InputError

MAX_FILE_BYTES = 2 * 1024**3


@dataclass(frozen=True, eq=False)
class File:
    """A file's name and content, whether it was uploaded or read from disk."""

    name: str
    content: bytes = field(repr=False)

    @classmethod
    def of(cls, source: "File | str | os.PathLike[str]") -> "File":
        if isinstance(source, File):
            return source
        path = Path(source)
        try:
            refuse_oversize(path.name, path.stat().st_size)
            return cls(path.name, path.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


def refuse_oversize(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} holds more than {MAX_FILE_BYTES / 1024**3:g} GB, which is the limit.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a private draft that takes the place of `path` only once it is whole."""
    try:
        handle, name = tempfile.mkstemp(dir=path.parent, prefix=".draft-", suffix=path.suffix)
        try:
            with os.fdopen(handle, "wb") as draft:
                yield Path(name)
                os.fsync(draft)
            os.replace(name, path)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
