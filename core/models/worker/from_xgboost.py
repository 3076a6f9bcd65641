"""XGBoost: its own files, and its trees in flat form."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import xgboost

from core.errors import InputError
from core.models.worker.flat import CATEGORICAL, Flat, Tree, Unsupported, category_codes, chain, check_tree, for_float32

_LOGISTIC = ("binary:logistic", "reg:logistic")
_LOGARITHMIC = ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft")


class NativeXgboost:
    """A Booster behind scikit-learn's interface."""

    numbered_classes = True
    title = "XGBoost"

    def __init__(self, booster: Any) -> None:
        self.booster = booster
        self.missing = np.nan
        settings = json.loads(booster.save_config())["learner"]
        self.objective = settings["objective"]["name"]
        if self.objective.startswith(("binary:", "multi:")):
            self.classes_ = np.arange(max(2, int(settings["learner_model_param"]["num_class"])))
        # Only the scikit-learn wrapper stops at the best iteration, and it marks the files that it saves.
        if booster.attr("scikit_learn") and booster.attr("best_iteration"):
            self.best_iteration = int(booster.attr("best_iteration"))
        self.n_features_in_ = booster.num_features()
        if booster.feature_names:
            self.feature_names_in_ = booster.feature_names

    def get_booster(self) -> Any:
        return self.booster

    def predict(self, rows: Any, output_margin: bool = False) -> np.ndarray:
        matrix = xgboost.DMatrix(rows, enable_categorical=True)
        return self.booster.predict(matrix, output_margin=output_margin, iteration_range=(0, _rounds(self)))

    def decision_function(self, rows: Any) -> np.ndarray:
        return self.predict(rows, output_margin=True)

    def predict_proba(self, rows: Any) -> np.ndarray:
        from scipy.special import expit, softmax

        if self.objective == "multi:softmax":
            return softmax(self.decision_function(rows), axis=1)
        scores = expit(self.predict(rows)) if self.objective == "binary:logitraw" else self.predict(rows)
        return scores if scores.ndim == 2 else np.column_stack([1 - scores, scores])


def read(content: bytes) -> NativeXgboost:
    return NativeXgboost(xgboost.Booster(model_file=bytearray(content)))


adapt = NativeXgboost


def _rounds(model: Any) -> int:
    """How many rounds the model predicts with; 0 is all."""
    return getattr(model, "best_iteration", -1) + 1


def _learner(booster: Any) -> dict[str, Any]:
    if "_lossfall_learner" not in vars(booster):
        booster._lossfall_learner = json.loads(booster.save_raw("json"))["learner"]
    return booster._lossfall_learner


def _forest(booster: Any) -> dict[str, Any]:
    section = _learner(booster)["gradient_booster"]
    return section.get("gbtree", section)["model"]


def check_trees(booster: Any) -> None:
    for tree in _forest(booster).get("trees", ()):
        left, right, column = (np.array(tree[name]) for name in ("left_children", "right_children", "split_indices"))
        check_tree(left, right, column, booster.num_features())


def categories(model: Any) -> dict[int, list[Any] | None]:
    """The training categories of each categorical column. None where the model keeps only their codes."""
    booster = model.get_booster()
    stored = _forest(booster).get("cats", {}).get("enc")
    found: dict[int, list[Any] | None] = {}
    for column in (index for index, kind in enumerate(booster.feature_types or ()) if kind == "c"):
        if not stored and booster.feature_names:
            raise InputError(
                f"It was trained on the categorical column {booster.feature_names[column]} by an XGBoost older than "
                "3.1, which does not save the categories, so their codes cannot be known. Train it with XGBoost 3.1 "
                "or later, or put an OrdinalEncoder before it in a Pipeline."
            )
        levels = stored[column] if stored else {}
        if "offsets" in levels:
            text, offsets = bytes(byte % 256 for byte in levels["values"]), levels["offsets"]
            found[column] = [text[start:stop].decode(errors="replace") for start, stop in zip(offsets, offsets[1:])]
            if not text.isascii() and (xgboost.__version__[:3] in ("3.1", "3.2") or "\ufffd" in str(found[column])):
                raise InputError(
                    "Its categories have letters outside ASCII, which XGBoost 3.2 and older save cut short. "
                    "Train it with the current XGBoost, or put an OrdinalEncoder before it in a Pipeline."
                )
        else:
            found[column] = levels.get("values")
    return found


def flatten(model: Any) -> Flat:
    booster = model.get_booster()
    learner, forest = _learner(booster), _forest(booster)
    objective, settings = learner["objective"]["name"], learner["learner_model_param"]
    if objective in ("binary:hinge", "binary:logitraw") or callable(getattr(model, "objective", None)):
        raise Unsupported("its objective has no known link to probabilities")
    margins = max(1, int(settings["num_class"]))
    base = np.broadcast_to(np.array(json.loads(settings["base_score"]), np.float32), margins).astype(float)
    response = chain()
    if objective in _LOGISTIC:
        base = np.log(base / (1 - base))
        response = chain("sigmoid", "float32", "complement") if hasattr(model, "classes_") else chain("sigmoid")
    elif objective in _LOGARITHMIC:
        base, response = np.log(base), chain("exp")
    elif objective.startswith("multi:"):
        response = chain("softmax")
    flat = Flat(base, response, True, single_precision=True, absent_is_missing=True)
    if "weights" in forest:
        weights = np.array(forest["weights"]).reshape(-1, margins)
        flat.coefficients, flat.base = weights[:-1], base + weights[-1]
        flat.prepare = lambda rows: rows if hasattr(rows, "tocsc") else np.nan_to_num(np.asarray(rows, float))
        return flat
    a_round = margins * int(forest["gbtree_model_param"]["num_parallel_tree"])
    used = forest["trees"][: _rounds(model) * a_round or None]
    scales = learner["gradient_booster"].get("weight_drop") or forest.get("weight_drop") or [1.0] * len(used)
    flat.trees = [_tree(tree, scale, margin) for tree, scale, margin in zip(used, scales, forest["tree_info"])]
    missing = np.nan if model.missing is None else model.missing
    if not np.isnan(missing):
        flat.prepare = lambda rows: _as_missing(category_codes(rows), missing)
    elif "c" in (booster.feature_types or ()):
        flat.prepare = category_codes
    return flat


def _as_missing(rows: Any, marker: float) -> Any:
    sparse = hasattr(rows, "tocsc")
    rows = rows.astype(np.float32) if sparse else np.array(rows, np.float32)
    values = rows.data if sparse else rows
    values[values == np.float32(marker)] = np.nan
    return rows


def _tree(saved: dict[str, Any], scale: float, margin: int) -> Tree:
    if int(saved["tree_param"]["size_leaf_vector"]) > 1:
        raise Unsupported("its leaves hold several outputs")
    conditions = np.array(saved["split_conditions"], np.float32)
    # XGBoost goes left below the threshold, not at it.
    threshold = for_float32(np.nextafter(conditions, np.float32(-np.inf)).astype(float))
    left, right = np.array(saved["left_children"]), np.array(saved["right_children"])
    # Its listed categories go right, so those nodes are mirrored.
    mirrored = (np.array(saved["split_type"]) == 1) & (left != -1)
    sets = zip(saved["categories_nodes"], saved["categories_segments"], saved["categories_sizes"])
    return Tree(
        np.where(mirrored, right, left),
        np.where(mirrored, left, right),
        np.array(saved["split_indices"]),
        threshold,
        np.array(saved["default_left"], bool) ^ mirrored,
        conditions.astype(float)[:, None] * scale,
        np.array(saved["loss_changes"]),
        margin,
        mirrored * CATEGORICAL,
        {node: np.array(saved["categories"][start : start + size]) for node, start, size in sets},
    )
