"""LightGBM: its own files, and its trees in flat form."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np

from core.errors import InputError
from core.models.worker.flat import (
    CATEGORICAL,
    NUMERIC,
    ZERO_IS_MISSING,
    Flat,
    Link,
    Tree,
    Unsupported,
    category_codes,
    chain,
    check_tree,
    members_of,
)

_ZERO = float(np.float32(1e-35))  # LightGBM reads anything this small as 0
_BINARY = ("binary", "cross_entropy")
Section = dict[str, str]


class NativeLightgbm:
    """A Booster behind scikit-learn's interface."""

    numbered_classes = True
    title = "LightGBM"

    def __init__(self, booster: Any) -> None:
        self.booster_ = booster
        header = _sections(booster)[0]
        objective = header.get("objective", "custom").split()[0]
        if objective in _BINARY or objective.startswith("multiclass"):
            self.classes_ = np.arange(max(2, int(header["num_class"])))

    def predict(self, rows: Any) -> np.ndarray:
        return self.booster_.predict(rows)

    def decision_function(self, rows: Any) -> np.ndarray:
        return margin(self.booster_, rows)

    def predict_proba(self, rows: Any) -> np.ndarray:
        scores = self.predict(rows)
        return scores if scores.ndim == 2 else np.column_stack([1 - scores, scores])


def read(content: bytes) -> NativeLightgbm:
    # Line ends change when a text file passes through Windows or git, and then the recorded tree sizes are wrong.
    text = re.sub(r"(?m)^tree_sizes=.*\n", "", content.decode().replace("\r\n", "\n"))
    if "end of trees" not in text:
        raise InputError("The file is cut short: its trees do not end.")
    return NativeLightgbm(lightgbm.Booster(model_str=text))


adapt = NativeLightgbm


def _sections(booster: Any) -> list[Section]:
    """The header, each tree up to the best iteration, and the training parameters."""
    if "_lossfall_sections" not in vars(booster):
        body, _, tail = booster.model_to_string().partition("end of trees")
        blocks = [dict(line.partition("=")[::2] for line in block.split("\n")) for block in body.split("\nTree=")]
        booster._lossfall_sections = [*blocks, dict(re.findall(r"(?m)^\[(\w+): (.*)\]$", tail))]
    return booster._lossfall_sections


def _averaged_over(booster: Any) -> int:
    """In random-forest mode the raw score is the trees' sum, but the prediction comes from their mean."""
    header, *trees, _ = _sections(booster)
    return len(trees) // int(header["num_tree_per_iteration"]) if "average_output" in header else 1


def margin(booster: Any, rows: Any) -> np.ndarray:
    return booster.predict(rows, raw_score=True) / _averaged_over(booster)


def column_names(model: Any) -> list[str] | None:
    names = model.booster_.feature_name()
    return None if names == [f"Column_{index}" for index in range(len(names))] else names


def categories(model: Any) -> dict[int, list[Any] | None]:
    stored = model.booster_.pandas_categorical or []
    declared = [
        int(index) for index in re.findall(r"\d+", _sections(model.booster_)[-1].get("categorical_feature", ""))
    ]
    if not stored:
        return dict.fromkeys(declared)
    if len(stored) != len(declared):
        raise InputError(
            f"It keeps the categories of {len(stored)} columns but marks {len(declared)} as categorical, so they "
            "cannot be matched to columns. Name every pandas category column, and no other, in categorical_feature."
        )
    return dict(zip(sorted(declared), stored))


def check_trees(booster: Any) -> None:
    for saved in _sections(booster)[1:-1]:
        tree = _tree(saved, 1, 0)
        check_tree(tree.left, tree.right, tree.column, booster.num_feature())


def flatten(model: Any) -> Flat:
    booster = model.booster_
    header, *saved, _ = _sections(booster)
    if any(tree.get("is_linear") == "1" for tree in saved):
        raise Unsupported("its leaves hold linear models")
    margins, count = int(header["num_tree_per_iteration"]), _averaged_over(booster)
    return Flat(
        np.zeros(margins),
        _response(header.get("objective", "custom"), hasattr(model, "classes_")),
        True,
        [_tree(tree, count, index % margins) for index, tree in enumerate(saved)],
        prepare=category_codes if booster.pandas_categorical else None,
    )


def _response(objective: str, classifies: bool) -> Callable[[Link], Link]:
    name, *options = objective.split()
    slope = float(dict(option.partition(":")[::2] for option in options).get("sigmoid", 1))
    if name in _BINARY:
        return chain("sigmoid", "complement", scale=slope) if classifies else chain("sigmoid", scale=slope)
    if name == "multiclass":
        return chain("softmax")
    if classifies or "sqrt" in options or name == "cross_entropy_lambda":
        raise Unsupported(f"its objective, {name}, has no known link to its predictions")
    return chain("exp") if name in ("poisson", "gamma", "tweedie") else chain()


def _tree(saved: Section, divisor: int, first_margin: int) -> Tree:
    def numbers(name: str, dtype: type = float) -> np.ndarray:
        return np.array(saved.get(name, "").split(), dtype)

    leaves = numbers("leaf_value")
    splits = len(leaves) - 1

    def with_leaves(values: np.ndarray, filler: float = 0) -> np.ndarray:
        return np.concatenate([values[:splits], np.full(len(leaves), filler, values.dtype)])

    # Leaves are numbered apart, as negative numbers; here they follow the splits.
    left, right = (
        np.where(side < 0, splits + ~side, side) for side in (numbers(f"{s}_child", int) for s in ("left", "right"))
    )
    flags, saved_threshold = numbers("decision_type", int), numbers("threshold")
    categorical, default_left, missing_type = flags & 1 > 0, flags & 2 > 0, flags >> 2 & 3
    near_zero = np.where(saved_threshold >= 0, _ZERO, np.nextafter(-_ZERO, -1))
    threshold = np.where(np.abs(saved_threshold) <= _ZERO, near_zero, saved_threshold)
    bounds, bits = numbers("cat_boundaries", int), numbers("cat_threshold", np.uint32)
    sets = {node: int(saved_threshold[node]) for node in np.flatnonzero(categorical).tolist()}
    return Tree(
        with_leaves(left, -1),
        with_leaves(right, -1),
        with_leaves(numbers("split_feature", int)),
        with_leaves(threshold),
        with_leaves(np.where(missing_type == 0, threshold >= 0, default_left) & ~categorical),
        np.concatenate([np.zeros(splits), leaves / divisor])[:, None],
        with_leaves(numbers("split_gain")),
        first_margin,
        with_leaves(np.select([categorical, missing_type == 1], [CATEGORICAL, ZERO_IS_MISSING], NUMERIC)),
        {node: members_of(bits[bounds[index] : bounds[index + 1]]) for node, index in sets.items()},
    )
