"""Choosing the method for a game, and what comes out of it."""

from dataclasses import dataclass

import numpy as np

from core.data.rows import Rows
from core.errors import InputError
from core.shapley.coalitions import shapley_values
from core.shapley.game import Game
from core.shapley.hybrids import checked, worth_of_coalitions
from core.shapley.sampling import Budget, estimate_shapley
from core.work import Progress, part_of, silent

METHODS = ("auto", "exact", "estimate")
_CHEAP_LATTICE, _CHEAP_CALLS, _MOST_PLAYERS = 1 << 25, 1 << 19, 24


@dataclass(frozen=True)
class Explanation:
    features: list[str]
    values: np.ndarray  # rows × features
    stderr: np.ndarray  # zero where exact
    baseline: np.ndarray  # by row: on the loss scale it depends on the row's label
    prediction: np.ndarray  # by row
    exact: bool
    unit: str
    method: str
    black_box_reason: str | None
    reference_rows: int
    samples: int  # pairs of a reference row and an order, for each row at most


def can_enumerate(game: Game, method: str = "auto") -> bool:
    if method not in METHODS:
        raise InputError(f"There is no method {method}. The methods are: {', '.join(METHODS)}.")
    if method == "exact" and game.size > _MOST_PLAYERS:
        raise InputError(f"Exact values on this scale need at most {_MOST_PLAYERS} players, and there are {game.size}.")
    hybrids = 2**game.size * len(game.reference)
    if game.structure:  # each reference row also walks every tree, which costs as much as 40 hybrids
        cheap = (
            hybrids * len(game.structure.base) + 40 * game.structure.tree_count * len(game.reference) <= _CHEAP_LATTICE
        )
    else:
        cheap = hybrids <= _CHEAP_CALLS
    return method == "exact" or (method == "auto" and cheap) or game.size < 2


def solve(
    game: Game, cases: Rows, labels: np.ndarray, budget: Budget, method: str = "auto", progress: Progress = silent
) -> Explanation:
    """Every case's Shapley values."""
    game, count = checked(game, cases, labels), len(cases)
    errors, samples = None, 0
    if game.direction is not None and (method != "estimate" or can_enumerate(game, method)):
        values = game.additive(game.direction, game.weights).shapley(cases.encoded(), count, progress).T
        baseline = game.baselines(labels)
        return _result(game, values, None, baseline, baseline + values.sum(axis=1), _additive_method(game), 0)
    each = [(cases.take(np.array([row])), part_of(progress, row, count)) for row in range(count)]
    if can_enumerate(game, method):
        found = [
            shapley_values(worth_of_coalitions(game, case, label, step)) for (case, step), label in zip(each, labels)
        ]
        values, name = np.array(found).reshape(count, game.size), "every coalition"
    else:
        estimates = [
            estimate_shapley(game, case, labels[row : row + 1], np.ones(1), budget, step)
            for row, (case, step) in enumerate(each)
        ]
        values, errors = np.array([one.values for one in estimates]), np.array([one.stderr for one in estimates])
        name, samples = "sampled orders", max(one.samples for one in estimates)
    return _result(game, values, errors, game.baselines(labels), game.payoff_of(cases, labels), name, samples)


def solve_group(
    game: Game,
    cases: Rows,
    labels: np.ndarray,
    shares: np.ndarray,
    budget: Budget,
    row_by_row: bool,
    progress: Progress = silent,
) -> Explanation:
    """The weighted mean of the cases' Shapley values, as one row. `row_by_row` allows exact values for each."""
    game = checked(game, cases, labels)
    if (game.direction is not None and row_by_row) or game.size < 2 or (len(cases) <= 8 and can_enumerate(game)):
        each = solve(game, cases, labels, budget, progress=progress)
        values, errors, name, samples = (
            np.einsum("r,rp->p", shares, each.values)[game.players.active],
            None,
            each.method,
            0,
        )
    else:
        found = estimate_shapley(game, cases, labels, shares, budget, progress)
        values, errors, name, samples = found.values, found.stderr[None], "sampled orders", found.samples
    ends = (np.array([(shares * end).sum()]) for end in (game.baselines(labels), game.payoff_of(cases, labels)))
    return _result(game, values[None], errors, next(ends), next(ends), name, samples)


def _additive_method(game: Game) -> str:
    return "tree paths" if game.structure and game.structure.tree_count else "linear formula"


def _result(
    game: Game,
    values: np.ndarray,
    errors: np.ndarray | None,
    baseline: np.ndarray,
    prediction: np.ndarray,
    method: str,
    samples: int,
) -> Explanation:
    names = game.players.names

    def for_all(found: np.ndarray) -> np.ndarray:
        if found.shape[1] == len(names):
            return found
        whole = np.zeros((len(names), len(found)))
        whole[game.players.active] = found.T
        return whole.T

    stderr = np.zeros((len(values), len(names))) if errors is None else for_all(errors)
    facts = (game.unit, method, game.black_box_reason, len(game.reference), samples)
    return Explanation(names, for_all(values), stderr, baseline, prediction, errors is None, *facts)
