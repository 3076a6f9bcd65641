"""What drives a model over many rows: Shapley values beside the classical importances."""

from dataclasses import dataclass

import numpy as np

from core import words
from core.loss.intervals import Interval, mean_interval
from core.models.model import Model
from core.settings import Names
from core.shapley.cases import Question, posed
from core.shapley.game import Game
from core.shapley.hybrids import checked
from core.shapley.importance import averaged_out, permutation_importance
from core.shapley.interactions import solve_interactions
from core.shapley.sampling import Budget
from core.shapley.solve import Explanation, solve
from core.study import Scorer, Study
from core.work import Progress, part_of, remembered, silent

MOST_PAIRED_PLAYERS = 40
_DEEP_NODES, _MOST_EXACT_WORK = 200_000, 2e9
_NEGLIGIBLE = 0.002  # of the model's loss


@dataclass(frozen=True)
class Drivers:
    rows: np.ndarray
    explanation: Explanation
    mean_size: list[Interval]  # of the absolute Shapley values, by feature

    @property
    def order(self) -> np.ndarray:
        return np.argsort([-size.value for size in self.mean_size], kind="stable")


@dataclass(frozen=True)
class Importances:
    """By feature name. A feature that the model cannot read is absent."""

    shuffled_rows: int
    averaged_rows: int
    loss: float
    permutation: dict[str, Interval]
    averaged_out: dict[str, Interval]
    splits: dict[str, float]
    gain_share: dict[str, float]


@dataclass(frozen=True)
class Pairs:
    rows: int
    exact: bool
    unit: str
    strongest: list[tuple[str, str, Interval]]


def _sample(study: Study, among: np.ndarray, most: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    weights = np.ones(len(study.table)) if study.weights is None else study.weights
    among = among[weights[among] > 0]
    rows = np.sort(np.random.default_rng(seed).choice(among, min(most, len(among)), replace=False))
    return rows, weights[rows]


def _sizes(values: np.ndarray, weights: np.ndarray, sampled: bool) -> list[Interval]:
    found = [mean_interval(np.abs(column), weights) for column in values.T]
    return found if sampled else [Interval(each.value, each.value, each.value) for each in found]


def is_deep(model: Model) -> bool:
    structure = model.structure()
    return not isinstance(structure, str) and structure.node_count > _DEEP_NODES


def _needs_sampling(game: Game) -> bool:
    """Exact values for many rows take tens of seconds where a deep forest meets many reference rows."""
    work = game.structure.node_count * len(game.reference) if game.structure and is_deep(game.model) else 0
    return game.direction is None or work > _MOST_EXACT_WORK


@remembered(4)
def drivers(study: Study, scorer: Scorer, question: Question, progress: Progress = silent) -> Drivers:
    game, everyone = posed(study, scorer, question, np.zeros(1, int))[0], np.arange(len(study.table))
    sampled = _needs_sampling(game)
    rows, weights = _sample(
        study, everyone, 100 if sampled else 300 if is_deep(game.model) else 2000, question.budget.seed
    )
    budget, method = Budget(0, 128, 128, question.budget.seed), "estimate" if sampled and game.size > 5 else "auto"
    found = solve(*posed(study, scorer, question, rows), budget, method, progress)
    return Drivers(rows, found, _sizes(found.values, weights, len(rows) < len(everyone)))


@remembered(4)
def importances(study: Study, scorer: Scorer, question: Question, progress: Progress = silent) -> Importances:
    """`question` is on the loss scale."""
    game, seed = checked(*posed(study, scorer, question, study.labelled[:128])), question.settings.seed
    quick = game.structure and not is_deep(game.model)
    cells = (500_000 if quick else 30_000) // max(game.size, 1)
    rows, weights = _sample(study, study.labelled, int(np.clip(cells, 2000 if quick else 500, 30_000)), seed)
    shuffled = permutation_importance(
        game, *posed(study, scorer, question, rows)[1:], weights, seed, part_of(progress, 0, 2)
    )
    fewer, their_weights = _sample(study, rows, 8000, seed)
    averaged = averaged_out(
        game,
        *posed(study, scorer, question, fewer)[1:],
        their_weights,
        16 if game.size <= 100 else 6,
        part_of(progress, 1, 2),
    )
    names = [game.players.names[index] for index in game.players.active]
    counts: list[dict[str, float]] = [{}, {}]
    if game.structure and game.structure.tree_count:
        seats, gain = game.players.of_source + 1, game.structure.gain
        counts = [
            dict(zip(names, np.bincount(seats, each)[1:]))
            for each in (game.structure.split_count, gain / (gain.sum() or 1))
        ]
    loss = float(np.average(study.losses(scorer), weights=study.shares))
    return Importances(len(rows), len(fewer), loss, dict(zip(names, shuffled)), dict(zip(names, averaged)), *counts)


@remembered(4)
def strongest_pairs(study: Study, scorer: Scorer, question: Question, progress: Progress = silent) -> Pairs | None:
    """None where there are too many players to estimate every pair."""
    game, seed = posed(study, scorer, question, np.zeros(1, int))[0], question.settings.seed
    sampled = _needs_sampling(game)
    if sampled and game.size > MOST_PAIRED_PLAYERS:
        return None
    rows, weights = _sample(
        study, np.arange(len(study.table)), 12 if sampled else 50 if is_deep(game.model) else 500, seed
    )
    budget, method = (
        Budget(0, 64 * game.size, 64 * game.size, seed),
        "estimate" if sampled and game.size > 5 else "auto",
    )
    found = solve_interactions(*posed(study, scorer, question, rows), budget, method, progress)
    top = (
        np.argsort(-np.average(np.abs(found.values), axis=0, weights=weights), kind="stable")[:10]
        if len(found.pairs)
        else np.zeros(0, int)
    )
    sizes = _sizes(found.values[:, top], weights, len(rows) < len(study.table))
    strongest = [
        (found.features[i], found.features[j], size)
        for (i, j), size in zip(found.pairs[top], sizes)
        if size.value > 1e-12
    ]
    return Pairs(len(rows), found.exact, found.unit, strongest)


def _some(features: list[str], names: Names) -> str:
    shown = [names.column(name) for name in features[:4]]
    return words.joined(shown + [f"{len(features) - 4:,} more"] * (len(features) > 4))


def carriers_answer(letter: str, found: Drivers, names: Names) -> str:
    sizes = np.array([size.value for size in found.mean_size])[found.order]
    if not sizes.any():
        return f"No feature moves {letter}'s predictions."
    count = int((np.cumsum(sizes) >= 0.5 * sizes.sum()).argmax()) + 1
    listed = _some([found.explanation.features[index] for index in found.order[:count]], names)
    return (
        f"{listed} carr{'ies' if count == 1 else 'y'} model {letter}, with"
        f" {words.percent(sizes[:count].sum() / sizes.sum(), 0)} of the total effect."
    )


def usefulness_answer(features: list[str], found: Importances, names: Names) -> str:
    changes = {name: found.averaged_out.get(name, Interval(0, 0, 0)) for name in features}
    harmful = sorted((name for name in features if changes[name].high < 0), key=lambda name: changes[name].value)
    spare = [name for name in features if name not in harmful and changes[name].high <= _NEGLIGIBLE * found.loss]
    first = (
        f"Could go, one at a time, at almost no cost: {_some(spare, names)}."
        if spare
        else "No feature is clearly idle."
    )
    return f"{first} " + (
        f"The loss is lower without {_some(harmful, names)}." if harmful else "None clearly raises the loss."
    )


def sample_text(study: Study, found: Drivers, reference: object) -> str:
    sampled = len(found.rows) < len(study.table)
    rows = (
        f"a random {len(found.rows):,} of {len(study.table):,} rows; whiskers show 95% intervals"
        if sampled
        else f"all {len(found.rows):,} rows"
    )
    noise = (
        ""
        if found.explanation.exact
        else " Each is a rough estimate, which makes weak features look a little stronger."
    )
    return (
        f"{'Exact' if found.explanation.exact else 'Estimated'} Shapley values against {reference}, for {rows}.{noise}"
    )
