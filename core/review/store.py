"""Where reviews are kept: one private file for each owner and set of input files."""

import hashlib
from collections.abc import Callable

from filelock import FileLock

from core.files import File, replacing
from core.folders import data_folder
from core.job import Job
from core.review.document import Review, from_json, to_json


class StoredReview:
    def __init__(self, owner: str, job: Job) -> None:
        # Files are known by their content, so a renamed one finds its review.
        parts = [owner, job.reading.sheet or "", *(one.sha256 or one.name for one in job.fingerprints)]
        self.path = data_folder("reviews") / f"{hashlib.sha256(chr(0).join(parts).encode()).hexdigest()[:40]}.json"

    def read(self) -> Review | None:
        return from_json(File.of(self.path).content, f"The saved review {self.path}") if self.path.exists() else None

    def change(self, edit: Callable[[Review], Review], start: Review) -> Review:
        """Apply one edit to what is on disk now, so that another tab's edits stay."""
        with self._lock():
            review = edit(self.read() or start)
            with replacing(self.path) as draft:
                draft.write_bytes(to_json(review))
        return review

    def delete(self) -> None:
        with self._lock():
            self.path.unlink(missing_ok=True)

    def _lock(self) -> FileLock:
        return FileLock(self.path.parent / ".lock", mode=0o600)
