"""The guards around a model file, tried with harmless markers."""

import io
import json
import os
import pickle
import subprocess
import sys
import threading
import zlib

import numpy as np
import pandas as pd
import psutil
import pytest
import skops.io
import zoo
from python_calamine import CalamineWorkbook
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from core import InputError, explain, load_model
from core.data import export
from core.errors import WorkerError
from core.files import File
from core.folders import ROOT
from core.models.model import LoadOptions, Model


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("wrap", [lambda marker: marker, lambda marker: {"x": np.array([marker], object)}])
def test_a_pickle_runs_nothing_that_is_not_listed(wrap, loaded, tmp_path):
    with pytest.raises(InputError, match=r"names \w+\.mkdir"):
        loaded(wrap(MakesFolder(tmp_path / "marker")))
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize(
    "named",
    ["builtins\neval", "builtins\ngetattr", "numpy\nload", "sklearn.pipeline\nPipeline.fit", "sklearn.utils\nos"],
)
def test_a_listed_package_does_not_open_all_its_names(named):
    with pytest.raises(InputError, match="not on the list"):
        load_model(File("model", b"\x80\x04c" + named.encode() + b"\n."))


def test_skops_has_the_same_list():
    with pytest.raises(InputError, match="mkdir, which is not on the list"):
        load_model(File("model", skops.io.dumps(make_pipeline(FunctionTransformer(os.mkdir)))))


def test_pickles_can_be_turned_off():
    with pytest.raises(InputError, match="--allow-pickle"):
        Model(File("model", pickle.dumps(zoo.KINDS["tree"].fit()[0])), LoadOptions(allow_pickle=False))


OWN_CODE = """
import time
from sklearn.base import BaseEstimator, TransformerMixin

class Doubling(TransformerMixin, BaseEstimator):
    def fit(self, rows, target=None):
        self.feature_names_in_ = rows.columns.to_numpy()
        return self

    def transform(self, rows):
        if (rows.a == 111).any():
            time.sleep(60)
        if (rows.a == 222).any():
            bytearray(3 * 1024**3)
        return rows * 2
"""
TRAINING = """
import joblib, pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
joblib.dump(make_pipeline(Doubling(), LinearRegression()).fit(pd.DataFrame({"a": [0, 1]}), [0, 3]), "model.joblib")
"""


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    """A model whose class was defined in __main__, and a file with that class."""
    folder = tmp_path_factory.mktemp("notebook")
    subprocess.run([sys.executable, "-c", OWN_CODE + TRAINING], cwd=folder, check=True)
    (folder / "steps.py").write_text(OWN_CODE)
    return folder / "model.joblib", [str(folder / "steps.py")]


def effect(model, value):
    return explain(model, pd.DataFrame({"a": [value]}), pd.DataFrame({"a": [0]})).values.item()


def test_own_code_loads_only_when_it_is_trusted(notebook):
    with pytest.raises(InputError, match=r"__main__\.Doubling.*--trust"):
        load_model(notebook[0])
    assert effect(load_model(notebook[0], trust=notebook[1]), 2) == pytest.approx(6)
    with pytest.raises(InputError, match="not on the list"):  # trusted code's imports are not trusted
        load_model(File("model", b"\x80\x04csteps\ntime\n."), trust=notebook[1])


def test_a_killed_slow_or_greedy_worker_is_a_message_and_a_retry_works(notebook, monkeypatch):
    monkeypatch.setenv("LOSSFALL_WORKER_GB", "2")
    model = load_model(notebook[0], trust=notebook[1])
    threading.Timer(0.5, model._worker.process.kill).start()
    with pytest.raises(WorkerError, match="stopped before it answered"):
        effect(model, 111)
    assert effect(model, 1) == pytest.approx(3)
    with monkeypatch.context() as patch:
        patch.setenv("LOSSFALL_WORKER_SECONDS", "0.5")
        with pytest.raises(WorkerError, match=r"within 0\.5 seconds"):
            effect(model, 111)
    if sys.platform == "linux":
        with pytest.raises(InputError, match="more memory than its limit"):
            effect(model, 222)
    assert effect(model, 1) == pytest.approx(3)


def test_a_busy_worker_ends_with_its_parent(notebook):
    code = f"""import pandas as pd, core
model = core.load_model({str(notebook[0])!r}, trust={notebook[1]!r})
print(model._worker.process.pid, flush=True)
model.predict(pd.DataFrame({{"a": [111]}}))"""
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    alive = psutil.wait_procs([worker], 5)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


@pytest.mark.parametrize(("field", "value"), [("left_child", 10**6), ("right_child", 0), ("feature", 99)])
def test_damaged_trees_are_refused_before_use(field, value, loaded):
    fitted = zoo.KINDS["forest multiclass"].fit()[0]
    tree = fitted.estimators_[3].tree_
    state = tree.__getstate__()
    state["nodes"] = state["nodes"].copy()
    state["nodes"][field][0] = value
    tree.__setstate__(state)
    with pytest.raises(InputError, match="trees is damaged"):
        loaded(fitted)


def test_a_damaged_native_tree_is_refused():
    saved = json.loads(zoo.KINDS["xgboost gamma"].fit()[0].get_booster().save_raw("json"))
    saved["learner"]["gradient_booster"]["model"]["trees"][0]["split_indices"][0] = 99
    with pytest.raises(InputError, match="damaged"):
        load_model(File("model.json", json.dumps(saved).encode()))


def test_a_file_that_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setattr("core.models.model.MAX_FILE_BYTES", 10**6)
    with pytest.raises(InputError, match="unpacks to more than"):
        load_model(File("model", zlib.compress(bytes(10**7))))


def test_a_text_step_may_not_read_files(loaded):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB

    fitted = make_pipeline(CountVectorizer(), MultinomialNB()).fit(["aa", "bb"], [0, 1])
    with pytest.raises(InputError, match="reads the files"):
        loaded(fitted.set_params(countvectorizer__input="filename"))


def test_formulas_stay_text_in_downloads():
    table = pd.DataFrame({"=1+1": ["=2+2", "@x", "-3", "+a", None], "n": [-1.5, 2, 3, 4, 5]})
    table["kind"] = table["=1+1"].astype("category")
    written = pd.read_csv(io.BytesIO(export.csv_bytes(table)), dtype=str)
    assert written["'=1+1"].tolist()[:4] == written.kind.tolist()[:4] == ["'=2+2", "'@x", "-3", "'+a"]
    assert written.n[0] == "-1.5"
    cells = CalamineWorkbook.from_filelike(io.BytesIO(export.workbook_bytes({"s": table}))).get_sheet_by_index(0)
    assert [row[0] for row in cells.to_python()[:2]] == ["=1+1", "=2+2"]
