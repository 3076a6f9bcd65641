"""What the margins gain when one player's decisions change. Only rows that pass one of its splits cost anything."""

import numpy as np
from numba import uint64

from core.shapley.kernels.bits import ONE, kernel


@kernel
def sort_rows(nodes: tuple, went_left: np.ndarray, count: int) -> tuple:
    """Each tree's rows in an order in which every node's lie together, each node's span, and each row's leaf."""
    roots, left, right, condition, depth = nodes
    order, leaf_at = np.empty(len(roots) * count, np.uint32), np.empty(len(roots) * count, np.uint32)
    span, waiting = np.zeros((len(left), 2), np.uint32), np.empty(depth + 2, np.int64)
    for tree in range(len(roots)):
        for row in range(count):
            order[tree * count + row] = row
        waiting[0], pending = roots[tree], 1
        span[roots[tree], 0], span[roots[tree], 1] = tree * count, (tree + 1) * count
        while pending:
            pending -= 1
            node = waiting[pending]
            start = middle = np.int64(span[node, 0])
            for place in range(start, np.int64(span[node, 1])):
                row = order[place]
                leaf_at[place] = node
                if left[node] >= 0 and (went_left[condition[node], row >> 6] >> uint64(row & 63)) & ONE:
                    order[place], order[middle] = order[middle], row
                    middle += 1
            if left[node] >= 0 and start < span[node, 1]:
                span[left[node], 0], span[left[node], 1] = start, middle
                span[right[node], 0], span[right[node], 1] = middle, span[node, 1]
                waiting[pending], waiting[pending + 1] = left[node], right[node]
                pending += 2
    return order, span, leaf_at


@kernel
def add_moves(
    nodes: tuple, leaves: tuple, splits: np.ndarray, rows: tuple, after: np.ndarray, margins: np.ndarray
) -> None:
    """`splits` are the player's, from the roots down; `rows` come from `sort_rows`; `after` holds the new decisions."""
    _, left, right, condition, _ = nodes
    value, first_margin, width = leaves
    order, span, leaf_at = rows
    moved, turning = np.zeros(len(order), np.bool_), np.empty(margins.shape[1] + 1, np.uint32)
    for split in splits:
        decisions, middle, found = after[condition[split]], span[left[split], 1], 0
        for place in range(span[split, 0], span[split, 1]):
            row = uint64(order[place])
            turning[found] = place
            found += ((decisions[row >> uint64(6)] >> (row & uint64(63))) & ONE != (place < middle)) & ~moved[place]
        for place in turning[:found]:
            moved[place], row = True, uint64(order[place])
            node = uint64(right[split] if place < middle else left[split])
            while left[node] >= 0:
                goes_left = (after[uint64(condition[node]), row >> uint64(6)] >> (row & uint64(63))) & ONE
                node = uint64(left[node] if goes_left else right[node])
            for output in range(width[node]):
                margins[uint64(first_margin[node] + output), row] += value[node, output] - value[leaf_at[place], output]
