"""`core.explain`: Shapley values for rows of a DataFrame."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from core.data.columns import match_columns
from core.data.labels import class_position, in_order, label_codes, usual_pair
from core.data.roles import read_weights, target_candidates
from core.data.rows import Rows
from core.data.values import as_numbers
from core.errors import InputError
from core.models.model import Model
from core.shapley.game import Game
from core.shapley.sampling import Budget
from core.shapley.solve import Explanation, solve
from core.work import Progress, silent


def explain(
    model: Model,
    rows: pd.DataFrame,
    reference: pd.DataFrame,
    scale: str | None = None,
    *,
    labels: Any = None,
    output: Any = None,
    seed: int = 0,
    weights: Any = None,
    merge: Mapping[str, Sequence[str]] | None = None,
    classes: Sequence[Any] | None = None,
    method: str = "auto",
    precision: float = 0.01,
    samples: int | None = None,
    progress: Progress = silent,
) -> Explanation:
    """Each row's Shapley values against the whole of `reference`. docs/python.md describes the options."""
    game, cases, codes = set_up(model, rows, reference, scale, labels, output, weights, merge, classes)
    budget = Budget(0.0 if samples else precision, samples, samples, seed)
    return solve(game, cases, codes, budget, method, progress)


def default_scale(model: Model, count: int) -> str:
    return "probability" if count == 1 and model.has_probabilities else "raw"


def set_up(
    model: Model,
    rows: Any,
    reference: Any,
    scale: str | None,
    labels: Any,
    output: Any,
    weights: Any,
    merge: Mapping[str, Sequence[str]] | None,
    classes: Sequence[Any] | None,
) -> tuple[Game, Rows, np.ndarray]:
    table = _frame(rows, model, "rows to explain")
    others = table if reference is rows else _frame(reference, model, "reference rows")
    matched = _match(model, table)
    cases = Rows.of(model, table, matched)
    same_names = model.columns is None and set(matched) <= set(others.columns)
    background = cases if others is table else Rows.of(model, others, matched if same_names else _match(model, others))
    background.inputs.columns = cases.inputs.columns
    scale = scale or default_scale(model, len(cases))
    if classes is not None and len(classes) != len(model.classes or ()):
        raise InputError(f"`classes` must name the model's {len(model.classes or ())} classes.")
    classes = model.classes if classes is None else list(classes)
    if weights is not None:
        weights = read_weights(_column(weights, len(background), "weights"))
    game = Game(background, weights, scale, _output(classes, output, scale), list(table.columns), merge or {})
    return game, cases, _labels(labels, classes, len(cases)) if scale == "loss" else np.zeros(len(cases), int)


def _frame(given: Any, model: Model, what: str) -> pd.DataFrame:
    if isinstance(given, pd.Series):
        given = given.to_frame().T.infer_objects()
    elif not isinstance(given, pd.DataFrame):
        values = np.atleast_2d(given)
        given = pd.DataFrame(values, columns=model.columns if values.shape[1] == model.width else None).infer_objects()
    if not len(given):
        raise InputError(f"There are no {what}.")
    if given.columns.has_duplicates:
        raise InputError(f"The {what} have the column {given.columns[given.columns.duplicated()][0]} twice.")
    return given.set_axis(list(map(str, given.columns)), axis=1)


def _match(model: Model, table: pd.DataFrame) -> list[str | None]:
    targets = (
        target_candidates(table, [model], ()) if model.columns is None and table.shape[1] > model.width > 0 else []
    )
    return match_columns(model, list(table.columns), targets if len(targets) == 1 else ())


def _column(values: Any, count: int, name: str) -> pd.Series:
    column = pd.Series(np.ravel(values), name=name)
    if len(column) != count:
        raise InputError(f"There are {len(column):,} {name} for {count:,} rows.")
    return column


def _output(classes: Sequence[Any] | None, output: Any, scale: str) -> int:
    if classes is None or scale == "loss":
        return 0
    if output is None and len(classes) > 2:
        raise InputError(f"Name the class to explain with `output`: one of {', '.join(map(str, classes))}.")
    ordered = in_order(classes)
    return class_position((usual_pair(ordered) or ordered)[-1] if output is None else output, classes)


def _labels(labels: Any, classes: Sequence[Any] | None, count: int) -> np.ndarray:
    if labels is None:
        raise InputError("The loss scale needs each row's true label, in `labels`.")
    column = _column(labels, count, "labels")
    found = as_numbers(column).to_numpy(float) if classes is None else label_codes(column, classes)
    if (np.isnan(found) if classes is None else found < 0).any():
        raise InputError("The loss scale needs a label for every row.")
    return found
