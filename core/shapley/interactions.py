"""Pairwise Shapley interaction values, from the same game as the Shapley values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from core.data.rows import Rows
from core.errors import InputError
from core.models.model import Model
from core.shapley.coalitions import interaction_indices
from core.shapley.explain import set_up
from core.shapley.game import Game
from core.shapley.hybrids import checked, worth_of_coalitions
from core.shapley.sampling import Budget, estimate_interactions
from core.shapley.solve import can_enumerate
from core.work import Progress, part_of, silent

MOST_SAMPLED_PLAYERS = 200
_MOST_CELLS = 1 << 29


@dataclass(frozen=True)
class Interactions:
    """A value is a pair's whole joint effect. Each of the two holds half of it in its own Shapley value."""

    features: list[str]
    pairs: np.ndarray  # positions among the features; a pair that is not listed has no interaction
    values: np.ndarray  # rows × pairs
    stderr: np.ndarray
    exact: bool
    unit: str


def interactions(
    model: Model,
    rows: pd.DataFrame,
    reference: pd.DataFrame,
    scale: str = "raw",
    *,
    labels: Any = None,
    output: Any = None,
    seed: int = 0,
    weights: Any = None,
    merge: Mapping[str, Sequence[str]] | None = None,
    classes: Sequence[Any] | None = None,
    method: str = "auto",
    precision: float = 0.05,
    progress: Progress = silent,
) -> Interactions:
    """The options are those of `explain`."""
    game, cases, codes = set_up(model, rows, reference, scale, labels, output, weights, merge, classes)
    return solve_interactions(
        game, cases, codes, Budget(precision, 256 * game.size, 16_384 * game.size, seed), method, progress
    )


def solve_interactions(
    game: Game, cases: Rows, labels: np.ndarray, budget: Budget, method: str = "auto", progress: Progress = silent
) -> Interactions:
    game, count, errors = checked(game, cases, labels), len(cases), None
    additive = None if game.direction is None or method == "estimate" else game.additive(game.direction, game.weights)
    if additive and additive.fits_tables():
        pairs = additive.pairs()
        if len(pairs) * count > _MOST_CELLS:
            raise InputError(f"{len(pairs):,} pairs for {count:,} rows are too many at once. Ask for fewer rows.")
        values = additive.interaction_indices(pairs, cases.encoded(), count, progress).T
    elif game.size > MOST_SAMPLED_PLAYERS:
        raise InputError(f"Interactions of this model are estimated, for at most {MOST_SAMPLED_PLAYERS} players.")
    else:
        pairs = np.array(list(combinations(game.players.active, 2)), int).reshape(-1, 2)
        each = [(cases.take(np.array([row])), labels[row], part_of(progress, row, count)) for row in range(count)]
        if can_enumerate(game, method):
            values = np.array([interaction_indices(worth_of_coalitions(game, *case)) for case in each])
        else:
            found = [estimate_interactions(game, case, label, budget, step) for case, label, step in each]
            values, errors = np.array([one.values for one in found]), np.array([one.stderr for one in found])
    stderr = np.zeros(values.shape) if errors is None else errors
    return Interactions(game.players.names, pairs, values, stderr, errors is None, game.unit)
