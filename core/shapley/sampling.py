"""Estimates with standard errors, from random pairs of a reference row and an order of the players."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from core.data.rows import Rows
from core.data.values import is_numeric
from core.shapley.game import Game, margins_of
from core.shapley.hybrids import margin_gains, marginal_gains
from core.work import Progress, in_parallel, remembered, silent, spans

REPLICATES = 32  # independent estimates, whose spread is the standard error
_STEPS_AT_ONCE = 1 << 16
_MOST_CONTROL_WORK = 4e7  # reference rows × nodes / 10, past which more samples are the cheaper way

# From each pair's case, reference row and ranks to its contribution to each estimate.
Measure = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Budget:
    """Sampling stops once every standard error is below `precision` times the largest value, or at `most` pairs."""

    precision: float = 0.01
    least: int | None = None
    most: int | None = None
    seed: int = 0

    def limits(self, game: Game) -> tuple[int, int]:
        fine = (0.01 / max(self.precision, 1e-4)) ** 2
        most = self.most or int(fine * (1 << 24 if game.structure else 1 << 22) / (game.size + 8))
        return min(most, self.least or (2048 if game.structure else 512)), most


@dataclass(frozen=True)
class Estimate:
    values: np.ndarray
    stderr: np.ndarray
    samples: int


@remembered()
def _rarity(reference: Rows) -> np.ndarray:
    """Each row's share of the unusual values. A few such rows can hold all of a column's effect."""
    total = np.full(len(reference), 1e-9 / len(reference))
    for _, column in reference.inputs.items():
        if is_numeric(column):
            values = column.to_numpy(np.float32)
            gaps = ~np.isfinite(values)
            if gaps.any():
                total += gaps / gaps.sum()
                values = np.where(gaps, values[~gaps].mean() if not gaps.all() else 0, values)
            unusual = np.square(values - values.mean(dtype=float))
        else:
            codes = pd.factorize(column)[0] + 1
            unusual = 1.0 / np.bincount(codes)[codes]
        if 0 < (size := unusual.sum()) < np.inf:
            total += unusual / size
    return total


@remembered(4)
def _plan(game: Game, label: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The reference rows in order of payoff, their cumulative chances, and the weights that undo those chances."""
    payoffs = game.reference_payoffs(label)
    parts = [game.weights, game.weights * np.abs(payoffs - game.mean(payoffs)), game.weights * _rarity(game.reference)]
    chances = np.sum([mix * part / part.sum() for mix, part in zip((0.6, 0.25, 0.15), parts) if part.sum() > 0], axis=0)
    chances /= chances.sum()
    order = np.flatnonzero(chances)
    order = order[np.argsort(payoffs[order].astype(np.float32), kind="stable" if len(order) < 200_000 else None)]
    return order, np.cumsum(chances[order]), game.weights[order] / chances[order]


def _evenly(random: np.random.Generator, cumulative: np.ndarray, each: int) -> np.ndarray:
    """For every replicate, one draw from each of `each` equal slices of the chances."""
    points = (np.arange(each) + random.random((REPLICATES, each))) / each
    return np.minimum(np.searchsorted(cumulative, points * cumulative[-1], side="right"), len(cumulative) - 1)


def sample(
    game: Game,
    cases: Rows,
    labels: np.ndarray,
    shares: np.ndarray,
    measure: Measure,
    finish: Callable[[np.ndarray], np.ndarray],
    budget: Budget,
    progress: Progress,
    cost: int = 1,
) -> Estimate:
    """The mean of `measure` over the cases and the reference. `finish` adjusts the replicates' means."""
    # A case gets the same numbers alone or among others.
    own = repr(
        [[None if pd.isna(cell) else str(cell) for cell in row] for row in cases.inputs.head(8).to_numpy(object)]
    )
    random = np.random.default_rng([budget.seed % 2**63, zlib.crc32(own.encode())])
    order, cumulative, corrections = _plan(game, labels[0])
    least, most = (max(1, limit // (REPLICATES * cost)) for limit in budget.limits(game))
    sums, drawn, each = np.zeros((REPLICATES, 1)), 0, max(least, min(4, most))
    while True:
        draws = _evenly(random, cumulative, each).ravel()
        first = random.permuted(_evenly(random, np.cumsum(shares), each), axis=1).ravel()
        parts = spans(
            len(draws), min(_STEPS_AT_ONCE // (cost * game.size + 8), len(draws) // (2 if game.structure else 1))
        )

        def run(
            work: tuple[slice, np.random.Generator], each: int = each, draws: Any = draws, first: Any = first
        ) -> np.ndarray:
            span, own_random = work
            ranks = own_random.permuted(np.tile(np.arange(game.size), (span.stop - span.start, 1)), axis=1)
            found = measure(first[span], order[draws[span]], ranks) * corrections[draws[span], None]
            replicate = np.arange(span.start, span.stop) // each
            starts = np.flatnonzero(np.diff(replicate, prepend=-1))
            totals = np.zeros((REPLICATES, found.shape[1]))
            totals[replicate[starts]] = np.add.reduceat(found, starts)
            return totals

        def report(done: float, before: int = drawn, each: int = each) -> None:
            progress((before + done * each) / (before + each) if before else 0.1 * done)

        sums = sum(in_parallel(run, zip(parts, random.spawn(len(parts))), report), sums)
        drawn += each
        replicates = finish(sums / drawn)
        values, stderr = replicates.mean(axis=0), replicates.std(axis=0, ddof=1) / np.sqrt(REPLICATES)
        allowed = budget.precision * np.abs(values).max()
        if stderr.max() <= allowed or drawn >= most:
            progress(1.0)
            return Estimate(values, stderr, drawn * REPLICATES)
        # Aiming past the target keeps the stopping rule from picking out errors that happen to look small.
        needed = 1.5 * drawn * (stderr.max() / allowed) ** 2 if allowed else most
        each = int(min(needed, most, 32 * drawn)) - drawn


def estimate_shapley(
    game: Game, cases: Rows, labels: np.ndarray, shares: np.ndarray, budget: Budget, progress: Progress = silent
) -> Estimate:
    """The weighted mean of the cases' Shapley values: one case's, if there is only one."""
    total = float((shares * (game.payoff_of(cases, labels) - game.baselines(labels))).sum())
    noise = 1e-13 * np.abs(game.reference_payoffs(labels[0])).max()
    control = _control(game, cases, labels[0]) if len(cases) == 1 else None

    def measure(first: np.ndarray, second: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        gains, path = marginal_gains(game, cases, first, second, ranks, labels)
        if control and path is not None:
            gains -= control.slopes[second, None, None] * margin_gains(path, control.direction, ranks)
        found = (gains[:, 0] + gains[:, 1]) / 2
        return np.where(np.abs(found) > noise, found, 0.0)

    def finish(replicates: np.ndarray) -> np.ndarray:
        """The total is known, so what a replicate misses of it goes to the players that vary."""
        spread = replicates.var(axis=0)
        replicates = replicates + (control.values if control else 0)
        spread = spread if spread.any() else np.abs(replicates[0])
        return replicates + np.outer(total - replicates.sum(axis=1), spread / (spread.sum() or 1))

    return sample(game, cases, labels, shares, measure, finish, budget, progress)


@dataclass(frozen=True)
class _Control:
    """A game like the true one whose values are exact, so that only the difference is left to sample."""

    direction: np.ndarray
    slopes: np.ndarray
    values: np.ndarray


def _control(game: Game, case: Rows, label: Any) -> _Control | None:
    """For each reference row, the straight line that the link follows between that row's margin and the case's."""
    if not game.structure or len(game.reference) * game.structure.node_count / 10 > _MOST_CONTROL_WORK:
        return None
    own, others = margins_of(case), margins_of(game.reference)
    middles = (own + others) / 2
    some, spread = middles[:, :: max(1, len(game.reference) // 256)], others.std(axis=1).max() or 1.0
    nudges = np.eye(len(own))[:, :, None] * spread / 4
    direction = np.array(
        [(game.payoff(some + each, label) - game.payoff(some - each, label)).mean() for each in nudges]
    )
    if not np.isfinite(direction).all() or not direction.any():
        return None
    direction /= np.linalg.norm(direction)
    reach = np.maximum(np.abs(np.einsum("m,mr->r", direction, own - others)) / 2, spread / 4)
    step = direction[:, None] * reach
    slopes = np.nan_to_num((game.payoff(middles + step, label) - game.payoff(middles - step, label)) / (2 * reach))
    values = game.additive(direction, game.weights * slopes).shapley(case.encoded(), 1)
    return _Control(direction, slopes, values[game.players.active, 0])


def estimate_interactions(game: Game, case: Rows, label: Any, budget: Budget, progress: Progress = silent) -> Estimate:
    """Each pair's interaction index.

    A player that goes first in an order goes last in its reverse, so the two paths show what every other player
    adds with it and without it.
    """
    size, labels = game.size, np.array([label])
    upper = np.triu_indices(size, 1)

    def measure(first: np.ndarray, second: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        others = ranks[:, None, :] - (ranks[:, None, :] > ranks[:, :, None])  # pairs × moved player × players
        leading, trailing = others + 1, others.copy()
        leading[:, range(size), range(size)], trailing[:, range(size), range(size)] = 0, size - 1
        orders = np.stack([leading, trailing], axis=1).reshape(-1, size)
        gains = marginal_gains(game, case, first.repeat(2 * size), second.repeat(2 * size), orders, labels)[0]
        gains = gains.reshape(len(first), 2, size, 2, size)
        extra = (gains[:, 0, :, 0] - gains[:, 1, :, 0] + gains[:, 1, :, 1] - gains[:, 0, :, 1]) / 2
        return (extra + extra.transpose(0, 2, 1))[:, upper[0], upper[1]] / 2

    return sample(game, case, labels, np.ones(1), measure, lambda replicates: replicates, budget, progress, 2 * size)
