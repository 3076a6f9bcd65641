"""What each command does. Each imports only what it needs, to start quickly."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TextIO

import numpy as np

from core import words
from core.data import export
from core.data.columns import ColumnMismatch
from core.data.labels import UnknownClassOrder, class_position
from core.data.scores import PREFIX
from core.errors import InputError, VersionMismatch
from core.files import File, replacing
from core.job import Job, Opener, Reading
from core.models.model import LoadOptions
from core.settings import Reference, Settings
from core.study import Choices, Study
from core.work import Progress, spans

_ROWS_A_CHUNK = 250_000


def with_way_out(error: InputError) -> str:
    ways = {
        VersionMismatch: (
            "Add --match-versions to build a matching environment, or --python with the Python that trained it."
        ),
        ColumnMismatch: (
            "If a column has another name there, add --map MODEL_COL=COL (positions from 1 for a model without names)."
        ),
        UnknownClassOrder: "Give the labels of its classes 0, 1, … in order, with --classes.",
    }
    return _printable(f"{error} {ways.get(type(error), '')}")


@contextmanager
def _bar(label: str) -> Iterator[Progress]:
    from tqdm import tqdm

    with tqdm(
        desc=label, total=1.0, delay=2, leave=False, mininterval=0.5, bar_format="{l_bar}{bar}| {elapsed}<{remaining}"
    ) as bar:
        yield lambda done: bar.update(max(0.0, min(done, 1.0) - bar.n))


def _job(options: Namespace, reading: Reading | None = None) -> Job:
    models = tuple(name.removeprefix(PREFIX) if name.startswith(PREFIX) else File.of(name) for name in options.models)
    given = {name: value for name in ("sheet", "encoding", "decimal") if (value := getattr(options, name))}
    return Job(File.of(options.data), models, replace(reading or Reading(), **given))


def _choices(options: Namespace, earlier: Choices | None = None) -> Choices:
    given = {name: getattr(options, name) for name in ("target", "id", "weight", "positive", "classes")}
    given["mapping"] = options.map and tuple(options.map)
    return replace(earlier or Choices(), **{name: value for name, value in given.items() if value is not None})


def _load_options(options: Namespace) -> LoadOptions:
    return LoadOptions(
        options.match_versions,
        options.python,
        tuple(os.path.abspath(each) if each.endswith(".py") else each for each in options.trust),
    )


def _study(options: Namespace, job: Job, choices: Choices, labelled: bool = True) -> Study:
    with _bar("Loading") as progress:
        table, sources = Opener(_load_options(options)).open(job, progress)
    with _bar("Predicting") as progress:
        return Study(table, sources, choices, progress, labelled)


def _settings(options: Namespace, study: Study, earlier: Settings) -> Settings:
    given = {name: value for name in ("threshold", "seed") if (value := getattr(options, name, None)) is not None}
    if getattr(options, "reference", None):
        given["reference"] = Reference("file", file_sha256=study.add_reference(File.of(options.reference)))
    return replace(earlier, **given)


def _refuse_overwriting(options: Namespace) -> None:
    inputs = [options.data, *options.models, getattr(options, "reference", None), getattr(options, "review", None)]
    if options.out.exists() and any(name and os.path.exists(name) and options.out.samefile(name) for name in inputs):
        raise InputError(f"{options.out} is one of the inputs. Choose another name for --out.")
    if not options.out.parent.is_dir():
        raise InputError(f"Cannot write {options.out}: there is no folder {options.out.parent}.")


def _printable(text: str) -> str:
    """A file's text must not steer the terminal."""
    return "".join(each if each.isprintable() else " " for each in text).rstrip()


def _say(lines: list[str], stream: TextIO | None = None) -> None:
    print(*map(_printable, lines), sep="\n", file=stream)


def dashboard(options: Namespace) -> None:
    from ui.server import serve

    serve(options, _load_options(options), (_job(options), _choices(options)) if options.data else None)


def compare(options: Namespace) -> None:
    from core.loss import comparison
    from core.loss.verdict import cautions, verdict
    from ui.tables import scores_table

    study = _study(options, _job(options), _choices(options))
    found = comparison.compare(study, options.threshold)
    if options.json:
        print(
            json.dumps(
                comparison.as_json(found)
                | {
                    "target": study.choices.target,
                    "verdict": verdict(found),
                    "cautions": cautions(study),
                },
                indent=2,
            )
        )
    else:
        _say(
            [
                verdict(found),
                "",
                *scores_table(found).to_string(index=False).split("\n"),
                "",
                f"{found.rows:,} rows, scored against the column {study.choices.target}.",
                *cautions(study),
            ]
        )


def losses(options: Namespace) -> None:
    from core.loss import ranking
    from core.loss.verdict import cautions

    export.refuse_other_format(options.out)
    _refuse_overwriting(options)
    study = _study(options, _job(options), _choices(options))
    keys = ranking.sort_keys(study)
    key = {"a": next(iter(keys), "A"), "b": "B", "difference": ranking.DIFFERENCES[0]}[options.sort]
    if keys and key not in keys:
        raise InputError(f"--sort {options.sort} needs two models with probabilities.")
    ranked = ranking.rank(study, key, ranking.Selection(), None)
    parts = spans(len(ranked.rows), _ROWS_A_CHUNK)
    export.write_table(
        (ranking.with_features(study, ranking.loss_table(study, ranked, part), ranked.rows[part]) for part in parts),
        options.out,
    )
    _say([*cautions(study), f"Wrote {words.counted(len(ranked.rows), 'row')} to {options.out}."], sys.stderr)


def explain(options: Namespace) -> None:
    from core.shapley import cases

    export.refuse_other_format(options.out)
    _refuse_overwriting(options)
    study = _study(options, _job(options), _choices(options), labelled=options.scale == "loss")
    rows = np.array([study.row_of(wanted) for wanted in options.row]) if options.row else np.arange(len(study.table))
    rows = study.labelled if options.scale == "loss" and not options.row else rows
    scale = options.scale or (cases.scales(study)[0] if options.row else "raw")
    output = study.positive if options.output is None else class_position(options.output, study.classes)
    merged = tuple((name, tuple(map(str.strip, columns.split(",")))) for name, columns in options.merge)
    question = cases.Question.of(scale, output, _settings(options, study, Settings(merged=merged)))
    with _bar("Explaining") as progress:
        chunks = cases.explain_in_chunks(study, study.scorers[0], question, rows, progress)
        export.write_table((cases.values_table(study, question, *chunk) for chunk in chunks), options.out)
    about = f" of the class {study.classes[output]}" if study.classifies and scale != "loss" else ""
    skipped = len(study.table) - len(rows) if not options.row else 0
    lines = [f"Wrote {words.counted(len(rows), 'row')} to {options.out}, on the {scale} scale{about}."]
    _say(lines + [f"Left out: {words.counted(skipped, 'row')} without a label."] * bool(skipped), sys.stderr)


def report(options: Namespace) -> None:
    from core.review.document import Review, carried_over, from_json
    from ui.report.writing import write_report

    _refuse_overwriting(options)
    given = from_json(File.of(options.review).content, options.review) if options.review else None
    job = _job(options, given.reading if given else None)
    study = _study(options, job, _choices(options, given.choices if given else None))
    review, notes = carried_over(given, job, study) if given else (Review.blank(job, study), [])
    with _bar("Writing") as progress:
        page = write_report(study, replace(review, settings=_settings(options, study, review.settings)), progress)
    with replacing(options.out) as draft:
        draft.write_bytes(page.encode())
    _say([*notes, f"Wrote {options.out}."], sys.stderr)


def verify(options: Namespace) -> int:
    from core.review.document import differences
    from ui.report.verifying import read_report, report_differences

    page, review, made = read_report(File.of(options.report))
    job, recorded = _job(options, review.reading), review.settings.reference.file_sha256
    found = differences(review.inputs, job.fingerprints)
    if options.reference and File.of(options.reference).sha256 != recorded:
        found.append(f"The reference file {options.reference} is not the one that the report was made with.")
    if not found:
        study = _study(options, job, _choices(options, review.choices))
        _settings(options, study, review.settings)
        with _bar("Recomputing") as progress:
            found = report_differences(page, study, review, made, progress)
    _say(found or [f"{options.report} is verified: its inputs, figures and charts all match."])
    return 1 if found else 0
