"""Numbers as people read them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from core.data.values import text_of


def percent(share: float, digits: int = 1) -> str:
    """Never 0% or 100% unless it is: the distance from the nearer end keeps two significant digits."""
    if math.isnan(share):
        return "–"
    distance = 100 * min(abs(share), abs(1 - share))
    if distance == 0:
        return f"{share:.0%}"
    if distance < 1e-7:
        return "under 0.0000001%" if share < 0.5 else "over 99.9999999%"
    return _minus(f"{100 * share:.{max(digits, 1 - math.floor(math.log10(distance)))}f}%")


def probability(value: float, digits: int = 1) -> str:
    """A model's probability. One that rounds to 1 in its arithmetic is not shown as certain."""
    return percent(min(max(value, 1e-300), 1 - 1e-16), digits)


def number(value: float, digits: int = 3) -> str:
    if not math.isfinite(value):
        return "–" if math.isnan(value) else _minus(f"{value}")
    if value == 0 or not 1e-5 <= abs(value) < 1e15:
        return _minus(f"{value + 0.0:.{digits}g}")
    return _minus(f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}")


def signed(value: float, digits: int = 3) -> str:
    return "+" * bool(value > 0) + number(value, digits)


def points(difference: float) -> str:
    """A difference of two percentages."""
    return f"{signed(100 * difference, 2)} points"


def amount(value: float) -> str:
    """A count, which weights can make fractional."""
    return f"{value:,.0f}" if value >= 100 or float(value).is_integer() else number(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def cell(value: Any) -> str:
    """A value from the user's table, short enough for a label."""
    text = text_of(value)
    if isinstance(value, float | np.floating) and len(text) > 8:
        text = number(float(value), 5)
    return shortened(text, 40) if text else "missing"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def joined(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _minus(text: str) -> str:
    return text.replace("-", "−", 1) if text.startswith("-") else text
