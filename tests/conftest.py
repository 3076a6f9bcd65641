import io
import os
import zipfile
from types import SimpleNamespace

import joblib
import pytest

import cli
from core import load_model
from core.files import File
from core.job import Job, Opener
from core.models.model import LoadOptions
from core.models.process import drop_spares
from core.study import Study
from sample_data import DEMOS, demo_archive


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """No test reads or writes the developer's own cache or reviews."""
    shared = (
        tmp_path_factory.getbasetemp().parent if "PYTEST_XDIST_WORKER" in os.environ else tmp_path_factory.getbasetemp()
    )
    os.environ["LOSSFALL_CACHE"] = str(shared / "cache")
    os.environ["LOSSFALL_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def loaded(tmp_path):
    """Save an estimator and load it as a user would."""
    models = []

    def save_and_load(estimator, **options):
        path = tmp_path / f"model{len(models)}.joblib"
        joblib.dump(estimator, path)
        models.append(load_model(path, **options))
        return models[-1]

    yield save_and_load
    for model in models:
        model.close()


@pytest.fixture
def lossfall(capsys):
    """Run a command, and return its exit code, its output and its messages."""

    def run(*arguments):
        code = cli.main(list(map(str, arguments)))
        return SimpleNamespace(code=code, **capsys.readouterr()._asdict())

    yield run
    drop_spares()


@pytest.fixture(scope="session")
def loan_files(own_folders, tmp_path_factory):
    """The demo's table and its two models."""
    folder = tmp_path_factory.mktemp("loans")
    zipfile.ZipFile(io.BytesIO(demo_archive("loans"))).extractall(folder)
    return [folder / name for name in ("loans.csv", "logistic.joblib", "boosted.joblib")]


@pytest.fixture(scope="session")
def loans(loan_files):
    job = Job(File.of(loan_files[0]), tuple(map(File.of, loan_files[1:])))
    return job, Study(*Opener(LoadOptions()).open(job), DEMOS["loans"].choices)
