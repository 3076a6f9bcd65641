"""Walks that carry a set of rows down each tree. They suit few cases, and trees of any depth."""

import numpy as np
from numba import uint64

from core.shapley.kernels.bits import ALL, NONE, ONE, TILE, count_bits, fill_tile, kernel, lowest_bit

_FREE, _FROM_CASE, _FROM_REFERENCE = 0, 1, 2


@kernel
def add_case_shares(
    nodes: tuple,
    player: np.ndarray,
    value: np.ndarray,
    case_left: np.ndarray,
    went_left: np.ndarray,
    count: int,
    weights: np.ndarray,
    gain: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Add one case's Shapley values, summed over `count` reference rows. Empty `weights` are all 1.

    Where a row parts from the case, the walk goes both ways: once with that player bound to the case's value and
    once with it bound to the row's. `gain[a, b]` is the share of each of the a players that a leaf needs from the case.
    """
    roots, left, right, condition, depth = nodes
    sets = np.empty((depth + 2, TILE), np.uint64)
    node_at, step_at = np.zeros(depth + 2, np.int64), np.zeros(depth + 2, np.int64)
    bound = np.zeros(len(shares), np.int8)
    from_case, from_reference = np.zeros(depth + 2, np.int64), np.zeros(depth + 2, np.int64)
    for first in range(0, went_left.shape[1], TILE):
        words = min(TILE, went_left.shape[1] - first)
        fill_tile(sets[0], first, count)
        for root in roots:
            level = a = b = 0
            node_at[0], step_at[0] = root, 0
            while level >= 0 and left[root] >= 0:
                node, step = node_at[level], step_at[level]
                step_at[level] += 1
                who, case_goes_left = player[node], case_left[condition[node]]
                # Steps 0 to 2 are a free player's three ways on; 3 undoes them; 4 is a bound player's second way.
                go_left, keep, flip = case_goes_left, NONE, NONE if case_goes_left else ALL
                if step == 0 and bound[who] == _FROM_CASE:
                    keep, step_at[level] = ALL, 5
                elif step == 0 and bound[who] == _FROM_REFERENCE:
                    step_at[level] = 4
                elif step == 1:
                    bound[who], from_case[a], flip = _FROM_CASE, who, ~flip
                    a += 1
                elif step == 2:
                    bound[who], from_reference[b], flip, go_left = _FROM_REFERENCE, who, ~flip, not go_left
                    a, b = a - 1, b + 1
                elif step == 4:
                    flip, go_left = ~flip, not go_left
                elif step > 0:
                    if step == 3:
                        bound[who] = _FREE
                        b -= 1
                    level -= 1
                    continue
                child = left[node] if go_left else right[node]
                if left[child] < 0 and (a + b == 0 or value[child] == 0):
                    continue
                here, below, test, size = uint64(level), uint64(level + 1), uint64(condition[node]), 0
                for word in range(uint64(words)):
                    rows = sets[here, word] & ((went_left[test, uint64(first) + word] ^ flip) | keep)
                    sets[below, word] = rows
                    size += count_bits(rows)
                if size and left[child] >= 0:
                    level += 1
                    node_at[level], step_at[level] = child, 0
                elif size:
                    total = float(size)
                    if len(weights):
                        total = 0.0
                        for word in range(words):
                            rows, start = sets[below, word], uint64((first + word) * 64)
                            while rows:
                                total += weights[start + lowest_bit(rows)]
                                rows &= rows - ONE
                    total *= value[child]
                    for index in range(a):
                        shares[from_case[index]] += total * gain[a, b]
                    for index in range(b):
                        shares[from_reference[index]] -= total * gain[b, a]


@kernel
def add_margins(nodes: tuple, leaves: tuple, went_left: np.ndarray, margins: np.ndarray) -> None:
    """Add the value of each row's leaves to `margins`, which is margins × rows."""
    roots, left, right, condition, depth = nodes
    value, first_margin, width = leaves
    sets = np.zeros((depth + 2, TILE), np.uint64)
    node_at, step_at = np.zeros(depth + 2, np.int64), np.zeros(depth + 2, np.int64)
    for first in range(0, went_left.shape[1], TILE):
        words = min(TILE, went_left.shape[1] - first)
        fill_tile(sets[0], first, margins.shape[1])
        for root in roots:
            level = 0
            node_at[0], step_at[0] = root, 0
            while level >= 0:
                node, step, here = node_at[level], step_at[level], uint64(level)
                step_at[level] += 1
                if left[node] < 0:
                    for output in range(width[node]):
                        margin, amount = uint64(first_margin[node] + output), value[node, output]
                        for word in range(words if amount else 0):
                            rows, start = sets[here, word], uint64((first + word) * 64)
                            while rows:
                                margins[margin, start + lowest_bit(rows)] += amount
                                rows &= rows - ONE
                if left[node] < 0 or step == 2:
                    level -= 1
                    continue
                below, test, flip, anyone = uint64(level + 1), uint64(condition[node]), ALL if step else NONE, NONE
                for word in range(uint64(words)):
                    rows = sets[here, word] & (went_left[test, uint64(first) + word] ^ flip)
                    sets[below, word] = rows
                    anyone |= rows
                if anyone:
                    level += 1
                    node_at[level], step_at[level] = right[node] if step else left[node], 0
