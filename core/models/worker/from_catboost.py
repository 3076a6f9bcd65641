"""CatBoost: its own files, and its numeric trees in flat form."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any

import catboost
import numpy as np

from core.models.worker.flat import Flat, Tree, Unsupported, chain, for_float32

_CLASSIFYING = ("Logloss", "CrossEntropy", "MultiClass", "Focal")


def read(content: bytes) -> Any:
    return adapt(catboost.CatBoost().load_model(blob=content))


def adapt(model: Any) -> Any:
    """A plain CatBoost predicts raw scores only; the classifier and the regressor apply the link."""
    typed = catboost.CatBoostClassifier() if _loss(model).startswith(_CLASSIFYING) else catboost.CatBoostRegressor()
    return typed.load_model(blob=model._serialize_model())


def _loss(model: Any) -> str:
    return model.get_all_params().get("loss_function", "")


def column_names(model: Any) -> list[str] | None:
    names = model.feature_names_
    return None if names == [str(index) for index in range(len(names))] else names


def text_columns(model: Any) -> list[int]:
    return [*model.get_cat_feature_indices(), *model.get_text_feature_indices()]


def flatten(model: Any) -> Flat:
    if text_columns(model):
        raise Unsupported("CatBoost's categorical splits can combine several columns")
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(f"{folder}/model.json", format="json")
        saved = json.loads(Path(folder, "model.json").read_bytes())
    scale, bias = saved["scale_and_bias"]
    features = {feature["feature_index"]: feature for feature in saved["features_info"]["float_features"]}
    roots = saved.get("trees") or [_as_nest(tree, len(bias)) for tree in saved["oblivious_trees"]]
    if isinstance(model, catboost.CatBoostClassifier):
        response = chain("sigmoid", "complement") if len(bias) == 1 else chain("softmax")
    else:
        response = chain("exp") if _loss(model).startswith(("Poisson", "Tweedie")) else chain()
    return Flat(np.array(bias, float), response, True, [_tree(root, features, scale, len(bias)) for root in roots])


def _as_nest(tree: dict[str, Any], margins: int) -> dict[str, Any]:
    """An oblivious tree, whose first split is the lowest bit of a leaf's number, as an ordinary one."""
    level = [{"value": value} for value in np.reshape(tree["leaf_values"], (-1, margins))]
    for split in tree["splits"] or ():
        level = [{"split": split, "left": left, "right": right} for left, right in zip(level[::2], level[1::2])]
    return level[0]


def _tree(root: dict[str, Any], features: dict[int, Any], scale: float, margins: int) -> Tree:
    nodes, records = [root], []
    for node in nodes:  # grows as children are found
        if "split" in node:
            feature = features[node["split"]["float_feature_index"]]
            missing_left = feature["nan_value_treatment"] != "AsTrue"
            records.append(
                (len(nodes), len(nodes) + 1, feature["flat_feature_index"], node["split"]["border"], missing_left)
            )
            nodes += [node["left"], node["right"]]
        else:
            records.append((-1, -1, 0, 0.0, False))
    left, right, column, border, missing = map(np.array, zip(*records))
    value = np.zeros((len(nodes), margins))
    for index in np.flatnonzero(left < 0):
        value[index] = nodes[index]["value"]
    threshold = for_float32(border.astype(np.float32).astype(float))
    return Tree(left, right, column, threshold, missing, value * scale, np.full(len(nodes), np.nan))
