"""The command line, from files to files."""

import ast
import json
import os
import re
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, log_loss

from core.folders import ROOT


def test_compare_and_losses(lossfall, loan_files, tmp_path):
    table, models = pd.read_csv(loan_files[0]), list(map(joblib.load, loan_files[1:]))
    losses = [log_loss(table.outcome, model.predict_proba(table)) for model in models]
    found = json.loads(lossfall("compare", *loan_files, "--json").out)
    gap = found["difference"]["log_loss"]
    assert found["rows"] == len(table)
    assert [one["log_loss"] for one in found["models"]] == pytest.approx(losses)
    assert found["models"][1]["accuracy"] == pytest.approx(accuracy_score(table.outcome, models[1].predict(table)))
    assert gap["low"] < gap["value"] == pytest.approx(losses[1] - losses[0])

    assert lossfall("losses", *loan_files, "--out", tmp_path / "out.csv").code == 0
    written = pd.read_csv(tmp_path / "out.csv")
    assert written.loss_a.is_monotonic_decreasing
    assert [written.loss_a.mean(), written.loss_b.mean()] == pytest.approx(losses)
    assert written.loan_id.tolist() == table.loan_id[written.id - 1].tolist()


def test_scores_stand_in_for_a_model_except_in_explanations(lossfall, tmp_path):
    (tmp_path / "table.csv").write_text("y,a,b\n0,0.1,0.1\n1,0.4,0.001\n")
    shown = lossfall("compare", tmp_path / "table.csv", "column:a", "column:b").out
    assert all(part in shown for part in ("0.5108", "3.507", "Accuracy is the same"))
    refused = lossfall("explain", tmp_path / "table.csv", "column:a", "--out", tmp_path / "out.csv")
    assert (refused.code, "no model behind it" in refused.err) == (2, True)


def test_output_is_utf8_in_any_locale(tmp_path):
    (tmp_path / "table.csv").write_text("y,a,b\n0,0.1,0.1\n1,0.4,0.001\n")
    command = [sys.executable, ROOT / "cli.py", "compare", tmp_path / "table.csv", "column:a", "column:b"]
    assert "B − A" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).decode()


def test_explain_one_row_and_every_row(lossfall, loan_files, tmp_path, monkeypatch):
    table, model, out = pd.read_csv(loan_files[0]), joblib.load(loan_files[2]), tmp_path / "out.parquet"
    features, files = list(table.columns[1:-1]), (loan_files[0], loan_files[2], "--out", out, "--output", "default")
    table[:100].to_csv(tmp_path / "reference.csv", index=False)
    options = "--id", "loan_id", "--row", "L00008", "--reference", tmp_path / "reference.csv"
    assert lossfall("explain", *files, *options).code == 0
    written = pd.read_parquet(out)
    assert written.baseline[0] == pytest.approx(model.predict_proba(table[:100])[:, 0].mean())
    assert written.baseline[0] + written[features].sum(axis=1)[0] == pytest.approx(model.predict_proba(table)[7, 0])

    monkeypatch.setattr("core.shapley.cases._CELLS_A_CHUNK", 25_000)
    assert lossfall("explain", *files).code == 0
    written = pd.read_parquet(out)
    np.testing.assert_allclose(written.baseline + written[features].sum(axis=1), -model.decision_function(table))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("compare absent.csv MODEL", "Cannot read absent.csv"),
        ("compare DATA DATA", "not a model file"),
        ("compare DATA MODEL --target nothing", "no column nothing for the target"),
        ("losses DATA MODEL --out out.txt", "must end in .csv or .parquet"),
        ("losses DATA MODEL --out DATA", "one of the inputs"),
        ("explain DATA MODEL --row 0 --out out.csv", "No row has the id 0"),
        ("verify DATA DATA MODEL", "not a Lossfall report"),
        ("--address 0.0.0.0", "LOSSFALL_TOKEN"),
    ],
)
def test_bad_input_exits_2_with_its_cause(arguments, cause, lossfall, loan_files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = lossfall(*({"DATA": loan_files[0], "MODEL": loan_files[1]}.get(word, word) for word in arguments.split()))
    assert (result.code, cause in result.err) == (2, True), result.err
    assert not list(tmp_path.iterdir())


def imports_of(folder):
    nodes = [node for path in (ROOT / folder).rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return {name.split(".")[0] for name in names}


def test_imports_run_one_way():
    assert "numpy" in imports_of("core")
    assert not imports_of("core") & {"streamlit", "plotly", "ui", "pages", "cli", "sample_data", "shap"}
    assert not imports_of("ui") & {"pages", "cli"}


def test_every_package_is_in_the_wheel():
    listed = set(re.findall(r'^    "lossfall\.([\w.]+)",', (ROOT / "pyproject.toml").read_text(), re.MULTILINE))
    files = (path for top in ("core", "ui", "pages", "sample_data") for path in (ROOT / top).rglob("*.py"))
    assert listed == {".".join(path.parent.relative_to(ROOT).parts) for path in files}
