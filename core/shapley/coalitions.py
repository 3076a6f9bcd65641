"""Shapley values from the worth of every coalition. A coalition's number has bit j set if it holds player j."""

from functools import cache
from itertools import combinations

import numpy as np

from core.shapley.additive import gains


def members(players: int) -> np.ndarray:
    """Players × coalitions."""
    return (np.arange(2**players) >> np.arange(players)[:, None] & 1).astype(bool)


@cache
def _weights(players: int) -> np.ndarray:
    """The weight of each coalition of the other players."""
    sizes = np.bitwise_count(np.arange(2 ** (players - 1))).astype(int)
    return gains(players)[sizes + 1, players - 1 - sizes]


def _differences(worth: np.ndarray, player: int) -> np.ndarray:
    halves = worth.reshape(-1, 2, 2**player)
    return (halves[:, 1] - halves[:, 0]).ravel()


def shapley_values(worth: np.ndarray) -> np.ndarray:
    players = len(worth).bit_length() - 1
    return np.array([(_differences(worth, player) * _weights(players)).sum() for player in range(players)])


def interaction_indices(worth: np.ndarray) -> np.ndarray:
    """For each pair, in the order of `combinations`: how much more one adds when the other is there."""
    players = len(worth).bit_length() - 1
    pairs = combinations(range(players), 2)
    return np.array([(_differences(_differences(worth, j), i) * _weights(players - 1)).sum() for i, j in pairs])


def synergies(worth: np.ndarray) -> np.ndarray:
    """What each coalition earns beyond all its parts."""
    found = np.array(worth, float)
    for player in range(len(worth).bit_length() - 1):
        halves = found.reshape(-1, 2, 2**player)
        halves[:, 1] -= halves[:, 0]
    return found
