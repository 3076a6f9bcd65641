"""The margins of many hybrids of one case and one reference row, from a single walk of each tree."""

import numpy as np
from numba import uint64

from core.shapley.kernels.bits import NONE, ONE, kernel, lowest_bit


@kernel
def add_path_steps(
    nodes: tuple,
    leaves: tuple,
    player: np.ndarray,
    case_left: np.ndarray,
    went_left: np.ndarray,
    ranks: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Add how each margin changes as the players switch to the case in the order of `ranks`, and in reverse.

    `ranks` is pairs × players and `steps` is margins × pairs × 2 × (players + 2). A leaf is reached during one
    interval of an order, so it adds its value where that starts and takes it off where it ends.
    """
    roots, left, right, condition, depth = nodes
    value, first_margin, width = leaves
    players = ranks.shape[1]
    waiting = np.empty((depth + 2, 5), np.int64)
    for root in roots:
        for pair in range(ranks.shape[0]):
            word, bit = uint64(pair >> 6), uint64(pair & 63)
            top, node = 0, uint64(root)
            # The interval of the order, then that of its reverse, which is counted from the same end.
            start, stop, back_start, back_stop = 0, players + 1, 0, players + 1
            while True:
                while left[node] >= 0:
                    test = uint64(condition[node])
                    case_goes = (case_left[test, word] >> bit) & ONE
                    case_side = left[node] if case_goes else right[node]
                    if case_goes != (went_left[test, word] >> bit) & ONE:
                        switch = ranks[pair, uint64(player[node])] + 1
                        waiting[top, 0] = left[node] + right[node] - case_side
                        waiting[top, 1], waiting[top, 2] = start, min(stop, switch)
                        waiting[top, 3], waiting[top, 4] = max(back_start, switch), back_stop
                        top += (start < min(stop, switch)) | (max(back_start, switch) < back_stop)
                        start, back_stop = max(start, switch), min(back_stop, switch)
                        if start >= stop and back_start >= back_stop:
                            break
                    node = uint64(case_side)
                if left[node] < 0:
                    for output in range(width[node]):
                        margin, amount = uint64(first_margin[node] + output), value[node, output]
                        forward, backward = amount * (start < stop), amount * (back_start < back_stop)
                        steps[margin, pair, 0, uint64(start)] += forward
                        steps[margin, pair, 0, uint64(stop)] -= forward
                        steps[margin, pair, 1, uint64(back_start)] += backward
                        steps[margin, pair, 1, uint64(back_stop)] -= backward
                if not top:
                    break
                top -= 1
                node, start, stop = uint64(waiting[top, 0]), waiting[top, 1], waiting[top, 2]
                back_start, back_stop = waiting[top, 3], waiting[top, 4]


@kernel
def add_synergies(
    nodes: tuple,
    leaves: tuple,
    player: np.ndarray,
    case_left: np.ndarray,
    went_left: np.ndarray,
    first_row: int,
    lattice: np.ndarray,
) -> None:
    """Add each coalition's synergy to `lattice`, which is margins × coalitions × reference rows."""
    roots, left, right, condition, depth = nodes
    value, first_margin, width = leaves
    waiting = np.empty((depth + 2, 3), np.uint64)
    for column in range(lattice.shape[2]):
        word, bit = uint64((first_row + column) >> 6), uint64((first_row + column) & 63)
        for root in roots:
            top, node, inside, outside = 0, uint64(root), NONE, NONE
            while True:
                while left[node] >= 0:
                    test, who = uint64(condition[node]), ONE << uint64(player[node])
                    case_side = uint64(left[node] if case_left[test] else right[node])
                    row_side = uint64(left[node] if (went_left[test, word] >> bit) & ONE else right[node])
                    if case_side != row_side and not (inside | outside) & who:
                        waiting[top, 0], waiting[top, 1], waiting[top, 2] = row_side, inside, outside | who
                        top += 1
                        inside |= who
                    node = row_side if outside & who else case_side
                for output in range(width[node]):
                    margin, amount = uint64(first_margin[node] + output), value[node, output]
                    # The subsets of the players that must stay out, each one player away from the last.
                    coalition, visited = inside, ONE
                    while amount:
                        lattice[margin, coalition, column] += amount
                        rest = outside
                        for _ in range(lowest_bit(visited)):
                            rest &= rest - ONE
                        if not rest:
                            break
                        coalition ^= ONE << lowest_bit(rest)
                        amount, visited = -amount, visited + ONE
                if not top:
                    break
                top -= 1
                node, inside, outside = waiting[top, 0], waiting[top, 1], waiting[top, 2]


@kernel
def sum_subsets(values: np.ndarray, run: int) -> None:
    """Turn synergies into coalition values, in place. Each coalition holds `run` numbers in a row."""
    while 4 * run <= len(values):  # two players at a time, which halves the passes through memory
        for start in range(0, len(values), 4 * run):
            neither, one = values[start : start + run], values[start + run : start + 2 * run]
            other, both = values[start + 2 * run : start + 3 * run], values[start + 3 * run : start + 4 * run]
            for index in range(run):
                with_one = neither[index] + one[index]
                both[index] += with_one + other[index]
                other[index] += neither[index]
                one[index] = with_one
        run *= 4
    if run < len(values):
        for index in range(run):
            values[run + index] += values[index]


@kernel
def weighted_sums(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each run of as many values as there are weights. NumPy is slow on such short runs."""
    run = uint64(len(weights))
    sums = np.empty(len(values) // len(weights))
    for index in range(uint64(len(sums))):
        total = 0.0
        for column in range(run):
            total += values[index * run + column] * weights[column]
        sums[index] = total
    return sums
