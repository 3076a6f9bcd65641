"""The two-row confident error, and two real data sets that come with scikit-learn."""

from typing import Any

import numpy as np
import pandas as pd

Made = tuple[pd.DataFrame, dict[str, Any]]


def confident_error() -> Made:
    from sklearn.linear_model import LogisticRegression

    table = pd.DataFrame({"id": [1, 2], "signal": [0, 1], "label": [0, 1]})

    def through(*probabilities: float) -> Any:
        model, odds = (
            LogisticRegression().fit(table[["signal"]], table.label),
            np.log([p / (1 - p) for p in probabilities]),
        )
        model.intercept_, model.coef_ = odds[:1], np.diff(odds)[None]
        return model

    return table, {"cautious": through(0.1, 0.4), "confident": through(0.1, 0.001)}


def _held_out(inputs: pd.DataFrame, target: pd.Series, models: dict[str, Any]) -> Made:
    training = np.random.default_rng(0).random(len(inputs)) < 0.45
    table = pd.concat([inputs, target], axis=1)[~training]
    table.insert(0, "id", table.index + 1)
    return table, {name: model.fit(inputs[training], target[training]) for name, model in models.items()}


def wines() -> Made:
    from sklearn.datasets import load_wine
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    data = load_wine(as_frame=True)
    models = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
        "forest": RandomForestClassifier(60, random_state=0),
    }
    return _held_out(data.data, ("grape " + (data.target + 1).astype(str)).rename("cultivar"), models)


def diabetes() -> Made:
    from sklearn.datasets import load_diabetes
    from sklearn.ensemble import GradientBoostingRegressor
    from sklearn.linear_model import Ridge

    data = load_diabetes(as_frame=True, scaled=False)
    names = [
        "age",
        "sex",
        "bmi",
        "blood_pressure",
        "cholesterol",
        "ldl",
        "hdl",
        "cholesterol_to_hdl",
        "log_triglycerides",
        "glucose",
    ]
    models = {"ridge": Ridge(), "boosted": GradientBoostingRegressor(random_state=0)}
    return _held_out(data.data.set_axis(names, axis=1), data.target.rename("progression"), models)
