"""Weighted means with 95% intervals. A weight says how much a row counts, not that it was seen that many times."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, stdtrit

Z95 = 1.959963984540054


@dataclass(frozen=True)
class Interval:
    """The ends are NaN where one row is all there is."""

    value: float
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


def weighted_sum(values: np.ndarray, shares: np.ndarray) -> float:
    return float(np.einsum("i,i", values, shares))  # not BLAS, whose sums depend on the core count


def effective_rows(weights: np.ndarray) -> float:
    return float(weights.sum() ** 2 / weighted_sum(weights, weights))


def mean_and_error(values: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """The mean, its standard error, and that error's degrees of freedom."""
    if not weights.any():
        return np.nan, np.nan, np.nan
    shares = weights / weights.sum()
    mean, rows = weighted_sum(values, shares), effective_rows(weights)
    if rows <= 1 + 1e-9:
        return mean, np.nan, np.nan
    parts = shares * (values - mean)
    return mean, float(np.sqrt(weighted_sum(parts, parts) * rows / (rows - 1))), rows - 1


def mean_interval(values: np.ndarray, weights: np.ndarray) -> Interval:
    mean, error, freedom = mean_and_error(values, weights)
    reach = float(stdtrit(max(freedom, 1), 0.975)) * error
    return Interval(mean, mean - reach, mean + reach)


def rate_interval(rate: float, rows: float) -> Interval:
    """Jeffreys' interval, which holds for rates near 0 and 1."""
    low, high = betaincinv(rate * rows + 0.5, (1 - rate) * rows + 0.5, [0.025, 0.975])
    return Interval(rate, min(rate, float(low)), max(rate, float(high)))


def paired_rate_difference(first: np.ndarray, second: np.ndarray, shares: np.ndarray) -> Interval:
    """Bonett and Price's interval, which keeps a width even if the two never differ."""
    rows = effective_rows(shares)
    gained, lost = float(shares[second & ~first].sum()), float(shares[first & ~second].sum())
    up, down = ((share * rows + 1) / (rows + 2) for share in (gained, lost))
    reach = Z95 * float(np.sqrt((up + down - (up - down) ** 2) / (rows + 2)))
    value = round(gained - lost, 14) + 0.0
    return Interval(value, max(-1.0, min(value, up - down - reach)), min(1.0, max(value, up - down + reach)))


def positions_by_code(codes: np.ndarray, count: int) -> list[np.ndarray]:
    order = np.argsort(codes.astype(np.int16), kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes, minlength=count))[:-1])
