"""Models from other scikit-learn versions run in those versions. Building them needs a package index."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest
import sklearn
import zoo
from sklearn.metrics import log_loss

from core import InputError, explain, load_model
from core.errors import VersionMismatch
from core.files import File
from core.models import environments

TRAINING = """
import joblib, pandas as pd
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
table = pd.read_csv("../table.csv")
numbers = table[list("abcd")]
steps = make_column_transformer((SimpleImputer(), list("abcd")), (OneHotEncoder(), ["kind"]))
models = {
    "pipeline": (make_pipeline(steps, LogisticRegression()), table.drop(columns="label")),
    "forest": (ensemble.RandomForestClassifier(10, min_samples_leaf=5), numbers),
    "boosting": (ensemble.GradientBoostingClassifier(n_estimators=10), numbers),
    "histogram": (ensemble.HistGradientBoostingClassifier(max_iter=10), numbers),
}
for name, (model, rows) in models.items():
    joblib.dump(model.fit(rows, table.label), name + ".joblib")
    table[name] = model.predict_proba(rows)[:, 1]
table[list(models)].to_json("predictions.json", double_precision=15)
"""
OLD = {"1.3.2": "1", "1.5.2": "2", "1.7.2": "2"}  # with NumPy's major version


@pytest.fixture(scope="module")
def trained(own_folders, tmp_path_factory):
    folder, pythons = tmp_path_factory.mktemp("versions"), {}
    rows, targets = zoo.table()
    rows.assign(kind=np.array(list("pqrstu"))[rows.kind], label=targets["binary"]).to_csv(
        folder / "table.csv", index=False
    )
    for version, numpy in OLD.items():
        pythons[version] = environments.build({"scikit-learn": version, "numpy": numpy})
        (folder / version).mkdir()
        subprocess.run([pythons[version], "-c", TRAINING], cwd=folder / version, check=True)
    return folder, pd.read_csv(folder / "table.csv"), pythons


@pytest.mark.needs_index
@pytest.mark.parametrize("version", OLD)
def test_predictions_equal_the_originals(version, trained):
    folder, table, _ = trained
    for name, original in pd.read_json(folder / version / "predictions.json").items():
        model = load_model(folder / version / f"{name}.joblib", match_versions=True)
        found = explain(model, table[:20], table[:20], "probability")
        assert model.versions["scikit-learn"] == version
        assert found.black_box_reason is None
        assert found.baseline + found.values.sum(axis=1) == pytest.approx(original[:20], abs=1e-12)


@pytest.mark.needs_index
def test_two_versions_in_one_comparison(trained, lossfall):
    folder, table, pythons = trained
    files = [folder / "table.csv", folder / "1.3.2" / "forest.joblib", folder / "1.7.2" / "pipeline.joblib"]
    refused = lossfall("compare", *files)
    assert refused.code == 2
    assert all(part in refused.err for part in ("1.3.2", sklearn.__version__, "--match-versions", "--python"))

    expected = [
        log_loss(table.label, pd.read_json(path.with_name("predictions.json"))[path.stem]) for path in files[1:]
    ]
    found = json.loads(lossfall("compare", *files, "--match-versions", "--json").out)
    assert [model["log_loss"] for model in found["models"]] == pytest.approx(expected)
    found = json.loads(lossfall("compare", *files[:2], "--python", pythons["1.3.2"], "--json").out)
    assert found["models"][0]["log_loss"] == pytest.approx(expected[0])


def saved_by(version):
    return File("model", b"\x80\x04\x8c\x10_sklearn_version\x94\x8c\x05" + version.encode())


def test_without_consent_nothing_is_built():
    with pytest.raises(VersionMismatch, match=r"saved with scikit-learn 1\.4\.2"):
        load_model(saved_by("1.4.2"))


def test_offline_is_refused_with_the_way_out(monkeypatch, tmp_path):
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path))
    with pytest.raises(InputError, match=r"1\.6\.1 could not be built.*--python"):
        load_model(saved_by("1.6.1"), match_versions=True)


@pytest.mark.parametrize("saved", [{"scikit-learn": "1.5 --no-binary"}, {"scikit-learn": "1.5.2", "requests": "2"}])
def test_only_listed_packages_and_plain_versions_are_installed(saved):
    with pytest.raises(InputError, match="No environment can be built"):
        environments.requirements(saved)
