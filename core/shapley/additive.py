"""Exact Shapley values of a weighted sum of a model's margins: the closed form and the tree kernels."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from core.models.structure import Grove, Structure
from core.shapley.kernels.tables import MAX_PATH_PLAYERS, add_shares
from core.shapley.kernels.walk import add_case_shares
from core.shapley.margins import ROWS_AT_ONCE, Columns, decide, decisions_of, linear_columns
from core.work import Progress, in_parallel, part_of, silent, spans

_NO_PAIRS = np.zeros((0, 0), np.int32)
_MOST_BLOCK_BITS = 10
_PARTIAL_SUM_CELLS = 2_000_000


@cache
def gains(size: int) -> np.ndarray:
    """[a, b] is (a − 1)! b! / (a + b)!, the Shapley share of each of a players who must be in while b are out."""
    a, b = np.arange(size + 1.0)[:, None], np.arange(1.0, size + 1)
    table = np.cumprod(np.column_stack([1 / np.maximum(a, 1), b / (a + b)]), axis=1)
    table[0] = 0
    return table


@dataclass(frozen=True)
class AdditiveGame:
    structure: Structure
    direction: np.ndarray  # each margin's weight
    player_of: np.ndarray  # by source column
    players: int
    reference: Columns
    weights: np.ndarray  # by reference row; they need not sum to 1

    def shapley(self, cases: Columns, count: int, progress: Progress = silent) -> np.ndarray:
        """Players × cases."""
        groves = self._groves()
        leaves = self.structure.node_count / max(1, 2 * self.structure.tree_count)
        if count <= max(4, leaves / 50) or not self.fits_tables():
            shares = self._walk(groves, cases, count, progress)
        else:
            shares = self._tables(groves, cases, count, _NO_PAIRS, progress)
        slopes, total = self.structure.coefficients @ self.direction, self.weights.sum()
        for column in linear_columns(self.structure):
            centred = np.asarray(cases[column], float) * total - np.einsum("i,i", self.weights, self.reference[column])
            shares[self.player_of[self.structure.sources[column]]] += slopes[column] * centred
        return shares

    def fits_tables(self) -> bool:
        depth = max((len(grove.levels) for grove in self.structure.groves), default=0)
        return min(depth, self.players) <= MAX_PATH_PLAYERS

    def pairs(self) -> np.ndarray:
        """The pairs of players that meet on a path: no others interact."""
        meet = np.zeros((self.players, self.players), bool)
        for grove, player, _ in self._groves():
            nodes = above = np.concatenate([*grove.levels, np.zeros(0, int)])
            while len(nodes):
                meet[player[nodes], player[above]] = True
                above = grove.shape[0][above]
                nodes, above = nodes[above >= 0], above[above >= 0]
        return np.argwhere(np.triu(meet | meet.T, 1))

    def interaction_indices(
        self, pairs: np.ndarray, cases: Columns, count: int, progress: Progress = silent
    ) -> np.ndarray:
        """Pairs × cases."""
        rows = np.zeros((self.players, self.players), np.int32)
        rows[pairs[:, 0], pairs[:, 1]] = rows[pairs[:, 1], pairs[:, 0]] = np.arange(len(pairs))
        return self._tables(self._groves(), cases, count, rows, progress) if len(pairs) else np.zeros((0, count))

    def _groves(self) -> list[tuple[Grove, np.ndarray, np.ndarray]]:
        """The groves that count, with each node's player and value."""
        found = []
        for grove in self.structure.groves:
            first = grove.first_margin[0]
            direction = self.direction[first : first + grove.value.shape[1]]
            value = np.einsum("nm,m->n", grove.value[:, : len(direction)], direction)
            if value.any():
                found.append((grove, self.player_of[grove.source].astype(np.int32), value))
        return found

    def _gains(self, grove: Grove) -> np.ndarray:
        return gains(min(len(grove.levels), self.players))

    def _walk(self, groves: list, cases: Columns, count: int, progress: Progress) -> np.ndarray:
        equal = bool((self.weights == self.weights[0]).all())  # then rows are counted, not summed

        def part(work: tuple[tuple[Grove, np.ndarray, np.ndarray], slice]) -> np.ndarray:
            (grove, player, value), rows = work
            case_left, went_left = decide(grove, cases, slice(0, count)), decide(grove, self.reference, rows)
            weights = np.array(self.weights[slice(0) if equal else rows])
            shares, size = np.zeros((count, self.players)), rows.stop - rows.start
            for case in range(count):
                decisions = decisions_of(case_left, case)
                add_case_shares(
                    grove.nodes, player, value, decisions, went_left, size, weights, self._gains(grove), shares[case]
                )
            return shares.T

        work = [(grove, rows) for rows in spans(len(self.weights), ROWS_AT_ONCE) for grove in groves]
        total = sum(in_parallel(part, work, progress), np.zeros((self.players, count)))
        return total * self.weights[0] if equal else total

    def _tables(
        self, groves: list, cases: Columns, count: int, pair_rows: np.ndarray, progress: Progress
    ) -> np.ndarray:
        outputs = int(pair_rows.max()) + 1 if len(pair_rows) else self.players
        weights, everyone = np.array(self.weights), slice(0, len(self.weights))

        def add(part: tuple[Grove, np.ndarray, np.ndarray], rows: slice, shares: np.ndarray) -> np.ndarray:
            grove, player, value = part
            # A bigger block needs fewer look-ups and a bigger table, which pays only with enough rows.
            bits = int(np.clip(np.log2(rows.stop - rows.start + len(weights) / 4) - 5.5, 4, _MOST_BLOCK_BITS))
            decisions = decide(grove, cases, rows), decide(grove, self.reference, everyone)
            gain, target = self._gains(grove), (shares, rows.start, rows.stop)
            add_shares(grove.nodes, grove.shape, player, value, *decisions, weights, gain, bits, pair_rows, target)
            return shares

        total = np.zeros((outputs, count))
        if outputs * count <= _PARTIAL_SUM_CELLS and count <= 2 * ROWS_AT_ONCE:
            for part in in_parallel(
                lambda grove: add(grove, slice(0, count), np.zeros((outputs, count))), groves, progress
            ):
                total += part
            return total
        # Each span of cases pays for the reference rows again, so a large reference gets few spans.
        parts = spans(count, -(-count // (2 * max(1, count // (2 * max(ROWS_AT_ONCE, len(weights)))))))

        def fill(index: int) -> None:
            for done, grove in enumerate(groves, 1):
                add(grove, parts[index], total)
                if index % 2 == 0:
                    part_of(progress, index // 2, (len(parts) + 1) // 2)(done / len(groves))

        list(in_parallel(fill, range(len(parts))))
        return total
