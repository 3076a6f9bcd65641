"""Shapley values by their definition, from a model's own predictions. Nothing here comes from `core`."""

from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd


def worth(payoff, case, reference, players=None, weights=None):
    """v(S) for each set of players. `case` is a frame of one row; a player is a list of columns."""
    players = players or [[name] for name in reference.columns]
    sets = [frozenset(s) for size in range(len(players) + 1) for s in combinations(range(len(players)), size)]
    both = pd.concat([case, reference], ignore_index=True)
    hybrids = {}
    for player, names in enumerate(players):
        taken = np.concatenate([np.arange(1, len(both)) * (player not in s) for s in sets])
        hybrids |= {name: both[name].take(taken).reset_index(drop=True) for name in names}
    payoffs = np.asarray(payoff(pd.DataFrame(hybrids)[list(reference.columns)]), float).reshape(len(sets), -1)
    return dict(zip(sets, np.average(payoffs, axis=1, weights=weights)))


def shapley(v):
    n = max(map(len, v))
    weight = [factorial(size) * factorial(n - size - 1) / factorial(n) for size in range(n)]
    return np.array([sum(weight[len(s)] * (v[s | {i}] - v[s]) for s in v if i not in s) for i in range(n)])


def interaction(v, i, j):
    n = max(map(len, v))
    return sum(
        factorial(len(s))
        * factorial(n - len(s) - 2)
        / factorial(n - 1)
        * (v[s | {i, j}] - v[s | {i}] - v[s | {j}] + v[s])
        for s in v
        if not s & {i, j}
    )


def payoff_of(model, scale, output=None, label=None):
    """`output` and `label` are class labels, or `label` is a regressor's true value."""
    last = model
    while hasattr(last, "steps") or hasattr(last, "best_estimator_") or "Threshold" in type(last).__name__:
        last = last[-1] if hasattr(last, "steps") else getattr(last, "best_estimator_", None) or last.estimator_
    library = type(last).__module__.split(".")[0]
    if "Regress" in type(last).__name__.replace("LogisticRegression", "") or not hasattr(last, "classes_"):
        return model.predict if scale == "raw" else lambda rows: (model.predict(rows).astype(float) - label) ** 2
    classes, epsilon = list(last.classes_), np.finfo(float).eps
    if scale == "loss":
        return lambda rows: (
            -np.log(model.predict_proba(rows).astype(float)[:, classes.index(label)].clip(epsilon, 1 - epsilon))
        )

    def margin(rows):
        if library == "xgboost":
            return model.predict(rows, output_margin=True)
        if library == "lightgbm":
            return model.predict(rows, raw_score=True) / (last.n_estimators if last.boosting_type == "rf" else 1)
        return (
            model.predict(rows, prediction_type="RawFormulaVal")
            if library == "catboost"
            else model.decision_function(rows)
        )

    def payoff(rows):
        if scale == "probability" or (library == "sklearn" and not hasattr(last, "decision_function")):
            return model.predict_proba(rows)[:, classes.index(output)]
        scores = margin(rows)
        return (np.column_stack([-scores, scores]) if scores.ndim == 1 else scores)[:, classes.index(output)]

    return payoff
