"""Each kind of model file predicts as the model that was saved."""

import pickle
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
import zoo
from onnx import TensorProto, helper
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from core import InputError, explain, load_model
from core.loss.comparison import compare
from core.loss.verdict import cautions
from core.models.worker import loading
from core.study import Choices, Study


def as_onnx(model, rows, path, labelled=True):
    """A linear model as the graph that converters write for it."""

    def node(kind, given, results, **settings):
        return helper.make_node(kind, [given], results, domain="ai.onnx.ml", **settings)

    terms = {"coefficients": model.coef_.ravel().tolist(), "intercepts": np.ravel(model.intercept_).tolist()}
    nodes = [node("LinearRegressor", "rows", ["value"], **terms)]
    if hasattr(model, "classes_"):
        labels = {"classlabels_strings": list(model.classes_)}
        nodes = [node("LinearClassifier", "rows", ["label", "scores"], post_transform="SOFTMAX", **terms, **labels)]
        nodes += [node("ZipMap", "scores", ["named"], **labels)] * labelled
    save_graph(nodes, helper.make_tensor_value_info("rows", TensorProto.FLOAT, [None, rows.shape[1]]), path)


def save_graph(nodes, given, path):
    results = [name for node in nodes for name in node.output if not any(name in each.input for each in nodes)]
    graph = helper.make_graph(nodes, "model", [given], list(map(helper.make_empty_tensor_value_info, results)))
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 1)]
    path.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())


KINDS = zoo.KINDS | {"logistic": zoo.Kind(LogisticRegression(), "named"), "ridge": zoo.Kind(Ridge(), "number")}


FILES = {
    "compressed.joblib": ("logistic pipeline", lambda model, rows, path: joblib.dump(model, path, 3)),
    "compressed.xz": ("search", lambda model, rows, path: joblib.dump(model, path)),
    "model.pkl": ("histogram categorical", lambda model, rows, path: path.write_bytes(pickle.dumps(model))),
    "old.pkl": ("forest multiclass", lambda model, rows, path: path.write_bytes(pickle.dumps(model, 2))),
    "dict.joblib": ("tree", lambda model, rows, path: joblib.dump({"model": model, "auc": 0.8}, path)),
    "model.skops": ("forest pipeline", lambda model, rows, path: skops.io.dump(model, path)),
    "model.json": ("xgboost early stopping", lambda model, rows, path: model.save_model(path)),
    "model.ubj": ("xgboost categorical multiclass", lambda model, rows, path: model.save_model(path)),
    "booster.joblib": ("xgboost gamma", lambda model, rows, path: joblib.dump(model.get_booster(), path)),
    "binary.txt": ("lightgbm categorical", lambda model, rows, path: model.booster_.save_model(path)),
    "multiclass.txt": ("lightgbm multiclass dart", lambda model, rows, path: model.booster_.save_model(path)),
    "model.cbm": ("catboost multiclass", lambda model, rows, path: model.save_model(path)),
    "regressor.cbm": ("catboost with bias", lambda model, rows, path: model.save_model(path)),
    "labels.onnx": ("logistic", as_onnx),
    "matrix.onnx": ("logistic", lambda *given: as_onnx(*given, labelled=False)),
    "regressor.onnx": ("ridge", as_onnx),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_predicts_as_its_model(name, tmp_path):
    kind, save = FILES[name]
    fitted, rows, target = KINDS[kind].fit()
    save(fitted, rows, tmp_path / name)
    model = load_model(tmp_path / name)
    shuffled = rows if model.columns is None else rows.iloc[:, ::-1]
    study = Study(shuffled.assign(y=target), [model], Choices("y"))
    if study.classifies:
        expected = fitted.predict_proba(rows).T[np.argsort(fitted.classes_)]
        assert study.classes == sorted(map(str, fitted.classes_))
    else:
        expected = fitted.predict(rows)[None]
    assert study.scorers[0].response == pytest.approx(expected, abs=1e-5)
    found = explain(model, shuffled[:1], shuffled[:30], output=model.classes[0] if model.classes else None)
    assert (found.black_box_reason is None) != name.endswith("onnx")


def test_an_onnx_encoder_that_refuses_unknown_values(tmp_path):
    ml, labels = {"domain": "ai.onnx.ml"}, {"classlabels_strings": ["late", "paid"]}
    terms = {"coefficients": [1.0, 0.0, 0.0, 2.0], "intercepts": [0.0, 0.0], "post_transform": "SOFTMAX"}
    nodes = [
        helper.make_node("OneHotEncoder", ["city"], ["hot"], cats_strings=["Oslo", "Rome"], zeros=0, **ml),
        helper.make_node("LinearClassifier", ["hot"], ["label", "scores"], **terms, **labels, **ml),
    ]
    save_graph(nodes, helper.make_tensor_value_info("city", TensorProto.STRING, [None]), tmp_path / "model")
    table = pd.DataFrame({"city": ["Oslo", "Rome"], "y": ["late", "paid"]})
    study = Study(table, [load_model(tmp_path / "model")], Choices("y"))
    assert study.scorers[0].response[1] == pytest.approx(1 / (1 + np.exp([1, -2])))


def test_a_model_without_column_names_takes_them_in_order(loaded):
    rows, targets = zoo.table()
    fitted = LogisticRegression().fit(rows.to_numpy(), targets["yes"])
    model, table = loaded(fitted), rows.assign(label=targets["yes"], id=range(500))
    assert Study(table, [model], Choices()).scorers[0].response == pytest.approx(
        fitted.predict_proba(rows.to_numpy()).T
    )
    with pytest.raises(InputError, match="takes 5 columns in order, but the table offers 7"):
        Study(table.assign(more=1), [model], Choices("label"))


def test_numbered_classes_are_not_guessed_against_the_evidence(loaded):
    rows, targets = zoo.table()
    model, table = loaded(XGBClassifier(n_estimators=5).fit(rows, targets["multi"])), rows.assign(y=targets["named"])
    with pytest.raises(InputError, match="do not fit the labels in sorted order"):
        Study(table, [model], Choices("y"))
    assert compare(Study(table, [model], Choices("y", classes=("mid", "low", "top"))), None).models[0].plain > 0.8


def test_a_classifier_without_probabilities_has_an_accuracy(loaded):
    fitted, rows, target = zoo.KINDS["linear svm"].fit()
    study = Study(rows.assign(y=target), [loaded(fitted)], Choices("y"))
    (found,) = compare(study, None).models
    assert (found.plain, found.loss) == (pytest.approx(fitted.score(rows, target)), None)
    assert "no log loss" in cautions(study)[0]


def test_a_threshold_wrapper_keeps_its_own_rule(loaded):
    fitted, rows, target = zoo.KINDS["fixed threshold"].fit()
    study = Study(rows.assign(y=target), [loaded(fitted)], Choices("y"))
    assert compare(study, None).models[0].plain == pytest.approx(fitted.score(rows, target))


def test_unusable_models_say_why(loaded, tmp_path):
    rows, targets = zoo.table()
    fitted = LogisticRegression().fit(rows, targets["binary"])
    for given, cause in (
        (LogisticRegression(), "not been fitted"),
        ({"a": fitted, "b": fitted}, "2 models"),
        ({"model": fitted, "scaler": StandardScaler().fit(rows)}, "scaler beside the model"),
        ([1, 2], "holds a list"),
    ):
        with pytest.raises(InputError, match=cause):
            loaded(given)
    for content, cause in (
        (b"", "empty"),
        (b"a,b\n1,2", "not a model file"),
        (pickle.dumps(fitted)[:200], "cut short"),
    ):
        (tmp_path / "file").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            load_model(tmp_path / "file")
    fitted.coef_[0, 0] = np.nan
    with pytest.raises(InputError, match="NaN"):
        Study(rows.assign(y=targets["binary"]), [loaded(fitted)], Choices("y"))
    fitted, rows, target = zoo.KINDS["forest multiclass"].fit()
    fitted.estimators_[0].tree_.value[:] *= 50
    with pytest.raises(InputError, match="do not sum to 1"):
        Study(rows.assign(y=target), [loaded(fitted)], Choices("y"))


def test_a_missing_library_is_named_with_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.delitem(sys.modules, "core.models.worker.from_onnx", raising=False)
    with pytest.raises(InputError, match=r'needs onnxruntime.*pip install ".\[onnx\]"'):
        loading.load(b"\x08\x07", True, [], 1000)
