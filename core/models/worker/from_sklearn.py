"""scikit-learn's trees, forests, boosting and linear models in flat form."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from core.errors import InputError
from core.models.worker.estimators import kind
from core.models.worker.flat import (
    CATEGORICAL,
    Flat,
    Link,
    Tree,
    Unsupported,
    chain,
    check_tree,
    for_float32,
    members_of,
    step,
)

_GENERALISED = ("PoissonRegressor", "GammaRegressor", "TweedieRegressor")
_LINEAR_ELSEWHERE = ("LinearSVC", "LinearSVR", "LinearDiscriminantAnalysis")


def flatten(model: Any) -> Flat:
    name = kind(model)
    if name.startswith(("DecisionTree", "ExtraTree", "RandomForest")):
        return _forest(model)
    if name.startswith("GradientBoosting"):
        return _boosting(model)
    if name.startswith("HistGradientBoosting"):
        return _histogram_boosting(model)
    if hasattr(model, "coef_") and (".linear_model." in type(model).__module__ or name in _LINEAR_ELSEWHERE):
        return _linear(model)
    raise Unsupported(f"{name} is neither a sum of trees nor a linear model")


def check_trees(part: Any) -> None:
    name = kind(part)
    if name.startswith(("DecisionTree", "ExtraTree")) and hasattr(part, "tree_"):
        tree = part.tree_
        if not 0 < tree.node_count <= tree.capacity:
            raise InputError("One of its trees is damaged: it counts more nodes than it holds.")
        check_tree(tree.children_left, tree.children_right, tree.feature, part.n_features_in_)
    elif name.startswith("GradientBoosting") and hasattr(part, "estimators_"):
        for member in part.estimators_.ravel():  # these are walked without the members' own check of the width
            check_trees(member)
            check_tree(
                member.tree_.children_left, member.tree_.children_right, member.tree_.feature, part.n_features_in_
            )
    elif name.startswith("HistGradientBoosting"):
        for predictor in (each for stage in getattr(part, "_predictors", ()) for each in stage):
            nodes = predictor.nodes
            check_tree(*_children(nodes), nodes["feature_idx"], part.n_features_in_)
            if np.any(nodes["bitset_idx"][nodes["is_categorical"] > 0] >= len(predictor.raw_left_cat_bitsets)):
                raise InputError("One of its trees is damaged: a node points to categories that it does not have.")


def _tree(tree: Any, value: np.ndarray, first_margin: int = 0) -> Tree:
    left, right = tree.children_left, tree.children_right
    impurity = tree.impurity * tree.weighted_n_node_samples
    gain = (impurity - impurity[left] - impurity[right]) / tree.weighted_n_node_samples[0]
    missing_left = getattr(tree, "missing_go_to_left", np.zeros(len(left)))
    return Tree(left, right, tree.feature, for_float32(tree.threshold), missing_left, value, gain, first_margin)


def _forest(model: Any) -> Flat:
    if model.n_outputs_ > 1:
        raise Unsupported("it predicts several targets")
    grown = [member.tree_ for member in getattr(model, "estimators_", [model])]
    values = [tree.value[:, 0, :] for tree in grown]
    response = chain()
    if hasattr(model, "classes_"):
        binary = len(model.classes_) == 2
        values = [(value / value.sum(axis=1, keepdims=True))[:, int(binary) :] for value in values]
        response = chain("complement", "snap") if binary else chain("snap")
    trees = [_tree(tree, value / len(grown)) for tree, value in zip(grown, values)]
    return Flat(np.zeros(values[0].shape[1]), response, False, trees)


def _boosted_response(model: Any) -> Callable[[Link], Link]:
    if not hasattr(model, "classes_"):
        return chain("exp") if model.loss in ("poisson", "gamma") else chain()
    if len(model.classes_) > 2:
        return chain("softmax")
    return chain("sigmoid", "complement", scale=2 if model.loss == "exponential" else 1)


def _boosting(model: Any) -> Flat:
    if model.init_ != "zero" and not kind(model.init_).startswith("Dummy"):
        raise Unsupported("its boosting starts from another model's predictions")
    base = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))[0]
    trees = [
        _tree(member.tree_, member.tree_.value[:, 0, :] * model.learning_rate, margin)
        for stage in model.estimators_
        for margin, member in enumerate(stage)
    ]
    return Flat(base, _boosted_response(model), True, trees)


def _children(nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)), nodes["right"].astype(int)


def _histogram_boosting(model: Any) -> Flat:
    flat = Flat(np.ravel(model._baseline_prediction), _boosted_response(model), True)
    for stage in model._predictors:
        for margin, predictor in enumerate(stage):
            nodes = predictor.nodes
            tree = Tree(
                *_children(nodes),
                nodes["feature_idx"],
                nodes["num_threshold"],
                nodes["missing_go_to_left"],
                nodes["value"][:, None],
                nodes["gain"],
                margin,
                nodes["is_categorical"] * CATEGORICAL,
            )
            for node in np.flatnonzero(nodes["is_categorical"]).tolist():
                tree.left_categories[node] = members_of(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
            flat.trees.append(tree)
    if getattr(model, "_preprocessor", None) is not None:
        flat.prepare = model._preprocessor.transform
        flat.column_order = np.argsort(~model.is_categorical_, kind="stable")
    elif model.is_categorical_ is not None:
        flat.prepare = lambda rows: _unknown_as_missing(model, rows)
    return flat


def _unknown_as_missing(model: Any, rows: Any) -> np.ndarray:
    """What scikit-learn 1.3 does inside its trees, having no step that encodes categories."""
    rows = np.array(rows, float)
    for column in np.flatnonzero(model.is_categorical_):
        rows[~np.isin(rows[:, column], model._bin_mapper.bin_thresholds_[column]), column] = np.nan
    return rows


def _linear(model: Any) -> Flat:
    coefficients = np.atleast_2d(model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_)
    return Flat(
        np.broadcast_to(model.intercept_, len(coefficients)),
        _linear_response(model, len(coefficients)),
        True,
        coefficients=coefficients.T.astype(float),
        single_precision=coefficients.dtype == np.float32,
    )


def _linear_response(model: Any, margins: int) -> Callable[[Link], Link]:
    if not hasattr(model, "classes_"):
        logarithmic = kind(model) in _GENERALISED and type(model._base_loss.link).__name__ == "LogLink"
        return chain("exp") if logarithmic else chain()
    if getattr(model, "loss", "") == "modified_huber":
        finish = "complement" if margins == 1 else "normalise"
        return lambda link: step(finish, step("interpolate", link, x=[-1, 1], y=[0, 1]))
    multi_class = getattr(model, "multi_class", "")
    if margins == 1:
        return chain("sigmoid", "complement", scale=2 if multi_class == "multinomial" else 1)
    one_against_rest = (
        kind(model) == "SGDClassifier" or multi_class == "ovr" or getattr(model, "solver", "") == "liblinear"
    )
    return chain("sigmoid", "normalise") if one_against_rest else chain("softmax")
