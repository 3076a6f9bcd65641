import os

import joblib
import pytest

from core import load_model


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
