"""The demos. Their models are fitted on first use and cached."""

import hashlib
import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from core.files import File, replacing
from core.folders import cache_folder
from core.job import Job
from core.loss.diagnosis import NEW_KIND, OVERCONFIDENCE, WRONG_LABEL
from core.review.document import Review, new_pin
from core.settings import Names, Settings
from core.study import Choices, Study
from sample_data import loans, small


@dataclass(frozen=True)
class Demo:
    title: str
    about: str
    make: Callable[[], small.Made]
    choices: Choices


DEMOS = {
    "loans": Demo(
        "Loan book",
        "6,000 synthetic loans. Two models, close in accuracy and far apart in log loss.",
        lambda: (loans.book().table, loans.models()),
        Choices(loans.TARGET, "loan_id", positive="default"),
    ),
    "two-rows": Demo("Confident error", "The whole idea in two rows.", small.confident_error, Choices("label", "id")),
    "wines": Demo("Wines", "Three classes. Real data, from Forina and others.", small.wines, Choices("cultivar", "id")),
    "diabetes": Demo(
        "Diabetes", "Regression. Real data, from Efron and others.", small.diabetes, Choices("progression", "id")
    ),
}


def demo_archive(name: str) -> bytes:
    """A zip file with the table and the two models."""
    recipe = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    libraries = "".join(map(version, ("scikit-learn", "numpy", "pandas"))).encode()
    path = cache_folder("demos") / f"{name}-{hashlib.sha256(recipe + libraries).hexdigest()[:12]}.zip"
    if not path.exists():
        import joblib

        table, models = DEMOS[name].make()
        with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(f"{name}.csv", table.to_csv(index=False))
            for title, model in models.items():
                joblib.dump(model, saved := io.BytesIO())
                archive.writestr(f"{title}.joblib", saved.getvalue())
    return path.read_bytes()


def demo_job(name: str) -> Job:
    with zipfile.ZipFile(io.BytesIO(demo_archive(name))) as archive:
        data, *models = (File(entry, archive.read(entry)) for entry in archive.namelist())
    return Job(data, tuple(models))


def prepared_review(name: str | None, job: Job, study: Study) -> Review:
    """The review that a study starts with: for the loan book, one that is ready to present."""
    blank = Review.blank(job, study)
    if name != "loans" or len(study.labelled) < len(study.table):
        return blank
    book, (first, second) = loans.book(), map(study.losses, study.scorers)
    ordinary = np.setdiff1d(np.flatnonzero(first < 1.5), [*book.wrong_labels, *book.newcomers])
    notes = (
        (
            book.wrong_labels,
            WRONG_LABEL,
            "Nothing in this file points to a default. The outcome should be checked against the ledger.",
        ),
        (book.newcomers, NEW_KIND, "Neither model was trained on gig workers, and both take them for safe borrowers."),
        (ordinary, OVERCONFIDENCE, "A sees an open case here. B is almost certain, and wrong."),
    )
    shown = {column: column.replace("_", " ").capitalize() for column in study.features}
    return replace(
        blank,
        purpose=(
            "Estimate each applicant's chance of default, to decide which loans get a second look. A is in use; B is"
            " the challenger."
        ),
        limitations=(
            "The data is synthetic. Neither model has seen gig workers. Five-year small-business loans default more"
            " often than either expects."
        ),
        settings=Settings(names=Names(tuple(shown.items())), group_column="purpose"),
        pins=tuple(new_pin(study, int(rows[second[rows].argmax()]), cause, note) for rows, cause, note in notes),
    )
