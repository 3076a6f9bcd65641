"""Each statistic against scikit-learn or SciPy, and each interval by simulated coverage."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression

from core import words
from core.data.groups import Condition
from core.data.scores import ScoreColumns
from core.loss import calibration, points, ranking, segments, threshold
from core.loss.comparison import compare
from core.loss.verdict import cautions, verdict
from core.settings import Names, Settings
from core.study import Choices, Study


def simulated(count, seed=0, weighted=False):
    """A is the truth. B is noisier and too sure of itself."""
    random = np.random.default_rng(seed)
    odds = random.normal(-0.5, 1.3, count)
    table = pd.DataFrame({"a": expit(odds), "b": expit(1.8 * odds + random.normal(0, 0.8, count)).round(3)})
    table["b"] = table.b.clip(0.001, 0.999)
    return table.assign(
        y=(random.random(count) < table.a).astype(int), w=random.uniform(0.2, 3, count) if weighted else 1.0
    )


def study_of(table, *scores):
    sources = [ScoreColumns.named(name, table) for name in scores or "ab"]
    return Study(table, sources, Choices("y", weight="w" if "w" in table else None))


@pytest.mark.parametrize("weighted", [False, True])
def test_scores_equal_scikit_learns(weighted):
    table = simulated(3000, weighted=weighted)
    study, given = study_of(table), {"sample_weight": table.w}
    decided = threshold.decisions(study, Settings(0.3, 2, 7, capacity=500))
    for name, scores, checked, one in zip(
        "ab", compare(study, None).models, calibration.calibrations(study, 1), decided
    ):
        score, flagged = table[name], table[name] >= 0.3
        assert scores.plain == pytest.approx(metrics.accuracy_score(table.y, score > 0.5, **given))
        assert scores.loss == pytest.approx(metrics.log_loss(table.y, score, **given))
        assert checked.brier == pytest.approx(metrics.brier_score_loss(table.y, score, **given))
        assert checked.auc.value == pytest.approx(metrics.roc_auc_score(table.y, score, **given))
        mended = metrics.log_loss(table.y, IsotonicRegression().fit(score, table.y, **given).predict(score), **given)
        assert checked.miscalibration == pytest.approx(scores.loss - mended)
        assert checked.uncertainty == pytest.approx(compare(study, None).base.loss)
        assert checked.uncertainty - checked.discrimination + checked.miscalibration == pytest.approx(scores.loss)

        assert one.confusion == pytest.approx(metrics.confusion_matrix(table.y, flagged, **given))
        rates = metrics.precision_recall_fscore_support(table.y, flagged, average="binary", **given)
        assert (one.precision, one.recall, one.f1) == pytest.approx(rates[:3])

        def cost(limit, score=score):
            return (table.w * np.where(score >= limit, 2 * (1 - table.y), 7 * table.y)).sum()

        assert one.cost == pytest.approx(cost(0.3))
        assert one.cheapest[1] == pytest.approx(cost(one.cheapest[0]))
        assert one.cheapest[1] == pytest.approx(min(map(cost, score.unique())))
        left_out = score[score < one.for_capacity[0]].max()
        assert table.w[score >= one.for_capacity[0]].sum() <= 500 < table.w[score >= left_out].sum()


def test_intervals_and_tests_equal_scipys():
    table = simulated(400)
    study = study_of(table)
    found = compare(study, None).loss_difference
    first, second = (-np.log(np.where(table.y, table[name], 1 - table[name])) for name in "ab")
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_rel(second, first).confidence_interval()))
    band = calibration.calibrations(study, 1)[0].bands[5]
    inside = table[table.a.between(band.low, band.high)]
    jeffreys = stats.beta(inside.y.sum() + 0.5, (1 - inside.y).sum() + 0.5)
    assert (band.rows, band.predicted) == pytest.approx((len(inside), inside.a.mean()))
    assert band.p_value == pytest.approx(jeffreys.cdf(band.predicted))
    assert (band.observed.low, band.observed.high) == pytest.approx(jeffreys.interval(0.95))


def test_multiclass_and_regression_equal_scikit_learns():
    random = np.random.default_rng(0)
    chances = random.dirichlet([1, 1, 1], 500)
    table = pd.DataFrame(chances, columns=["p_z", "p_x", "p_y"]).assign(
        y=[random.choice(list("zxy"), p=p) for p in chances]
    )
    found = compare(study_of(table, "p_"), None).models[0]
    assert found.loss == pytest.approx(metrics.log_loss(table.y, table[["p_x", "p_y", "p_z"]]))
    assert found.plain == pytest.approx(metrics.accuracy_score(table.y, np.array(list("zxy"))[chances.argmax(axis=1)]))

    table = pd.DataFrame(random.normal(size=(500, 2)) + 3, columns=["a", "y"]).assign(w=random.random(500))
    study, given = study_of(table, "a"), {"sample_weight": table.w}
    assert compare(study, None).models[0].loss == pytest.approx(metrics.mean_squared_error(table.y, table.a, **given))
    assert compare(study, None).models[0].plain == pytest.approx(metrics.mean_absolute_error(table.y, table.a, **given))
    assert calibration.residuals(study)[0].bias.value == pytest.approx(np.average(table.a - table.y, weights=table.w))


@pytest.mark.parametrize("weighted", [False, True])
def test_intervals_cover_the_truth(weighted):
    def intervals(table):
        study = study_of(table)
        found, checked = compare(study, None), calibration.calibrations(study, 1)
        return {
            "accuracy gap": found.plain_difference,
            "loss gap": found.loss_difference,
            "AUC": checked[0].auc,
            "AUC gap": calibration.auc_difference(study, 1),
            "a class's loss": segments.groups(study, None, Names())[1].losses["A"],
        }, checked[0].bands

    truth, covered, bands = intervals(simulated(1_000_000, 999))[0], [], []
    for seed in range(400):
        found, own_bands = intervals(simulated(800, seed, weighted))
        covered.append({name: one.low <= truth[name].value <= one.high for name, one in found.items()})
        bands += [band.observed.low <= band.predicted <= band.observed.high for band in own_bands]
    rates = pd.DataFrame(covered).mean()
    assert rates.between(0.92, 0.98).all(), rates
    assert 0.92 <= np.mean(bands) <= 0.98


def test_recalibration_wins_back_only_what_there_is():
    table = simulated(50_000)
    sound, too_sure = calibration.calibrations(study_of(table), 1)
    assert sound.recalibration_gain.low < 0
    assert not any(band.finding for band in sound.bands)
    assert too_sure.recalibration_gain.value == pytest.approx(too_sure.miscalibration, rel=0.1)


def with_noise(table, seed):
    random = np.random.default_rng(seed)
    noise = pd.DataFrame(random.normal(size=(len(table), 6))).add_prefix("x")
    return table.join(noise).assign(kind=random.choice(list("pqrst"), len(table)))


def test_noise_yields_no_segment():
    for seed in range(40):
        assert segments.weak_segments(study_of(with_noise(simulated(3000, seed, seed % 2), seed + 100))) == []


def test_a_planted_segment_is_found():
    table = with_noise(simulated(8000), 1)
    table["b"] = table.b.mask((table.kind == "q") & (table.x3 >= 0), 1 - table.b)
    found = next(one for one in segments.weak_segments(study_of(table)) if one.key == "B − A")
    kind, number = sorted(found.conditions, key=lambda condition: condition.column)
    assert (kind.values, number.column, number.low) == (("q",), "x3", pytest.approx(0, abs=0.1))


def test_an_impossible_outcome_is_clipped_counted_and_kept():
    study = study_of(pd.DataFrame({"a": [0.0, 0.5, 0.5], "y": [1, 0, None]}), "a")
    found = compare(study, None)
    assert found.models[0].loss == pytest.approx(metrics.log_loss([1, 0], [0.0, 0.5]))
    assert (found.rows, found.unlabelled, found.models[0].clipped) == (2, 1, 1)
    assert "impossible in 1 row" in " ".join(cautions(study))


def test_the_verdict_follows_the_data():
    table = simulated(5000)
    table["sure"] = expit(3 * np.log(table.a / (1 - table.a)))
    assert verdict(compare(study_of(table, "a", "sure"), None)).startswith("Accuracy is the same, but B's log loss is")
    assert "but A's log loss is" in verdict(compare(study_of(table, "sure", "a"), None))
    assert "cannot tell the models apart" in verdict(compare(study_of(table[:12]), None))
    assert verdict(compare(study_of(table, "a", "a"), None)) == "Accuracy is the same, and the log loss is the same."


def test_ranking_and_filters_cover_every_row():
    table = simulated(50_000, weighted=True)
    study, loss = study_of(table), -np.log(np.where(table.y, table.b, 1 - table.b))
    chosen = ranking.Selection(0, "False positives", "B", (Condition("w", low=1),))
    ranked = ranking.rank(study, "B", chosen, 0.7)
    assert set(ranked.rows) == set(np.flatnonzero((table.y == 0) & (table.b >= 0.7) & (table.w >= 1)))
    assert (np.diff(loss[ranked.rows]) <= 1e-12).all()
    assert ranked.share == pytest.approx((loss * table.w).to_numpy()[ranked.rows] / (loss * table.w).sum())
    dots = points.paired(study)
    assert len(dots.x) < 2000
    assert dots.counts.sum() == len(table)
    assert dots.y.max() == pytest.approx(loss.max())


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.999975, "99.9975%"),
        (0.00001, "0.0010%"),
        (0.5, "50.0%"),
        (1.0, "over 99.9999999%"),
        (0.0, "under 0.0000001%"),
    ],
)
def test_no_probability_is_shown_as_certain(value, text):
    assert words.probability(value) == text
