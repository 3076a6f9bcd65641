"""Exact values for many cases, at a cost of cases plus reference rows instead of their product.

All that a leaf needs to know of a row is its pattern: which players on the leaf's path the row fails. So each block
(a leaf, or a small subtree whose leaves share one key) counts the reference rows by key, works out a table with an
entry for each key, and looks the cases up in it.
"""

import numpy as np
from numba import int64, uint64

from core.shapley.kernels.bits import ALL, NONE, ONE, count_bits, kernel, lowest_bit

MAX_PATH_PLAYERS = 62
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _keys(
    went_left: np.ndarray, tests: np.ndarray, count: int, bits: int, failed: np.ndarray, keys: np.ndarray
) -> None:
    """Each row's key. A test is a condition, whether going left sets the bit, and which bit that is."""
    words = uint64(went_left.shape[1])
    for bit in range(bits):
        for word in range(words):
            failed[bit, word] = NONE
    for index in range(count):
        test, flip, bit = uint64(tests[index, 0]), NONE if tests[index, 1] else ALL, uint64(tests[index, 2])
        for word in range(words):
            failed[bit, word] |= went_left[test, word] ^ flip
    for word in range(words):
        start = word * uint64(64)
        for row in range(uint64(64)):
            keys[start + row] = NONE
        for bit in range(uint64(bits)):
            rows = failed[bit, word]
            for row in range(uint64(64)):
                keys[start + row] |= ((rows >> row) & ONE) << bit


@kernel
def _number_distinct(keys: np.ndarray, count: int, slots: np.ndarray, distinct: np.ndarray, places: np.ndarray) -> int:
    """Replace each key by its position in `distinct`. `slots` is an empty hash table, and is left empty."""
    found, last, shift = 0, uint64(len(slots) - 1), uint64(64) - lowest_bit(uint64(len(slots)))
    for row in range(count):
        key = keys[row]
        place = (key * _SPREAD) >> shift
        while slots[place] and distinct[slots[place] - 1] != key:
            place = (place + ONE) & last
        if not slots[place]:
            distinct[found], places[found] = key, place
            found += 1
            slots[place] = found
        keys[row] = slots[place] - 1
    for index in range(found):
        slots[places[index]] = 0
    return found


@kernel
def _leaf_table(
    cases: np.ndarray, references: np.ndarray, weights: np.ndarray, size: int, gain: np.ndarray, pairs: bool
) -> np.ndarray:
    """For each of the cases' patterns, the share of each player (or pair) in a leaf of value 1.

    The leaf is within reach only if no player fails for both rows. It then needs the players that the reference row
    fails from the case, and those that the case fails from the reference row.
    """
    table = np.zeros((size * (size - 1) // 2 if pairs else size, len(cases)))
    words = (len(references) + 63) // 64
    failing = np.zeros((size + 1, words), np.uint64)
    for index in range(len(references)):
        mark, rest = ONE << uint64(index & 63), references[index]
        failing[size, index >> 6] |= mark
        while rest:
            failing[lowest_bit(rest), index >> 6] |= mark
            rest &= rest - ONE
    for column in range(len(cases)):
        case, lost = cases[column], 0.0
        b = count_bits(case)
        for word in range(words):
            fitting, rest = failing[size, word], case
            while rest:
                fitting &= ~failing[lowest_bit(rest), word]
                rest &= rest - ONE
            while fitting:
                index = uint64(word * 64) + lowest_bit(fitting)
                fitting &= fitting - ONE
                rest, weight = references[index], weights[index]
                a = count_bits(rest)
                if pairs:
                    lost += weight * gain[max(b - 1, 0), a]
                    both, mixed = weight * gain[max(a - 1, 0), b], weight * gain[a, max(b - 1, 0)]
                    while rest:
                        one = int64(lowest_bit(rest))
                        rest &= rest - ONE
                        others = rest | case
                        while others:
                            other = int64(lowest_bit(others))
                            others &= others - ONE
                            high, low = max(one, other), min(one, other)
                            table[high * (high - 1) // 2 + low, column] += (
                                -mixed if (case >> uint64(other)) & ONE else both
                            )
                else:
                    lost += weight * gain[b, a]
                    gained = weight * gain[a, b]
                    while rest:
                        table[lowest_bit(rest), column] += gained
                        rest &= rest - ONE
        while case:
            low = int64(lowest_bit(case))
            case &= case - ONE
            others = case if pairs else NONE
            if not pairs:
                table[low, column] -= lost
            while others:
                high = int64(lowest_bit(others))
                others &= others - ONE
                table[high * (high - 1) // 2 + low, column] += lost
    return table


@kernel
def _seat(seats: np.ndarray, taken: int, who: int) -> int:
    """The position of a player among the first `taken`. A new one gets the next."""
    seats[taken] = who
    seat = 0
    while seats[seat] != who:
        seat += 1
    return seat


@kernel
def _look_up(table: np.ndarray, keys: np.ndarray, scale: float, shares: np.ndarray) -> None:
    for row in range(uint64(len(shares))):
        shares[row] += scale * table[keys[row]]


@kernel
def _block_table(
    block: tuple, nodes: tuple, counts: np.ndarray, seats: np.ndarray, gain: np.ndarray, pairs: bool
) -> tuple[np.ndarray, int]:
    """The table of a subtree, with a column for every key, and how many players `seats` now holds."""
    top, members, member_count, bit_of, path_size = block
    left, parent, player, value = nodes
    keys, most = len(counts), max(1, int64(lowest_bit(uint64(len(counts)))))
    table = np.zeros((most * (most - 1) // 2 if pairs else most, keys))
    patterns, weights = np.empty(keys, np.uint64), np.empty(keys)
    every, present = np.empty(keys, np.uint64), np.empty(keys, np.uint64)
    own = np.empty(most + 1, np.int64)  # the seats of one leaf's players
    taken = path_size
    for key in range(keys):
        every[key] = key
    for seat in range(path_size):
        own[seat] = seat
    for leaf in members[:member_count]:
        if left[leaf] >= 0 or value[leaf] == 0:
            continue
        for key in range(keys):
            patterns[key], weights[key] = key & ((1 << path_size) - 1), 0.0
        node, size = leaf, path_size
        while node != top:
            above = parent[node]
            seat = _seat(seats, taken, player[above])
            place = _seat(own, size, seat)
            taken, size = max(taken, seat + 1), max(size, place + 1)
            flip, bit = uint64(left[above] == node), uint64(bit_of[above])
            for key in range(keys):
                patterns[key] |= (((uint64(key) >> bit) & ONE) ^ flip) << uint64(place)
            node = above
        for key in range(keys):
            weights[patterns[key]] += counts[key]
        found = 0
        for pattern in range(1 << size):
            if weights[pattern]:
                present[found], weights[found] = pattern, weights[pattern]
                found += 1
        shares = _leaf_table(every[: 1 << size], present[:found], weights, size, gain, pairs)
        for high in range(size):
            if not pairs:
                _look_up(shares[high], patterns, value[leaf], table[own[high]])
            for low in range(high if pairs else 0):
                one, other = max(own[high], own[low]), min(own[high], own[low])
                _look_up(
                    shares[high * (high - 1) // 2 + low], patterns, value[leaf], table[one * (one - 1) // 2 + other]
                )
    return table, taken


@kernel
def _add_table(
    table: np.ndarray, keys: np.ndarray, scale: float, seats: np.ndarray, pair_rows: np.ndarray, target: tuple
) -> None:
    shares, start, stop = target
    pairs = len(pair_rows) > 0
    for high in range(len(seats)):
        for low in range(high if pairs else 1):
            entries, in_use = table[high * (high - 1) // 2 + low if pairs else high], False
            for entry in entries:
                in_use |= entry != 0
            if in_use:
                output = pair_rows[seats[high], seats[low]] if pairs else seats[high]
                _look_up(entries, keys, scale, shares[output][start:stop])


@kernel
def add_shares(
    nodes: tuple,
    shape: tuple,
    player: np.ndarray,
    value: np.ndarray,
    case_left: np.ndarray,
    went_left: np.ndarray,
    weights: np.ndarray,
    gain: np.ndarray,
    block_bits: int,
    pair_rows: np.ndarray,
    target: tuple,
) -> None:
    """Add to `target`: an array of players × cases, and these cases' span in it.

    With `pair_rows`, the row of each pair, it gets interaction indices.
    """
    roots, left, right, condition, depth = nodes
    parent, splits_below = shape
    pairs, cases, references = len(pair_rows) > 0, target[2] - target[1], len(weights)
    words = max(case_left.shape[1], went_left.shape[1])
    failed = np.empty((min(depth + block_bits, 64), words), np.uint64)
    case_keys, keys = np.empty(words * 64, np.uint64), np.empty(words * 64, np.uint64)
    case_patterns, patterns = np.empty(words * 64, np.uint64), np.empty(words * 64, np.uint64)
    capacity = 256
    while capacity < 128 * words:
        capacity *= 2
    slots, places = np.zeros(capacity, np.uint32), np.empty(words * 64, np.uint64)
    tests, seats = np.empty((depth + block_bits + 1, 3), np.int64), np.empty(64 + block_bits, np.int64)
    members, bit_of = np.empty(2 * block_bits + 2, np.int64), np.empty(len(left), np.int64)
    waiting = np.empty(depth + 2, np.int64)
    for root in roots:
        waiting[0], pending = root, int(left[root] >= 0)
        while pending:
            pending -= 1
            top = node = waiting[pending]
            if left[top] < 0 and value[top] == 0:
                continue
            size = count = 0
            while node != root:
                above = parent[node]
                seat = _seat(seats, size, player[above])
                tests[count, 0], tests[count, 1], tests[count, 2] = condition[above], left[above] != node, seat
                size, count, node = max(size, seat + 1), count + 1, above
            dense = size + splits_below[top] <= block_bits
            if not dense and left[top] >= 0:
                waiting[pending], waiting[pending + 1] = right[top], left[top]
                pending += 2
                continue
            members[0], member_count, bits = top, 1, size
            for index in range(2 * splits_below[top] + 1):
                node = members[index]
                if left[node] >= 0:
                    tests[count, 0], tests[count, 1], tests[count, 2], bit_of[node] = condition[node], 1, bits, bits
                    members[member_count], members[member_count + 1] = left[node], right[node]
                    count, bits, member_count = count + 1, bits + 1, member_count + 2
            _keys(case_left, tests, count, bits, failed, case_keys)
            _keys(went_left, tests, count, bits, failed, keys)
            counts = np.zeros(1 << bits if dense else _number_distinct(keys, references, slots, patterns, places))
            for row in range(references):
                counts[keys[row]] += weights[row]
            if dense:
                block = (top, members, member_count, bit_of, size)
                table, size = _block_table(block, (left, parent, player, value), counts, seats, gain, pairs)
            else:
                found = _number_distinct(case_keys, cases, slots, case_patterns, places)
                table = _leaf_table(case_patterns[:found], patterns[: len(counts)], counts, size, gain, pairs)
            _add_table(table, case_keys, 1.0 if dense else value[top], seats[:size], pair_rows, target)
