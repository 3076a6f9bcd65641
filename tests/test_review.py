"""Reviews, the report, and the diagnosis behind a pin."""

import io
import json
import stat
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from core import InputError
from core.data.groups import Condition
from core.data.scores import ScoreColumns
from core.data.table import load_table
from core.files import File
from core.job import Job
from core.loss import diagnosis, segments
from core.loss.ranking import Selection
from core.review.document import Review, carried_over, combined, from_json, new_pin, to_json
from core.review.store import StoredReview
from core.settings import Names, Reference, Settings
from core.shapley import cases, reasons
from core.study import Choices, Study
from sample_data import loans as loan_book
from sample_data import prepared_review
from ui.report.workbook import workbook

STORED = Path(__file__).parent / "stored"


def scored(*lines, id_column="id"):
    job = Job(File("table.csv", "\n".join(["id,x,p,y", *lines]).encode()), ("p",))
    table = load_table(job.data)
    return job, Study(table, [ScoreColumns(("p",))], Choices("y", id_column))


ROWS = "a,1,0.2,0", "b,2,0.9,1", "c,3,0.1,1"


def full_review():
    job, study = scored(*ROWS)
    reference, names = Reference("condition", Condition("x", low=2)), Names((("x", "Доход"),), (("x", "1", "low"),))
    settings = Settings(0.3, 2, 9, 10, reference, (("both", ("x", "p")),), names, "x", 4)
    pins = new_pin(study, 2, "wrong label", "Check it."), new_pin(study, 0, "other")
    return replace(Review.blank(job, study), settings=settings, purpose="Why.", limitations="Limits.", pins=pins)


def test_a_review_of_version_1_opens_whole():
    assert from_json((STORED / "review-1.json").read_bytes(), "review") == full_review()
    assert from_json(to_json(full_review()), "review") == full_review()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 99}, "version 99"),
        ({"format": "x"}, "not a Lossfall review"),
        ({"pins": [{}]}, "damaged at pins.0"),
    ],
)
def test_an_unreadable_review_says_why(change, cause):
    with pytest.raises(InputError, match=cause):
        from_json(json.dumps(json.loads(to_json(full_review())) | change).encode(), "review")


def test_a_note_follows_its_row_or_is_kept_apart():
    moved, notes = carried_over(full_review(), *scored("c,3,0.1,1", "b,2,0.9,1", "a,7,0.2,0"))
    assert [(pin.row, pin.id, pin.note) for pin in moved.pins] == [(0, "c", "Check it.")]
    assert [pin.id for pin in moved.unplaced] == ["a"]
    assert "The table differs" in notes[0]

    job, study = scored(*ROWS, id_column=None)
    by_position = Review.blank(job, study).with_pin(new_pin(study, 0, "other", "First."))
    moved, _ = carried_over(by_position, *scored(*ROWS[::-1], id_column=None))
    assert (moved.pins, len(moved.unplaced)) == ((), 1)


def test_an_import_loses_no_note():
    stored = full_review()
    imported = replace(stored, pins=(replace(stored.pins[0], note="Checked."),), purpose="")
    result = combined(stored, imported)
    assert [pin.note for pin in result.pins] == ["Check it.\n\nChecked.", ""]
    assert result.purpose == "Why."


def test_the_store_is_private_atomic_and_by_owner(monkeypatch):
    job, study = scored(*ROWS)
    first_tab, second_tab, blank = StoredReview("one", job), StoredReview("one", job), Review.blank(job, study)
    first_tab.change(lambda review: review.with_pin(new_pin(study, 0, "other", "first")), blank)
    second_tab.change(lambda review: review.with_pin(new_pin(study, 1, "other", "second")), blank)
    assert stat.S_IMODE(first_tab.path.stat().st_mode) == 0o600
    assert StoredReview("another", job).read() is None

    def full_disk(path, content):
        with path.open("wb") as stream:
            stream.write(content[:10])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(InputError, match="No space left"):
        first_tab.change(lambda review: blank, blank)
    assert [pin.note for pin in first_tab.read().pins] == ["first", "second"]
    first_tab.delete()
    assert second_tab.read() is None


def test_the_planted_faults_are_found(loans):
    study, book = loans[1], loan_book.book()
    defaulted = book.newcomers[book.table.outcome[book.newcomers] == "default"]
    assert {diagnosis.diagnose(study, row).cause for row in defaulted} == {diagnosis.NEW_KIND}
    assert np.mean([diagnosis.diagnose(study, row).cause == diagnosis.WRONG_LABEL for row in book.wrong_labels]) > 0.7
    names = Names((("term_months", "the term"),), (("term_months", "60", "five years"),))
    found = [names.where(*one.conditions) for one in segments.weak_segments(study)]
    assert "purpose is small business and the term is five years" in found


def test_groups_and_the_gap_add_up_to_the_models_own_figures(loans):
    study = loans[1]
    gap, (first, second) = cases.explain_gap(study, Settings(), Selection(), 0.05), map(study.losses, study.scorers)
    assert gap.baseline[0] + gap.values.sum() == pytest.approx(second.mean() - first.mean())

    chosen = Selection(outcome="False positives", letter="B", conditions=(Condition("age", high=30),))
    question = cases.Question.of("probability", 0, Settings(reference=Reference("condition", Condition("age", low=66))))
    group = cases.explain_group(study, study.scorers[1], question, chosen, None)
    each = [cases.explain_case(study, study.scorers[1], question, row) for row in cases.group_rows(study, chosen, None)]
    assert all(one.exact for one in each)
    assert not group.exact
    assert (np.abs(group.values - np.mean([one.values for one in each], axis=0)) <= 4.5 * group.stderr).all()


def test_reasons_are_the_largest_adverse_values_in_the_users_words(loans):
    study = loans[1]
    row = int(study.scorers[0].response[study.positive].argmax())
    question = reasons.reasons_question(study, Settings(reference=Reference("unflagged")))
    found = cases.explain_case(study, study.scorers[0], question, row)
    top = found.features[found.values[0].argmax()]
    names = Names(((top, "My name"),), ((top, str(study.table[top][row]), "my code"),))
    listed = reasons.principal_reasons(study, row, found, names)
    assert listed[0].text == "My name is my code"
    assert [one.amount for one in listed] == sorted(found.values[0])[::-1][:4]
    assert found.reference_rows == (study.scorers[0].response[study.positive] <= 0.5).sum()
    assert reasons.reasons_table(study, study.scorers[0], question, names, (row,))["reason 1"][0] == listed[0].text


def test_a_report_verifies_until_an_input_or_a_figure_changes(lossfall, loans, loan_files, tmp_path):
    review, report, changed = prepared_review("loans", *loans), tmp_path / "report.html", tmp_path / "changed"
    (tmp_path / "review.json").write_bytes(to_json(review))
    assert lossfall("report", *loan_files, "--review", tmp_path / "review.json", "--out", report).code == 0
    page = report.read_text("utf-8")
    assert {name for name in loans[1].ids if name in page} == {pin.id for pin in review.pins}
    assert all(one.sha256 in page for one in review.inputs)
    assert lossfall("verify", report, *loan_files).code == 0

    changed.write_bytes(loan_files[0].read_bytes() + b"\n")
    result = lossfall("verify", report, changed, *loan_files[1:])
    assert (result.code, "The table differs" in result.out) == (1, True)
    loss = f"{loans[1].losses(loans[1].scorers[1]).mean():.4f}"
    changed.write_text(page.replace(f"<td>{loss}", "<td>0.1234"), "utf-8")
    result = lossfall("verify", changed, *loan_files)
    assert result.code == 1
    assert all(part in result.out for part in ("The verdict", "0.1234", loss))


def test_the_workbook_holds_numbers(loans):
    sheets = pd.read_excel(io.BytesIO(workbook(loans[1], prepared_review("loans", *loans))), None, engine="calamine")
    assert sheets["Scores"].log_loss[0] == pytest.approx(loans[1].losses(loans[1].scorers[0]).mean())
    assert len(sheets["Pinned cases"]) == 3
