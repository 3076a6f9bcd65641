"""Payoffs of hybrid rows, which take some players from a case and the rest from a reference row."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from core.data.rows import Rows
from core.errors import InputError, WorkerError
from core.shapley.coalitions import members
from core.shapley.game import Game
from core.shapley.kernels.hybrids import add_path_steps, add_synergies, sum_subsets, weighted_sums
from core.shapley.margins import decide, decisions_of, linear_columns, margins
from core.work import Progress, in_parallel, remembered, silent, spans

_CELLS_AT_ONCE = 1 << 18  # a part stays in the processor's cache
_CALLS_AT_ONCE = 1 << 16
_CHECKED_ROWS = 128


def own_payoffs(
    game: Game, cases: pd.DataFrame, first: np.ndarray, second: np.ndarray, from_case: np.ndarray, labels: Any
) -> np.ndarray:
    """From the model itself. `from_case` is players × hybrids; `first` and `second` are each hybrid's two rows."""
    drawn, positions = np.unique(second, return_inverse=True)
    inputs = pd.concat([cases, game.reference.inputs.take(drawn)], ignore_index=True)
    masks = np.concatenate([from_case, np.ones((1, len(first)), bool)])[game.players.of_source]
    return game.own_payoff(
        game.model.predict_hybrids(inputs, first, positions + len(cases), masks, [game.wanted]), labels
    )


def worth_of_coalitions(game: Game, case: Rows, label: Any, progress: Progress = silent) -> np.ndarray:
    """v(S) for every coalition of the active players."""
    coalitions, count = 2**game.size, len(game.reference)
    if game.structure:
        payoffs, at_once = _lattice(game, case, label), _CELLS_AT_ONCE // len(game.structure.base)
    else:
        at_once = _CALLS_AT_ONCE

        def payoffs(rows: slice) -> np.ndarray:
            second = np.tile(np.arange(rows.start, rows.stop), coalitions)
            from_case = np.repeat(members(game.size), rows.stop - rows.start, axis=1)
            return own_payoffs(game, case.inputs, np.zeros(len(second), int), second, from_case, label)

    def part(rows: slice) -> np.ndarray:
        return weighted_sums(np.ascontiguousarray(payoffs(rows), float), game.weights[rows])

    return sum(in_parallel(part, spans(count, at_once // coalitions), progress), np.zeros(coalitions))


@remembered(1)
def _reference_decisions(game: Game) -> list[np.ndarray]:
    assert game.structure
    return [decide(grove, game.reference.encoded(), slice(0, len(game.reference))) for grove in game.structure.groves]


def _lattice(game: Game, case: Rows, label: Any) -> Callable[[slice], np.ndarray]:
    structure, own, others, player_of = game.structure, case.encoded(), game.reference.encoded(), game.players.of_source
    assert structure
    groves = [
        (
            grove.nodes,
            grove.leaves,
            player_of[grove.source],
            decisions_of(decide(grove, own, slice(0, 1)), 0),
            went_left,
        )
        for grove, went_left in zip(structure.groves, _reference_decisions(game))
    ]

    def payoffs(rows: slice) -> np.ndarray:
        lattice = np.zeros((len(structure.base), 2**game.size, rows.stop - rows.start))
        lattice[:, 0] = structure.base[:, None]
        for column in linear_columns(structure):
            slopes, values = structure.coefficients[column][:, None], others[column][rows].astype(float)
            lattice[:, 0] += slopes * values
            lattice[:, 1 << player_of[structure.sources[column]]] += slopes * (own[column][0] - values)
        for grove in groves:
            add_synergies(*grove, rows.start, lattice)
        for margin in lattice:
            sum_subsets(margin.ravel(), lattice.shape[2])
        return game.payoff(lattice.reshape(len(lattice), -1), label)

    return payoffs


def marginal_gains(
    game: Game, cases: Rows, first: np.ndarray, second: np.ndarray, ranks: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """What each player adds to the payoff in the order of `ranks` and in reverse (pairs × 2 × players).

    Also, from a structure, what it adds to each margin.
    """
    if not game.structure:
        return _own_gains(game, cases, first, second, ranks, labels), None
    found = _path_margins(game, cases, first, second, ranks)
    each = labels[first].repeat(2 * (game.size + 1)) if len(labels) > 1 else labels[0]
    payoffs = game.payoff(found.reshape(len(found), -1), each).reshape(found.shape[1:])
    return _by_player(payoffs, ranks), found


def _by_player(path: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Position t of the second path has the first t players from the reference row, so its steps are negated."""
    return np.take_along_axis(np.diff(path), ranks[:, None], axis=2) * np.array([[1.0], [-1.0]])


def margin_gains(found: np.ndarray, direction: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    return _by_player(np.einsum("m,mpst->pst", direction, found), ranks)


def _path_margins(game: Game, cases: Rows, first: np.ndarray, second: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    structure, player_of, pairs = game.structure, game.players.of_source, slice(0, len(first))
    assert structure
    own = [column[first] for column in cases.encoded()]
    others = [column[second] for column in game.reference.encoded()]
    steps = np.zeros((len(structure.base), len(first), 2, game.size + 2))
    steps[..., 0] = structure.base[:, None, None]
    for grove in structure.groves:
        decisions = decide(grove, own, pairs), decide(grove, others, pairs)
        add_path_steps(grove.nodes, grove.leaves, player_of[grove.source], *decisions, ranks, steps)
    for column in linear_columns(structure):
        mine, theirs = (structure.coefficients[column][:, None] * side[column] for side in (own, others))
        switch = ranks[:, player_of[structure.sources[column]]] + 1
        steps[..., 0] += np.stack([theirs, mine], axis=2)
        steps[:, np.arange(len(first)), 0, switch] += mine - theirs
        steps[:, np.arange(len(first)), 1, switch] += theirs - mine
    return steps[..., :-1].cumsum(axis=3)


def _own_gains(
    game: Game, cases: Rows, first: np.ndarray, second: np.ndarray, ranks: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """The model is not asked again where a switch changes nothing, nor for the two ends, which are known."""
    differs = np.zeros(ranks.shape, bool)
    for source, player in enumerate(game.players.of_source):
        if player >= 0:
            mine = np.asarray(cases.inputs.iloc[:, source].take(first))
            theirs = np.asarray(game.reference.inputs.iloc[:, source].take(second))
            differs[:, player] |= (mine != theirs) & ~(pd.isna(mine) & pd.isna(theirs))
    changes = np.zeros((len(first), game.size + 1), int)
    np.put_along_axis(changes, ranks + 1, differs, axis=1)
    made = changes.cumsum(axis=1)
    pair, position = np.nonzero((changes > 0) & (made < made[:, -1:]))
    values = np.zeros((len(first), 2, game.size + 1))  # by the number of changes made
    if len(pair):
        switched = (ranks[pair] < position[:, None]).T
        both, from_case = np.tile(pair, 2), np.concatenate([switched, ~switched], axis=1)
        found = own_payoffs(game, cases.inputs, first[both], second[both], from_case, labels[first[both]])
        values[pair, :, made[pair, position]] = found.reshape(2, -1).T
    ends = np.column_stack(
        [game.payoff_of(game.reference.take(second), labels[first]), game.payoff_of(cases, labels)[first]]
    )
    values[:, :, 0], values[np.arange(len(first)), :, made[:, -1]] = ends, ends[:, ::-1]
    return _by_player(np.take_along_axis(values, made[:, None], axis=2), ranks)


def checked(game: Game, cases: Rows, labels: np.ndarray) -> Game:
    """The game itself if its structure reproduces the model on these rows and on hybrids; else a black box."""
    if not game.structure:
        return game
    random, count = np.random.default_rng(0), 3 * _CHECKED_ROWS
    some = random.permutation(len(cases))[:_CHECKED_ROWS]
    first, second = np.arange(count) % len(some), random.integers(len(game.reference), size=count)
    from_case = random.random((game.size, count)) < np.repeat([1, 0.5, 0], _CHECKED_ROWS)
    try:
        columns = [
            np.where(from_case[game.players.of_source[source]], mine[some[first]], theirs[second])
            for source, mine, theirs in zip(game.structure.sources, cases.encoded(), game.reference.encoded())
        ]
        ours = game.payoff(margins(game.structure, columns, count), labels[some[first]])
    except WorkerError:
        raise
    except InputError:
        return game.as_black_box("its steps could not be run apart")
    theirs = own_payoffs(game, cases.inputs.take(some), first, second, from_case, labels[some[first]])
    if game.unit == "log loss":  # a rounding error in a tiny probability is a large one in its loss
        ours, theirs = np.exp(-ours), np.exp(-theirs)
    single = game.structure.single_precision or (cases.inputs.dtypes == np.float32).any()
    if np.abs(ours - theirs).max() <= (1e-4 if single else 1e-8) * np.abs(theirs).max():
        return game
    return game.as_black_box("what Lossfall read of its inner parts did not reproduce its predictions")
