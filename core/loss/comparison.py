"""Accuracy beside log loss, for one model or two."""

from dataclasses import dataclass

import numpy as np

from core.loss.intervals import Interval, mean_interval, paired_rate_difference, weighted_sum
from core.loss.rows import log_loss
from core.study import Scorer, Study
from core.work import remembered

CONFIDENT = 0.05  # an error is confident if the true class got less than this
CONFIDENCE_BANDS = (0.01, 0.1, 0.5, 0.9)


@dataclass(frozen=True)
class Scores:
    letter: str
    title: str
    plain: float  # accuracy, or a regressor's mean absolute error
    loss: float | None
    clipped: int = 0
    confident_errors: int = 0
    worst_share: float = 0.0  # of the total loss, in the worst hundredth of the rows


@dataclass(frozen=True)
class Comparison:
    classifies: bool
    rows: int
    unlabelled: int
    models: list[Scores]
    base: Scores  # of always predicting the base rate, or the mean
    plain_difference: Interval | None  # B minus A
    loss_difference: Interval | None
    gain_over_base: Interval | None  # A's loss minus the base rate's
    rows_behind_gap: int | None  # how few confident errors, or large misses, make up over half of the difference


@remembered()
def compare(study: Study, threshold: float | None) -> Comparison:
    shares, scorers = study.shares, study.scorers
    if study.classifies:
        rates = np.bincount(study.truth, shares, len(study.classes))
        base_plain, base_losses = float(rates.max()), log_loss(rates)[study.truth]
        plain = [study.decisions(scorer, threshold) == study.truth for scorer in scorers]
    else:
        misses = study.truth - weighted_sum(study.truth, shares)
        base_plain, base_losses = weighted_sum(np.abs(misses), shares), misses**2
        plain = [np.sqrt(study.losses(scorer)) for scorer in scorers]
    weights = None if study.weights is None else shares  # a plain count keeps an accuracy of 0.85 exact
    plain_difference = loss_difference = behind = None
    if len(scorers) == 2:
        plain_difference = (
            paired_rate_difference(plain[0], plain[1], shares)
            if study.classifies
            else mean_interval(plain[1] - plain[0], shares)
        )
    if len(study.scored) == 2:
        loss_difference = mean_interval(study.losses(scorers[1]) - study.losses(scorers[0]), shares)
        behind = _rows_behind_gap(study, loss_difference.value)
    return Comparison(
        study.classifies,
        len(shares),
        len(study.table) - len(shares),
        [_scores(study, scorer, float(np.average(each, weights=weights))) for scorer, each in zip(scorers, plain)],
        Scores("", "base rate" if study.classifies else "mean", base_plain, weighted_sum(base_losses, shares)),
        plain_difference,
        loss_difference,
        mean_interval(study.losses(study.scored[0]) - base_losses, shares) if study.scored else None,
        behind,
    )


def confident_errors(study: Study, scorer: Scorer) -> np.ndarray:
    """For a regressor, the misses of more than three times its typical one."""
    if not study.classifies:
        return study.losses(scorer) > 9 * weighted_sum(study.losses(scorer), study.shares)
    return study.losses(scorer) > -np.log(min(CONFIDENT, 0.5 / len(study.classes)))


def _scores(study: Study, scorer: Scorer, plain: float) -> Scores:
    if scorer.response is None:
        return Scores(scorer.letter, scorer.title, plain, None)
    parts = study.losses(scorer) * study.shares
    total, worst = float(parts.sum()), max(1, len(parts) // 100)
    counts = (int(flags.sum()) for flags in (study.clipped(scorer), confident_errors(study, scorer)))
    return Scores(
        scorer.letter,
        scorer.title,
        plain,
        total,
        next(counts),
        next(counts),
        float(np.partition(parts, -worst)[-worst:].sum()) / (total or 1),
    )


def _rows_behind_gap(study: Study, gap: float) -> int | None:
    better, worse = study.scorers if gap > 0 else study.scorers[::-1]
    parts = ((study.losses(worse) - study.losses(better)) * study.shares)[confident_errors(study, worse)]
    enough = np.cumsum(-np.sort(-parts)) > abs(gap) / 2
    return int(enough.argmax()) + 1 if gap and enough.any() else None


@remembered()
def loss_by_confidence(study: Study, scorer: Scorer) -> tuple[np.ndarray, np.ndarray]:
    """For each band of the probability given to the true class: its rows, and its part of the log loss."""
    band, count = np.digitize(study.true_class_probability(scorer), CONFIDENCE_BANDS), len(CONFIDENCE_BANDS) + 1
    return np.bincount(band, minlength=count), np.bincount(band, study.losses(scorer) * study.shares, count)


def as_json(found: Comparison) -> dict:
    plain, loss = ("accuracy", "log_loss") if found.classifies else ("mean_absolute_error", "squared_error")
    unused = dict.fromkeys(("accuracy", "log_loss"))

    def ends(interval: Interval | None) -> dict | None:
        return {name: None if np.isnan(end) else end for name, end in vars(interval).items()} if interval else None

    return {
        "rows": found.rows,
        "unlabelled_rows": found.unlabelled,
        "models": [
            {"name": one.title, **unused, plain: one.plain, loss: one.loss, "clipped_rows": one.clipped}
            for one in found.models
        ],
        "base": {plain: found.base.plain, loss: found.base.loss},
        "difference": found.plain_difference
        and {**unused, plain: ends(found.plain_difference), loss: ends(found.loss_difference)},
    }
