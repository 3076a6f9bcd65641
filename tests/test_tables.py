"""Tables as people save them give the clean file's result, or a message that names the cause."""

import gzip
import io

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from core import InputError, load_model, load_table
from core.data import table as reader
from core.data.scores import ScoreColumns
from core.files import File
from core.loss.comparison import compare
from core.loss.verdict import cautions
from core.study import Choices, Study

random = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "id": [f"{number:04}" for number in range(1, 121)],
        "доход": random.normal(0, 1.5, 120).round(2),
        "code": random.choice(["007", "7x", "NA"], 120),
        "branch": random.choice(["007", "012", "100"], 120),
        "город": random.choice(["Москва", "Нижний Новгород", "Тверь"], 120),
        "grade": random.integers(1, 4, 120),
        "opened": random.choice(["2024-01-15", "2024-02-03", "2024-03-28"], 120),
        "label": random.integers(2, size=120),
    }
)
INPUTS = list(CLEAN.columns[1:-1])


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    steps = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), INPUTS[1:]), remainder="passthrough")
    pipeline = make_pipeline(steps, LogisticRegression()).fit(CLEAN[INPUTS], CLEAN.label)
    joblib.dump(pipeline, path := tmp_path_factory.mktemp("model") / "model.joblib")
    return pipeline, load_model(path)


def csv(table=CLEAN, **options):
    return table.to_csv(**{"index": False} | options)


def binary(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


def workbook(stream, sheets=("Loans",)):
    with pd.ExcelWriter(stream, engine="xlsxwriter") as book:
        for name in sheets:
            CLEAN.assign(opened=pd.to_datetime(CLEAN.opened)).to_excel(book, sheet_name=name, index=False, startrow=2)
            book.sheets[name].write(0, 0, "Loan book")


def merged_workbook(stream):
    """pandas merges the equal neighbours of an outer index."""
    CLEAN.set_index(["город", "id"]).to_excel(stream, engine="xlsxwriter", startrow=1, startcol=2)


def study_of(content, model, weight=None, **reading):
    table = load_table(File("table", content if isinstance(content, bytes) else content.encode()), **reading)
    return Study(table, [model], Choices(id="id", weight=weight))


SAME = {
    "clean": csv(),
    "tabs": csv(sep="\t"),
    "semicolons, decimal commas": csv(sep=";", decimal=","),
    "windows-1251": csv(sep=";", decimal=",", lineterminator="\r\n").encode("cp1251"),
    "utf-16": csv(sep="\t").encode("utf-16"),
    "byte order mark": csv().encode("utf-8-sig"),
    "title": "Loan book, 2024\n\n" + csv(),
    "padded title": "Loan book,,,,,,,\n,,,,,,,\n" + csv(),
    "empty rows": csv().replace("\n0005", "\n\n,,,,,,,\n0005") + "\n\n",
    "spaces after commas": csv().replace(",", ", "),
    "saved index": csv(index=True),
    "upper case, other order": csv(CLEAN.rename(columns=str.upper).iloc[:, ::-1]),
    "extra columns": csv(CLEAN.assign(remark='said "no", twice\nthen left', fee=2.5)),
    "labels as floats": csv(CLEAN.astype({"label": float, "grade": float})),
    "labels as truth": csv(CLEAN.assign(label=CLEAN.label.map({0: "FALSE", 1: "TRUE"}))),
    "day first": csv(CLEAN.assign(opened=pd.to_datetime(CLEAN.opened).dt.strftime("%d.%m.%Y"))),
    "month first": csv(CLEAN.assign(opened=pd.to_datetime(CLEAN.opened).dt.strftime("%m/%d/%Y"))),
    "row of totals": csv() + f"Total,{CLEAN.доход.sum():.2f},,,,240,,\n",
    "currency": csv(CLEAN.assign(доход=CLEAN.доход.map("${:,.2f}".format))),
    "gzip": gzip.compress(csv().encode()),
    "parquet": binary(CLEAN.to_parquet),
    "excel": binary(workbook),
    "excel, merged cells": binary(merged_workbook),
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_result_however_it_was_saved(name, fitted):
    study = study_of(SAME[name], fitted[1])
    expected = log_loss(CLEAN.label, fitted[0].predict_proba(CLEAN[INPUTS]))
    assert compare(study, None).models[0].loss == pytest.approx(expected, abs=1e-12)
    assert (study.id_of(6), cautions(study)) == ("0007", [])


def changed(column, value, row=4):
    table = CLEAN.assign(w=1).astype({column: object})
    table.loc[row, column] = value
    return csv(table)


REFUSED = {
    "unknown label": (changed("label", "maybe"), "column label has the label “maybe”, first in row 5"),
    "duplicate id": (changed("id", "0001"), "id has the duplicate id “0001”: in row 1 and again in row 5"),
    "negative weight": (changed("w", -1), "w has a negative weight in row 5"),
    "text among numbers": (changed("доход", "high"), "доход must hold numbers, but row 5 has “high”"),
    "gap for a model that takes none": (changed("доход", None), "empty cell.*доход, first in row 5"),
    "duplicate header": (csv().replace("grade", "code", 1), "names the column code twice"),
    "missing column": (csv(CLEAN.drop(columns="grade")), "lacks: grade"),
    "empty": ("", "empty"),
    "header only": (csv(CLEAN[:0]), "no rows"),
    "cut short": (csv()[:-14], "Row 120 has 6 cells.*before the column opened.*cut short"),
    "cut gzip": (SAME["gzip"][:-40], "cut short"),
    "cut parquet": (SAME["parquet"][:-40], "cut short"),
    "cut excel": (SAME["excel"][:-40], "cut short"),
    "two sheets": (binary(lambda stream: workbook(stream, ("2023", "2024"))), "Choose one.*2023, 2024"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_fault_is_named_with_its_place(name, fitted):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause):
        study_of(content, fitted[1], "w" if "weight" in name else None)


def test_a_sheet_can_be_chosen(fitted):
    assert len(study_of(REFUSED["two sheets"][0], fitted[1], sheet="2024").table) == 120


def test_unseen_categories_unlabelled_rows_and_one_class(fitted):
    table = CLEAN[CLEAN.label == 1].astype({"label": object}).reset_index(drop=True)
    table.loc[[0, 1], "город"], table.loc[2, "label"] = "Омск", None
    study, kept = study_of(csv(table), fitted[1]), table.drop(index=2)
    assert compare(study, None).models[0].loss == pytest.approx(-fitted[0].predict_log_proba(kept[INPUTS])[:, 1].mean())
    assert "1 row without a label" in cautions(study)[0]
    assert "город of 2 rows, such as Омск" in cautions(study)[1]


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_FILE_BYTES"])
def test_limits(limit, monkeypatch):
    monkeypatch.setattr(reader, limit, 5)
    monkeypatch.setattr("core.files.MAX_FILE_BYTES", reader.MAX_FILE_BYTES)
    with pytest.raises(InputError, match="limit"):
        load_table(File("table", SAME["gzip"]))


@pytest.mark.parametrize("cells", [("0.25", "0.9"), ("25", "90"), ("25%", "90.0 %"), ("25,0%", "90%")])
def test_scores_as_percentages(cells):
    table = load_table(File("table", f"y;p\nno;{cells[0]}\nyes;{cells[1]}\n".encode()))
    found = compare(Study(table, [ScoreColumns.named("p", table)], Choices()), None)
    assert found.models[0].loss == pytest.approx(log_loss([0, 1], [0.25, 0.9]))


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("y,p\n0,0.2\n1,-0.5\n", "p", "row 2 has -0.5"),
        ("y,p\n0,0.2\n1,\n", "p", "no score in row 2"),
        ("y,p_a,p_b\na,0.2,0.2\nb,0.5,0.5\n", "p_", "do not sum to 1"),
        ("y,p\nbad,0.9\ngood,0.1\n", "p", "Choose the positive class"),
    ],
)
def test_doubtful_scores_are_refused(text, name, cause):
    table = load_table(File("table", text.encode()))
    with pytest.raises(InputError, match=cause):
        Study(table, [ScoreColumns.named(name, table)], Choices("y"))
