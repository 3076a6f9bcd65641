"""The worked examples that the How it works page plays with."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from core.shapley.coalitions import members, shapley_values, synergies
from core.shapley.solve import Explanation

BAND = ["drums", "guitar", "piano"]
BAND_EARNINGS = [0.0, 2.0, 2.0, 5.0, 4.0, 0.0, 3.0, 15.0]
FLAT = ["distance", "kitchen", "radio socket"]


def flat_prices(mean: float, distance_known: float, kitchen_known: float, both_known: float) -> np.ndarray:
    """The radio socket changes nothing, so the coalitions with it repeat those without."""
    return np.tile([mean, distance_known, kitchen_known, both_known], 2)


def coalition_names(players: Sequence[str]) -> list[str]:
    return [" + ".join(np.array(players)[inside]) or "nothing" for inside in members(len(players)).T]


def coalition_table(players: Sequence[str], worth: np.ndarray) -> pd.DataFrame:
    """Smallest coalitions first."""
    table = pd.DataFrame({"coalition": coalition_names(players), "worth": worth, "synergy": synergies(worth)})
    return table.take(np.argsort(members(len(players)).sum(axis=0), kind="stable"))


def as_explanation(players: Sequence[str], worth: np.ndarray, unit: str) -> Explanation:
    values = shapley_values(worth)[None]
    return Explanation(
        list(players), values, 0 * values, worth[:1], worth[-1:], True, unit, "every coalition", None, 1, 0
    )


def swapped(worth: np.ndarray, first: int, second: int) -> np.ndarray:
    """The game in which two players have changed places."""
    inside = members(len(worth).bit_length() - 1)
    inside[[first, second]] = inside[[second, first]]
    return worth[(inside.T << np.arange(len(inside))).sum(axis=1)]
