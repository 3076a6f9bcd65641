"""Whether probabilities mean what they say. With several classes, one is set against the rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, expit, logit

from core import words
from core.loss.intervals import Z95, Interval, effective_rows, mean_interval, rate_interval, weighted_sum
from core.loss.rows import EPSILON, log_loss
from core.study import Scorer, Study
from core.work import in_parallel, remembered

_BANDS, _FOLDS = 10, 5


@dataclass(frozen=True)
class Band:
    low: float
    high: float
    rows: int
    predicted: float
    observed: Interval
    p_value: float  # Jeffreys' one-sided test: small if the predictions are too low. NaN for a regressor

    @property
    def finding(self) -> str:
        """Only what stands out among ten bands."""
        if np.isnan(self.p_value):
            error = (self.observed.high - self.observed.low) / (2 * Z95)
            low, high = (side * (self.observed.value - self.predicted) > 2.81 * error for side in (1, -1))
        else:
            low, high = self.p_value < 0.025 / _BANDS, self.p_value > 1 - 0.025 / _BANDS
        return "too low" if low else "too high" if high else ""


@dataclass(frozen=True)
class Calibration:
    letter: str
    bands: list[Band]
    loss: float
    miscalibration: float
    discrimination: float
    uncertainty: float
    recalibration_gain: Interval | None
    brier: float
    auc: Interval | None


@dataclass(frozen=True)
class Residuals:
    letter: str
    bands: list[Band]
    bias: Interval  # prediction minus truth
    histogram: tuple[np.ndarray, np.ndarray]  # shares of the rows, and edges


@remembered(4)
def by_score(study: Study, scorer: Scorer, output: int) -> tuple[np.ndarray, np.ndarray]:
    """The labelled rows in order of score, and where each run of equal scores starts."""
    scores = study.response(scorer)[output]
    order = np.argsort(scores)
    return order, np.flatnonzero(np.diff(scores[order], prepend=-np.inf))


def _cuts(study: Study, scorer: Scorer, output: int, count: int) -> list[np.ndarray]:
    """Bands of about equal weight that keep equal scores together."""
    order, starts = by_score(study, scorer, output)
    before = np.concatenate([[0], np.cumsum(study.shares[order])])[starts]
    chosen = np.unique(np.searchsorted(before, np.arange(1, count) / count - 1e-9))
    return [rows for rows in np.split(order, starts[chosen[chosen < len(starts)]]) if study.shares[rows].any()]


def _bands(study: Study, scorer: Scorer, output: int) -> list[Band]:
    found, scores = [], study.response(scorer)[output]
    for rows in _cuts(study, scorer, output, _BANDS):
        weights, p_value = study.shares[rows], np.nan
        predicted = float(np.average(scores[rows], weights=weights))
        if study.classifies:
            rate, count = float(np.average(study.truth[rows] == output, weights=weights)), effective_rows(weights)
            observed, p_value = (
                rate_interval(rate, count),
                betainc(rate * count + 0.5, (1 - rate) * count + 0.5, predicted),
            )
            # With no event at all, a tiny probability is no sign of being too low; nor the other way round.
            p_value = max(p_value, 0.5) if rate == 0 else min(p_value, 0.5) if rate == 1 else p_value
        else:
            observed = mean_interval(study.truth[rows], weights)
        found.append(
            Band(float(scores[rows[0]]), float(scores[rows[-1]]), len(rows), predicted, observed, float(p_value))
        )
    return found


def _losses(events: np.ndarray, scores: np.ndarray | float) -> np.ndarray:
    return log_loss(np.where(events, scores, 1 - scores))


def _isotonic(events: np.ndarray, weights: np.ndarray) -> np.ndarray:
    from scipy.optimize import isotonic_regression

    weights = np.maximum(weights, 1e-300)
    return np.asarray(isotonic_regression(events / weights, weights=weights).x)


@remembered(4)
def _runs(study: Study, scorer: Scorer, output: int) -> tuple[np.ndarray, np.ndarray]:
    """For each distinct score, the share of the rows that have it with the event, and without."""
    order, starts = by_score(study, scorer, output)
    shares, events = study.shares[order], study.truth[order] == output
    return np.add.reduceat(shares * events, starts), np.add.reduceat(shares * ~events, starts)


def _placements(study: Study, scorer: Scorer, output: int) -> np.ndarray | None:
    """DeLong's: for each row, the share of the other side's rows that it is rightly ranked against."""
    (order, starts), (hits, others) = by_score(study, scorer, output), _runs(study, scorer, output)
    if not (hits.any() and others.any()):
        return None
    below, above = (np.cumsum(others) - others / 2) / others.sum(), 1 - (np.cumsum(hits) - hits / 2) / hits.sum()
    lengths, found = np.diff(starts, append=len(order)), np.empty(len(order))
    found[order] = np.where(study.truth[order] == output, below.repeat(lengths), above.repeat(lengths))
    return found


def _auc(study: Study, placements: np.ndarray, output: int, least: float) -> Interval:
    events = study.truth == output
    sides = [mean_interval(placements[side], study.shares[side]) for side in (events, ~events)]
    value, reach = sides[0].value, math.hypot(*(side.high - side.value for side in sides))
    return Interval(value, float(np.maximum(least, value - reach)), float(np.minimum(1, value + reach)))


@remembered()
def auc_difference(study: Study, output: int) -> Interval | None:
    """B minus A."""
    found = [_placements(study, scorer, output) for scorer in study.scored]
    return (
        None if len(found) < 2 or found[0] is None or found[1] is None else _auc(study, found[1] - found[0], output, -1)
    )


def _recalibration_gain(study: Study, scorer: Scorer, output: int, losses: np.ndarray) -> Interval | None:
    """Each fold is scored through a smooth, rising map that was fitted on the other folds."""
    count, events = len(losses), study.truth == output
    if count < 100:
        return None
    odds = logit(np.clip(study.response(scorer)[output], EPSILON, 1 - EPSILON))
    cuts, band = _cuts(study, scorer, output, int(min(40, count ** (1 / 3)))), np.zeros(count, int)
    for index, rows in enumerate(cuts):
        band[rows] = index
    centres = [np.median(odds[rows[:: max(1, len(rows) // 1000)]]) for rows in cuts]
    fold, mended = np.random.default_rng(0).integers(_FOLDS, size=count), np.empty(count)
    weights = study.shares * effective_rows(study.shares)
    hits, sizes = (
        np.bincount(fold * len(cuts) + band, each, _FOLDS * len(cuts)).reshape(_FOLDS, -1)
        for each in (weights * events, weights)
    )
    for held in range(_FOLDS):
        rates = _isotonic(hits.sum(axis=0) - hits[held] + 0.5, sizes.sum(axis=0) - sizes[held] + 1)
        rows = np.flatnonzero(fold == held)
        mended[rows] = expit(np.interp(odds[rows], centres, logit(rates)))
    return mean_interval(losses - _losses(events, mended), study.shares)


def _calibration(study: Study, scorer: Scorer, output: int) -> Calibration:
    scores, events, shares = study.response(scorer)[output], study.truth == output, study.shares
    losses = study.losses(scorer) if study.binary else _losses(events, scores)
    hits, others = _runs(study, scorer, output)
    best, rate = _isotonic(hits, hits + others), hits.sum()
    mended = weighted_sum(log_loss(best), hits) + weighted_sum(log_loss(1 - best), others)
    loss, uncertainty = (
        weighted_sum(losses, shares),
        weighted_sum(log_loss(np.array([rate, 1 - rate])), np.array([rate, 1 - rate])),
    )
    placements = _placements(study, scorer, output)
    return Calibration(
        scorer.letter,
        _bands(study, scorer, output),
        loss,
        loss - mended,
        uncertainty - mended,
        uncertainty,
        _recalibration_gain(study, scorer, output, losses),
        weighted_sum((scores - events) ** 2, shares),
        None if placements is None else _auc(study, placements, output, 0),
    )


@remembered()
def calibrations(study: Study, output: int) -> list[Calibration]:
    return list(in_parallel(lambda scorer: _calibration(study, scorer, output), study.scored))


@remembered()
def residuals(study: Study) -> list[Residuals]:
    misses = [study.response(scorer)[0] - study.truth for scorer in study.scored]
    edges = np.histogram_bin_edges(np.concatenate(misses), int(np.clip(len(study.truth) ** 0.5, 5, 60)))
    return [
        Residuals(
            scorer.letter,
            _bands(study, scorer, 0),
            mean_interval(each, study.shares),
            np.histogram(each, edges, weights=study.shares),
        )
        for scorer, each in zip(study.scored, misses)
    ]


def score_bands(study: Study, output: int) -> Sequence[Calibration | Residuals]:
    return calibrations(study, output) if study.classifies else residuals(study)


def calibration_answer(found: list[Calibration] | list[Residuals]) -> str:
    sentences = []
    for one in found:
        off = sum(bool(band.finding) for band in one.bands)
        bands = f"are off in {off} of {words.counted(len(one.bands), 'band')}"
        if isinstance(one, Residuals):
            lean = f"{words.number(abs(one.bias.value))} too {'high' if one.bias.value > 0 else 'low'} on average"
            start = (
                f"{one.letter}'s predictions are {lean}"
                if one.bias.excludes_zero
                else f"{one.letter}'s predictions show no overall bias"
            )
            sentences.append(f"{start}, {'and' if one.bias.excludes_zero else 'but'} {bands}." if off else f"{start}.")
        elif one.recalibration_gain is None:
            sentences.append(f"There are too few rows to judge {one.letter}'s probabilities.")
        else:
            gain = one.recalibration_gain
            start = (
                f"{one.letter}'s probabilities {bands if off else 'match the outcomes in every band, within chance'}"
            )
            sentences.append(
                f"{start}; recalibrating would win back {words.percent(gain.value / one.loss, 0)} of its log loss."
                if gain.low > 0
                else f"{start}."
            )
    return " ".join(sentences)
