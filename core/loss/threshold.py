"""From probabilities to decisions: what a threshold flags, misses and costs."""

from dataclasses import dataclass

import numpy as np

from core import words
from core.loss.calibration import by_score
from core.settings import Settings
from core.study import Scorer, Study
from core.work import remembered

_CURVE_POINTS = 201


@dataclass(frozen=True)
class Decisions:
    """Counts are sums of weights. A row is flagged if the model picks the positive class."""

    letter: str
    confusion: np.ndarray  # true class × picked class
    flagged: float
    false_positives: float
    false_negatives: float
    precision: float
    recall: float
    f1: float
    cost: float
    cheapest: tuple[float, float] | None  # the threshold of least cost on this data, and that cost
    for_capacity: tuple[float, float] | None  # the lowest threshold whose queue fits, and its recall
    cost_curve: tuple[np.ndarray, np.ndarray] | None


def _weights(study: Study) -> np.ndarray:
    return np.ones(len(study.truth)) if study.weights is None else study.weights[study.labelled]


@remembered(2)
def _sweep(study: Study, scorer: Scorer) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct score and one above them all, with the true and false positives from that threshold up."""
    order, starts = by_score(study, scorer, study.positive)
    weights, events = _weights(study)[order], study.truth[order] == study.positive
    scores = study.response(scorer)[study.positive, order[starts]]
    hits, others = (np.append(np.cumsum(each[::-1])[::-1][starts], 0) for each in (weights * events, weights * ~events))
    return np.append(scores, np.nextafter(scores[-1], 2)), hits, others


def _short(scores: np.ndarray, index: int) -> float:
    """The roundest threshold that flags the same rows as scores[index]."""
    below = scores[index - 1] if index else -1.0
    top = 1.0 if index == len(scores) - 1 and below < 1 else scores[index]
    rounded = (float(np.floor(top * 10**digits) / 10**digits) for digits in range(2, 16))
    return next((each for each in rounded if below < each <= top), float(top))


def _decisions(study: Study, scorer: Scorer, settings: Settings) -> Decisions:
    count, positive = len(study.classes), study.positive
    cells = study.truth * count + study.decisions(scorer, settings.threshold)
    confusion = np.bincount(cells, _weights(study), count**2).reshape(count, count)
    right, flagged, actual = confusion[positive, positive], confusion[:, positive].sum(), confusion[positive].sum()

    def cost(true_positives: np.ndarray, false_positives: np.ndarray) -> np.ndarray:
        return settings.false_positive_cost * false_positives + settings.false_negative_cost * (actual - true_positives)

    cheapest = for_capacity = curve = None
    if scorer.response is not None:
        scores, hits, others = _sweep(study, scorer)
        costs, grid = cost(hits, others), np.linspace(0, 1, _CURVE_POINTS)
        cheapest = _short(scores, int(costs.argmin())), float(costs.min())
        curve = grid, costs[np.minimum(np.searchsorted(scores, grid), len(scores) - 1)]
        if settings.capacity is not None:
            first = int((hits + others <= settings.capacity).argmax())
            for_capacity = _short(scores, first), float(hits[first] / (actual or np.nan))
    rates = right / (flagged or np.nan), right / (actual or np.nan), 2 * right / (flagged + actual or np.nan)
    return Decisions(
        scorer.letter,
        confusion,
        flagged,
        flagged - right,
        actual - right,
        *rates,
        float(cost(right, flagged - right)),
        cheapest,
        for_capacity,
        curve,
    )


@remembered(4)
def decisions(study: Study, settings: Settings) -> list[Decisions]:
    return [_decisions(study, scorer, settings) for scorer in study.scorers]


def threshold_text(threshold: float | None) -> str:
    return "each model's own rule" if threshold is None else f"a threshold of {words.percent(threshold)}"


def threshold_answer(found: list[Decisions], settings: Settings) -> str:
    parts = [
        f"{one.letter} flags {words.amount(one.flagged)} and misses {words.amount(one.false_negatives)}"
        for one in found
    ]
    sentence = f"With {threshold_text(settings.threshold)}, {'; '.join(parts)}."
    if len(found) == 1 or found[0].cost == found[1].cost:
        return f"{sentence} The errors cost {words.amount(found[0].cost)}{' for both' * (len(found) - 1)}."
    cheaper, dearer = sorted(found, key=lambda one: one.cost)
    return (
        f"{sentence} On these rows {cheaper.letter}'s errors cost less: {words.amount(cheaper.cost)} against"
        f" {words.amount(dearer.cost)}."
    )
