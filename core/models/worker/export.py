"""A whole model, wrappers included, as one set of trees and coefficients with a link to its predictions."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.models.worker import estimators, inputs
from core.models.worker.flat import Flat, Link, Tree, Unsupported, step


@dataclass
class _Part:
    """A final estimator with the steps before it."""

    flat: Flat
    steps: list[Any]
    first_margin: int
    used: np.ndarray  # the encoded columns that it reads
    sources: np.ndarray  # the source column of each column that it sends
    coefficients: np.ndarray | None
    fold: Any = None  # sums a source's many one-hot terms into one

    def encode(self, rows: Any) -> list[np.ndarray]:
        rows = estimators.transform(self.steps, rows)
        rows = self.flat.prepare(rows) if self.flat.prepare else rows
        sparse = hasattr(rows, "tocsc")
        matrix: Any = rows.tocsc()[:, self.used] if sparse else np.asarray(rows, float)[:, self.used]
        if self.fold is not None:
            matrix = matrix @ self.fold
        if sparse:
            entries = matrix.tocoo()
            absent = np.nan if self.flat.absent_is_missing and self.flat.trees else 0.0
            matrix = np.full(entries.shape, absent, order="F")
            matrix[entries.row, entries.col] = entries.data
        return [_narrowest(column) for column in np.asarray(matrix).T]


class Export:
    def __init__(self, model: Any, width: int) -> None:
        if not width:
            raise Unsupported("its first step does not say which columns it takes")
        self.tracer = inputs.Tracer(width)
        self.parts: list[_Part] = []
        self.inverses: list[Callable[[np.ndarray], np.ndarray]] = []
        self.margins = 0
        self.response, self.margin = self._links(model, [])

    def encode(self, rows: Any) -> list[np.ndarray]:
        return [column for part in self.parts for column in part.encode(rows)]

    def message(self) -> dict[str, Any]:
        trees, linear, first_column = [], [], 0
        widest = max((tree.value.shape[1] for part in self.parts for tree in part.flat.trees), default=1)
        for part in self.parts:
            trees += [_tree_message(tree, part, first_column, widest) for tree in part.flat.trees]
            coefficients = np.zeros((len(part.sources), self.margins))
            if part.coefficients is not None:
                coefficients[:, part.first_margin : part.first_margin + len(part.flat.base)] = part.coefficients
            linear.append(coefficients)
            first_column += len(part.sources)
        return {
            "trees": trees,
            "coefficients": np.concatenate(linear),
            "sources": np.concatenate([part.sources for part in self.parts]),
            "base": np.concatenate([part.flat.base for part in self.parts]).astype(float),
            "response": self.response,
            "margin": self.margin,
            "single_precision": any(part.flat.single_precision for part in self.parts),
            "reads_sources": not any(part.steps or part.flat.prepare for part in self.parts),
        }

    def _links(self, model: Any, before: list[Any]) -> tuple[Link, Link | None]:
        """The links to the model's predictions and, if it has one, to its margin."""
        steps, last = before + estimators.transformers(model), estimators.final(model)
        name = estimators.kind(last)
        if name == "CalibratedClassifierCV":
            folds = [self._calibrated(fold, steps) for fold in last.calibrated_classifiers_]
            return _mean(folds, None), None
        if name == "VotingRegressor" or (name == "VotingClassifier" and last.voting == "soft"):
            return _mean([self._links(member, steps)[0] for member in last.estimators_], last._weights_not_none), None
        if name == "TransformedTargetRegressor":
            return self._inverted(last.transformer_, self._links(last.regressor_, steps)[0]), None
        importer = inputs.importer_of(last)
        if importer is None:
            raise Unsupported(f"Lossfall cannot look inside {getattr(last, 'title', type(last).__name__)}")
        flat = importer.flatten(last)
        margins = {"op": "margins", "start": self.margins, "stop": self.margins + len(flat.base)}
        self._add(flat, steps)
        return flat.response(margins), margins if flat.has_margin and hasattr(last, "classes_") else None

    def _add(self, flat: Flat, steps: list[Any]) -> None:
        columns = self.tracer.through(steps, self.tracer.sources)
        if columns is None:
            raise Unsupported("a step before it mixes several columns")
        sources = np.array([column.source for column in columns])
        if flat.column_order is not None:
            sources = sources[flat.column_order]
        if flat.coefficients is None:
            used = np.unique(np.concatenate([tree.column[tree.left >= 0] for tree in flat.trees])).astype(int)
            part = _Part(flat, steps, self.margins, used, sources[used], None)
        else:
            used = np.flatnonzero(flat.coefficients.any(axis=1))
            part = _Part(flat, steps, self.margins, used, sources[used], flat.coefficients[used])
            _fold_terms(part, flat.coefficients[used])
        self.parts.append(part)
        self.margins += len(flat.base)

    def _calibrated(self, fold: Any, steps: list[Any]) -> Link:
        response, margin = self._links(fold.estimator, steps)
        binary = len(fold.classes) == 2
        if len(fold.estimator.classes_) != len(fold.classes):
            raise Unsupported("one of its calibration folds lacks a class")
        # From 1.10 on, scikit-learn calibrates the log-odds of the probabilities wherever there are any.
        by_odds = hasattr(sys.modules["sklearn.calibration"], "_ensure_logits") and hasattr(
            fold.estimator, "predict_proba"
        )
        from_margin = margin is not None and hasattr(fold.estimator, "decision_function") and not by_odds
        if by_odds and fold.method != "isotonic":
            epsilon = float(np.finfo(np.float32 if self.parts[-1].flat.single_precision else float).eps)
            response = step("clip", response, low=epsilon, high=1 - epsilon)
            response = step("logit", response) if fold.method == "sigmoid" else step("log", response, offset=0.0)
        scores = margin if margin and from_margin else step("column", response, index=1) if binary else response
        if fold.method == "temperature":
            logits = step("mirror", scores) if binary else scores if from_margin else step("log", scores, offset=1e-12)
            logits = response if by_odds else logits
            return step("softmax", step("affine", logits, scale=float(fold.calibrators[0].beta_), shift=0.0))
        columns = []
        for index, calibrator in enumerate(fold.calibrators):
            score = step("column", scores, index=index)
            if fold.method == "sigmoid":
                columns.append(step("sigmoid", step("affine", score, scale=-calibrator.a_, shift=-calibrator.b_)))
            else:
                knots = {"x": calibrator.X_thresholds_.tolist(), "y": calibrator.y_thresholds_.tolist()}
                columns.append(step("snap", step("interpolate", score, **knots)))
        return (
            step("snap", step("complement", columns[0]))
            if binary
            else step("normalise", {"op": "stack", "parts": columns})
        )

    def _inverted(self, transformer: Any, prediction: Link) -> Link:
        def inverse(values: np.ndarray) -> np.ndarray:
            return np.asarray(transformer.inverse_transform(values.reshape(-1, 1)), float).reshape(values.shape)

        if estimators.kind(transformer) in ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"):
            at_zero, at_one = inverse(np.array([0.0, 1.0]))
            return step("affine", prediction, scale=at_one - at_zero, shift=at_zero)
        self.inverses.append(inverse)
        return step("invert_target", prediction, index=len(self.inverses) - 1)


def _mean(links: list[Link], weights: list[float] | None) -> Link:
    shares = np.array(weights or [1] * len(links), float)
    return {"op": "mean", "parts": links, "weights": (shares / shares.sum()).tolist()}


def _fold_terms(part: _Part, coefficients: np.ndarray) -> None:
    """Send one term a source and margin, where that is fewer than the encoded columns."""
    distinct, position = np.unique(part.sources, return_inverse=True)
    count, margins = coefficients.shape
    if len(distinct) * margins < count:
        from scipy.sparse import csc_matrix

        targets = (position[:, None] * margins + np.arange(margins)).ravel()
        part.fold = csc_matrix((coefficients.ravel(), (np.repeat(np.arange(count), margins), targets)))
        part.sources, part.coefficients = np.repeat(distinct, margins), np.tile(np.eye(margins), (len(distinct), 1))


def _narrowest(column: np.ndarray) -> np.ndarray:
    single = column.astype(np.float32)
    return single if np.array_equal(single, column, equal_nan=True) else column


def _tree_message(tree: Tree, part: _Part, first_column: int, widest: int) -> dict[str, Any]:
    width = tree.value.shape[1]
    return {
        "left": tree.left.astype(np.int32),
        "right": tree.right.astype(np.int32),
        "column": np.where(tree.left >= 0, np.searchsorted(part.used, tree.column) + first_column, 0).astype(np.int32),
        "threshold": tree.threshold.astype(float),
        "missing_left": tree.missing_left.astype(bool),
        "kind": np.zeros(len(tree.left), np.int8) if tree.kind is None else tree.kind.astype(np.int8),
        "value": np.pad(tree.value.astype(float), ((0, 0), (0, widest - width)))
        if width < widest
        else tree.value.astype(float),
        "gain": tree.gain.astype(float),
        "first_margin": part.first_margin + tree.first_margin,
        "width": width,
        "left_categories": [[int(node), codes.tolist()] for node, codes in tree.left_categories.items()],
    }
