"""Questions that are put to any estimator, through whatever wraps it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from core.errors import InputError

_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")
_THRESHOLDS = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")


def kind(estimator: Any) -> str:
    """The class name, for the libraries' own classes only: a subclass may compute anything."""
    known = ("sklearn", "xgboost", "lightgbm", "catboost", "core")
    return type(estimator).__name__ if library(estimator) in known else "custom"


def library(estimator: Any) -> str:
    return type(estimator).__module__.partition(".")[0]


def unwrap(estimator: Any) -> Any:
    """The estimator inside a wrapper that leaves its probabilities as they are, or None."""
    name = kind(estimator)
    if name in _SEARCHES:
        return estimator.best_estimator_
    if name in _THRESHOLDS:
        return getattr(estimator, "estimator_", estimator.estimator)
    if name == "FrozenEstimator":
        return estimator.estimator
    return estimator.steps[-1][1] if name == "Pipeline" else None


def layers(estimator: Any) -> Iterator[Any]:
    while estimator is not None:
        yield estimator
        estimator = unwrap(estimator)


def final(estimator: Any) -> Any:
    return list(layers(estimator))[-1]


def transformers(estimator: Any) -> list[Any]:
    """The steps that a row passes before it reaches the final estimator."""
    steps = [step for layer in layers(estimator) if kind(layer) == "Pipeline" for _, step in layer.steps[:-1]]
    return [step for step in steps if step is not None and not isinstance(step, str)]


def transform(steps: list[Any], rows: Any) -> Any:
    for step in steps:
        rows = step.transform(rows)
    return rows


def members(estimator: Any) -> list[Any]:
    """The estimators of an ensemble that each get its input unchanged."""
    name = kind(estimator)
    if name == "CalibratedClassifierCV":
        return [fold.estimator for fold in estimator.calibrated_classifiers_]
    if name == "TransformedTargetRegressor":
        return [estimator.regressor_]
    if name.startswith(("Voting", "Stacking", "OneVsRest")):
        return [member for member in estimator.estimators_ if kind(member) != "_ConstantPredictor"]
    return []


def classes_of(estimator: Any) -> list[Any] | None:
    classes = getattr(final(estimator), "classes_", None)
    if classes is None or kind(final(estimator)) == "CatBoostRegressor":
        return None
    if np.ndim(classes[0]):
        raise InputError("The model predicts several targets at once. Lossfall needs a model of one target.")
    return np.asarray(classes).tolist()


def has_numbered_classes(estimator: Any) -> bool:
    """Whether the classes are only positions, because the library or the file keeps no labels."""
    last = final(estimator)
    return library(last) == "xgboost" or getattr(last, "numbered_classes", False)


def decides_by_own_rule(estimator: Any) -> bool:
    """Whether `predict` can differ from the most probable class."""
    own_rule = (*_THRESHOLDS, "SVC", "NuSVC", "DummyClassifier", "custom")
    return not hasattr(estimator, "predict_proba") or any(kind(layer) in own_rule for layer in layers(estimator))


def margin(estimator: Any, rows: Any, class_count: int) -> np.ndarray | None:
    """A classifier's scores before they become probabilities, or None where it has none."""
    last, steps = final(estimator), transformers(estimator)
    if library(last) == "xgboost":
        return last.predict(transform(steps, rows), output_margin=True)
    if library(last) == "lightgbm":
        from core.models.worker import from_lightgbm

        return from_lightgbm.margin(last.booster_, transform(steps, rows))
    if library(last) == "catboost":
        return last.predict(transform(steps, rows), prediction_type="RawFormulaVal")
    by_pairs = class_count > 2 and getattr(last, "decision_function_shape", "") == "ovo"
    if hasattr(last, "decision_function") and not by_pairs:
        return last.decision_function(transform(steps, rows))
    return None
