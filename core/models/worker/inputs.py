"""What a model expects of each column, and which source column each encoded one comes from."""

from __future__ import annotations

import importlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from core.models.worker import estimators
from core.models.worker.estimators import kind

# {"kind": "unused" | "any" | "number" | "text" | "category"}, and for a category "categories" and how they are held.
Need = dict[str, Any]
_PRECEDENCE = ("unused", "any", "number", "text", "category")
_ONE_TO_ONE = (
    *("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"),
    *("PowerTransformer", "QuantileTransformer", "Binarizer"),
)


class Column(NamedTuple):
    source: int
    untouched: bool  # it still holds the user's own values


def importer_of(estimator: Any) -> Any:
    native = {"NativeXgboost": "xgboost", "NativeLightgbm": "lightgbm"}
    library = native.get(kind(estimator), estimators.library(estimator))
    known = library in ("sklearn", "xgboost", "lightgbm", "catboost")
    return importlib.import_module(f"core.models.worker.from_{library}") if known else None


def columns_of(model: Any) -> tuple[list[str] | None, int]:
    """The model's column names, if it kept them, and their number, or 0 if that is unknown too."""
    first = next(iter(estimators.transformers(model)), None) or estimators.final(model)
    if kind(first) == "Pipeline":
        first = next(step for _, step in first.steps if not isinstance(step, str))
    if kind(first) == "CalibratedClassifierCV" or kind(first).startswith(("Voting", "Stacking")):
        return columns_of(estimators.members(first)[0])
    if hasattr(importer_of(first), "column_names"):
        width = first.booster_.num_feature() if hasattr(first, "booster_") else len(first.feature_names_)
        return importer_of(first).column_names(first), width
    names = getattr(first, "feature_names_in_", None)
    return (None, getattr(first, "n_features_in_", 0)) if names is None else ([str(name) for name in names], len(names))


def needs_of(model: Any, width: int) -> list[Need]:
    tracer = Tracer(width)
    if width:
        tracer.visit(model, tracer.sources)
    return tracer.needs


def as_trained(values: np.ndarray, need: Need) -> Any:
    if need.get("pandas"):
        levels = pd.Index(need["categories"])
        return pd.Categorical.from_codes(levels.get_indexer(pd.Index(values)), levels)
    if values.dtype != object:
        return values
    if need["kind"] == "text":
        values = np.where(pd.isna(values), "nan", values)
    elif need.get("missing_is_none"):
        values = np.where(pd.isna(values), np.array(None), values)
    return pd.Series(values, dtype=object)


class Tracer:
    """Follows columns through a model's steps, and notes what each step asks of the untouched ones."""

    def __init__(self, width: int) -> None:
        self.sources = [Column(index, True) for index in range(width)]
        self.needs: list[Need] = [{"kind": "unused"} for _ in range(width)]

    def visit(self, model: Any, given: list[Column]) -> None:
        columns, last = self.through(estimators.transformers(model), given), estimators.final(model)
        if columns is None:
            return
        for member in estimators.members(last):
            self.visit(member, columns)
        if estimators.members(last):
            return
        importer = importer_of(last)
        if kind(last).startswith("HistGradientBoosting") and getattr(last, "_preprocessor", None) is not None:
            self._trace(last._preprocessor, columns)
        elif hasattr(importer, "categories"):
            for index, levels in importer.categories(last).items():
                if levels:
                    self._ask([columns[index]], "category", categories=levels, pandas=True)
        else:
            text = (
                importer.text_columns(last) if hasattr(importer, "text_columns") else getattr(last, "text_columns", ())
            )
            self._ask([columns[index] for index in text], "text")
        self._ask(columns, "any" if kind(last) in ("custom", "DummyClassifier", "DummyRegressor") else "number")

    def through(self, steps: list[Any], given: list[Column]) -> list[Column] | None:
        """The columns that come out of the steps, or None if a step mixes them."""
        columns: list[Column] | None = given
        for step in steps:
            columns = None if columns is None else self._trace(step, columns)
        return columns

    def _ask(self, columns: list[Column], wanted: str, **details: Any) -> None:
        for source in (column.source for column in columns if column.untouched):
            need = self.needs[source]
            if wanted == need["kind"] == "category" and not need.get("pandas"):  # each fold has seen its own
                need["categories"] = list(dict.fromkeys([*need["categories"], *details["categories"]]))
            elif _PRECEDENCE.index(wanted) > _PRECEDENCE.index(need["kind"]):
                self.needs[source] = {"kind": wanted, **details}

    def _trace(self, step: Any, columns: list[Column]) -> list[Column] | None:
        name = kind(step)
        if step is None or isinstance(step, str):
            return [] if step == "drop" else columns
        if name == "Pipeline":
            return self.through([inner for _, inner in step.steps], columns)
        if name == "FrozenEstimator":
            return self._trace(step.estimator, columns)
        if name == "FunctionTransformer" and step.func is None:
            return columns
        if name == "ColumnTransformer":
            return _joined([self._branch(step, key, inner, columns) for key, inner, _ in step.transformers_])
        if name == "FeatureUnion":
            return _joined([self._trace(inner, columns) for _, inner in step.transformer_list])
        if name == "SimpleImputer":
            return self._imputed(step, columns)
        if hasattr(step, "categories_"):
            for column, levels in zip(columns, step.categories_):
                self._ask([column], "category", **_described(levels))
        else:
            function = getattr(step, "func", None)
            own_code = name == "custom" or (name == "FunctionTransformer" and not _is_elementwise(function))
            self._ask(columns, "any" if own_code else "text" if name.endswith("Vectorizer") else "number")
        picks = _picks(step, len(columns))
        return None if picks is None else [Column(columns[index].source, False) for index in picks]

    def _branch(self, splitter: Any, key: str, inner: Any, columns: list[Column]) -> list[Column] | None:
        given, span = (
            [columns[index] for index in splitter._transformer_to_input_indices[key]],
            splitter.output_indices_[key],
        )
        if span.stop == span.start:
            return []
        traced = self._trace(inner, given)
        if traced is None and len({column.source for column in given}) == 1:  # whatever it does, it does to one column
            return [Column(given[0].source, False)] * (span.stop - span.start)
        return traced

    def _imputed(self, imputer: Any, columns: list[Column]) -> list[Column]:
        self._ask(columns, "number" if imputer.strategy in ("mean", "median") else "any")
        keeps_all = getattr(imputer, "keep_empty_features", False)
        kept = [column for column, fill in zip(columns, imputer.statistics_) if keeps_all or not pd.isna(fill)]
        flagged = imputer.indicator_.features_ if imputer.add_indicator else ()
        return kept + [Column(columns[index].source, False) for index in flagged]


def _joined(branches: list[list[Column] | None]) -> list[Column] | None:
    return None if None in branches else [column for branch in branches for column in branch or ()]


def _described(levels: np.ndarray) -> dict[str, Any]:
    if levels.dtype.kind == "M":
        return {"categories": [str(level) for level in levels if not pd.isna(level)], "dates": True}
    listed = levels.tolist()
    return {"categories": [level for level in listed if not pd.isna(level)], "missing_is_none": None in listed}


def _is_elementwise(function: Any) -> bool:
    checks_only = getattr(getattr(function, "func", None), "__name__", "") == "check_array"
    return isinstance(function, np.ufunc) or checks_only or function is np.nan_to_num


def _picks(step: Any, width: int) -> np.ndarray | None:
    """For a step that works column by column, the input behind each output."""
    name, each = kind(step), np.arange(width)
    if name in (*_ONE_TO_ONE, "OrdinalEncoder") or (name == "FunctionTransformer" and _is_elementwise(step.func)):
        return each
    if name == "OneHotEncoder":
        return np.repeat(each, step._n_features_outs)
    if name == "TargetEncoder":
        return np.repeat(each, len(step.encodings_) // width)
    if name == "SplineTransformer":
        return np.repeat(each, step.n_features_out_ // width)
    if name == "KBinsDiscretizer":
        return each if step.encode == "ordinal" else np.repeat(each, step.n_bins_)
    if name == "MissingIndicator":
        return step.features_
    return step.get_support(indices=True) if name != "custom" and hasattr(step, "get_support") else None
