"""An explanation as the steps of a waterfall, and in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from core import words
from core.loss.intervals import Z95
from core.settings import Names
from core.shapley.solve import Explanation


@dataclass(frozen=True)
class Step:
    name: str
    value_text: str | None  # None for a group of rows or of columns
    amount: float
    stderr: float
    start: float
    settled: bool = True  # whether its place in the order is beyond sampling error

    @property
    def end(self) -> float:
        return self.start + self.amount

    @property
    def label(self) -> str:
        return self.name if self.value_text is None else f"{self.name} = {self.value_text}"

    @property
    def marked_label(self) -> str:
        return self.label if self.settled else f"* {self.label}"


@dataclass(frozen=True)
class Waterfall:
    baseline: float
    steps: list[Step]
    prediction: float
    unit: str
    exact: bool
    folded: int

    @property
    def named(self) -> list[Step]:
        return self.steps[: -1 if self.folded else None]

    def level(self, value: float) -> str:
        if self.unit.endswith("gap"):
            return self.change(value)
        return words.probability(value) if self.unit == "probability" else words.number(value)

    def change(self, value: float) -> str:
        return words.points(value) if self.unit.startswith("probability") else words.signed(value)


def settled(sizes: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """For values in falling order: whether each is clear of both its neighbours."""
    clear = -np.diff(sizes) >= Z95 * np.hypot(errors[1:], errors[:-1])
    return np.append(clear, True) & np.append(True, clear)


def waterfall(found: Explanation, values: Mapping[str, Any], names: Names, most: int = 9, row: int = 0) -> Waterfall:
    """The largest `most` steps, the last of which holds all the others. `values` are the case's own."""
    amounts, errors = found.values[row], found.stderr[row]
    order = np.argsort(-np.abs(amounts), kind="stable")
    shown, rest = np.split(order, [len(order) if len(order) <= most else most - 1])
    steps, level = [], float(found.baseline[row])
    for index, is_settled in zip(shown, settled(np.abs(amounts[order]), errors[order]) if len(order) else ()):
        name = found.features[index]
        text = names.value(name, values[name]) if name in values else None
        steps.append(
            Step(names.column(name), text, float(amounts[index]), float(errors[index]), level, bool(is_settled))
        )
        level += amounts[index]
    if len(rest):
        steps.append(
            Step(f"{len(rest):,} others", None, float(amounts[rest].sum()), float(np.linalg.norm(errors[rest])), level)
        )
    return Waterfall(
        float(found.baseline[row]), steps, float(found.prediction[row]), found.unit, found.exact, len(rest)
    )


def sentence(fall: Waterfall, subject: str) -> str:
    """`subject` names what is explained, such as "A's probability of default"."""
    start = f"{subject} is {fall.level(fall.prediction)}, against a baseline of {fall.level(fall.baseline)}."
    return start + _largest_moves(fall)


def gap_sentence(fall: Waterfall, subject: str) -> str:
    """For B's values minus A's."""
    start = (
        f"{subject} is {fall.change(fall.prediction)}. Before any feature is known, it is {fall.change(fall.baseline)}."
    )
    return start + _largest_moves(fall)


def _largest_moves(fall: Waterfall) -> str:
    up = next((step for step in fall.named if step.amount > 0), None)
    down = next((step for step in fall.named if step.amount < 0), None)
    parts = [
        f"{verb} most by {step.label} ({fall.change(step.amount)})"
        for verb, step in (("raised", up), ("lowered", down))
        if step
    ]
    return f" It is {' and '.join(parts[:: 1 if fall.prediction >= fall.baseline else -1])}." if parts else ""


def method_text(found: Explanation, reference: object) -> str:
    how = (
        f"Exact ({found.method})"
        if found.exact
        else f"Estimated from {found.samples:,} sampled orders; whiskers show 95% intervals"
    )
    box = f" Treated as a black box, because {found.black_box_reason}." if found.black_box_reason else ""
    return f"{how}. Compared with {reference} ({found.reference_rows:,}).{box}"


def check_text(found: Explanation, own: float) -> str:
    parts = float(found.baseline[0] + found.values[0].sum())
    agree = abs(parts - own) <= 1e-4 * max(abs(own), abs(float(found.baseline[0])), 1)
    ours, theirs = (
        words.probability(value, 4) if found.unit == "probability" else words.number(value, 6) for value in (parts, own)
    )
    return f"{'✓' if agree else '✗'} Baseline plus parts: {ours}. The model's own output: {theirs}."
