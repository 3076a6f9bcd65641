"""How much a model's loss changes when a player's values are shuffled, or averaged out."""

from collections.abc import Callable
from typing import Any

import numpy as np

from core.data.rows import Rows
from core.loss.intervals import Interval, mean_interval
from core.loss.rows import row_loss
from core.models import links
from core.shapley.game import Game, margins_of
from core.shapley.kernels.moves import add_moves, sort_rows
from core.shapley.margins import decide, decide_again, linear_columns
from core.work import Progress, in_parallel, silent, spans

REPEATS = 5
_TILE_ROWS = 4096

# From a player and each row's donor to the model's response with that player's values taken from the donors.
Swap = Callable[[int, np.ndarray], np.ndarray]


def permutation_importance(
    game: Game, rows: Rows, labels: np.ndarray, weights: np.ndarray, seed: int = 0, progress: Progress = silent
) -> list[Interval]:
    random = np.random.default_rng(seed)
    equal = (weights == weights[0]).all()
    donors = np.array(
        [
            random.permutation(len(rows)) if equal else random.choice(len(rows), len(rows), p=weights / weights.sum())
            for _ in range(REPEATS)
        ]
    )

    def loss(swap: Swap, player: int, part: slice) -> np.ndarray:
        return np.mean([_loss(game, swap(player, each[part]), labels[part]) for each in donors], axis=0)

    return _changes(game, rows, labels, weights, loss, progress)


def averaged_out(
    game: Game, rows: Rows, labels: np.ndarray, weights: np.ndarray, points: int, progress: Progress = silent
) -> list[Interval]:
    """The prediction is averaged over `points` evenly spaced quantiles of the player's values."""
    donors = []
    for player in range(game.size):
        column = rows.inputs.iloc[:, int(np.argmax(game.players.of_source == player))].reset_index(drop=True)
        order = column.sort_values(kind="stable").index.to_numpy()
        donors.append(
            order[np.searchsorted(np.cumsum(weights[order]), (np.arange(points) + 0.5) / points * weights.sum())]
        )

    def loss(swap: Swap, player: int, part: slice) -> np.ndarray:
        return _loss(
            game,
            np.mean([swap(player, np.full(part.stop - part.start, each)) for each in donors[player]], axis=0),
            labels[part],
        )

    return _changes(game, rows, labels, weights, loss, progress)


def _loss(game: Game, response: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return row_loss(response, labels, game.model.classes is not None)


def _changes(
    game: Game,
    rows: Rows,
    labels: np.ndarray,
    weights: np.ndarray,
    loss: Callable[[Swap, int, slice], np.ndarray],
    progress: Progress,
) -> list[Interval]:
    before = game.payoff_of(rows, labels)

    def for_rows(part: slice) -> np.ndarray:
        swap = _structure_swap(game, rows, part)
        return np.array([loss(swap, player, part) for player in range(game.size)]).reshape(-1, part.stop - part.start)

    def for_player(player: int) -> np.ndarray:
        return loss(_model_swap(game, rows), player, slice(0, len(rows)))

    if game.structure:
        parts = spans(len(rows), min(_TILE_ROWS, -(-len(rows) // 2)))
        found = np.concatenate(list(in_parallel(for_rows, parts, progress)), axis=1) - before
    else:
        found = np.array(list(in_parallel(for_player, range(game.size), progress))) - before
    return [mean_interval(np.where(np.abs(each) > 1e-12 * before.max(), each, 0), weights) for each in found]


def _model_swap(game: Game, rows: Rows) -> Swap:
    def swap(player: int, donors: np.ndarray) -> Any:
        masks = np.repeat((game.players.of_source == player)[:, None], len(donors), axis=1)
        return game.model.predict_hybrids(rows.inputs, donors, np.arange(len(rows)), masks, ["response"]).response

    return swap


def _structure_swap(game: Game, rows: Rows, part: slice) -> Swap:
    """Only the player's own conditions are decided again."""
    structure, columns, start = game.structure, rows.encoded(), margins_of(rows)[:, part]
    assert structure
    player_of, linear = game.players.of_source[structure.sources], linear_columns(structure)
    touched: list[list[tuple]] = [[] for _ in range(game.size)]
    for grove in structure.groves:
        before, by_player = decide(grove, columns, part), dict[int, list]()
        for test in grove.tests:
            by_player.setdefault(player_of[test.column], []).append(test)
        after, placed = before.copy(), sort_rows(grove.nodes, before, part.stop - part.start)
        splits = np.concatenate([*grove.levels, grove.roots[:0]])
        tested = game.players.of_source[grove.source[splits]]
        for player, tests in by_player.items():
            touched[player].append((grove, tests, before, after, splits[tested == player], placed))

    def swap(player: int, donors: np.ndarray) -> np.ndarray:
        given = {column: columns[column][donors] for column in np.flatnonzero(player_of == player).tolist()}
        found = start.copy()
        for grove, tests, before, after, splits, placed in touched[player]:
            decide_again(tests, given, slice(None), after)
            add_moves(grove.nodes, grove.leaves, splits, placed, after, found)
            for own in (slice(test.first, test.first + len(test.thresholds)) for test in tests):
                after[own] = before[own]
        for column in linear[player_of[linear] == player]:
            found += structure.coefficients[column][:, None] * (given[column].astype(float) - columns[column][part])
        return links.evaluate(structure.response, found, game.model.invert_target)

    return swap
