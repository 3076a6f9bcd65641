"""What the engine promises beyond one small model: sizes, estimates, players and repeatability."""

import dataclasses

import numpy as np
import oracle
import pandas as pd
import pytest
import zoo
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.inspection import permutation_importance as sklearn_permutation_importance
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBClassifier

from core import InputError, explain, interactions
from core.shapley.explain import set_up
from core.shapley.importance import averaged_out, permutation_importance


def rare_table(count):
    """One row in 300 has a flag that decides the outcome. The last column is constant."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(count, 4)), columns=list("abcd"))
    rows = rows.assign(rare=(np.arange(count) % 300 == 299) * 1.0, unused=0.0)
    return rows, (rows.a + rows.a * rows.b * (rows.c > 0) + 9 * rows.rare + random.logistic(size=count) > 1).astype(int)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "scale"),
    [
        (HistGradientBoostingClassifier(max_iter=15, learning_rate=0.4, min_samples_leaf=3), "probability"),
        (HistGradientBoostingClassifier(max_iter=15, learning_rate=0.4, min_samples_leaf=3), "loss"),
        (MLPClassifier((8,), max_iter=60, learning_rate_init=0.02, random_state=0), "probability"),
    ],
)
def test_intervals_cover_the_truth(estimator, scale, loaded):
    rows, target = rare_table(3000)
    model, cases, covered = loaded(estimator.fit(rows, target)), rows[:20], []
    truth = np.array(
        [
            oracle.shapley(oracle.worth(oracle.payoff_of(estimator, scale, 1, target[row]), cases[row : row + 1], rows))
            for row in range(len(cases))
        ]
    )
    for seed in range(8):
        found = explain(model, cases, rows, scale, labels=target[:20], method="estimate", seed=seed)
        assert (found.stderr.max(axis=1) <= 0.01 * np.abs(found.values).max(axis=1)).all()
        assert not found.values[:, -1].any()
        covered.append((np.abs(found.values - truth) <= 1.96 * found.stderr + 1e-12)[:, :-1])
    assert 0.92 <= np.mean(covered) <= 0.98
    assert np.mean(np.array(covered)[..., -1]) >= 0.9


def test_estimated_interactions_hold_the_truth(loaded):
    fitted, rows, _ = zoo.KINDS["mlp"].fit()
    found = interactions(loaded(fitted), rows[:1], rows, "probability", output="low", method="estimate")
    worth = oracle.worth(oracle.payoff_of(fitted, "probability", "low"), rows[:1], rows)
    assert not found.exact
    assert (
        np.abs(found.values - [oracle.interaction(worth, *pair) for pair in found.pairs]) < 4.5 * found.stderr
    ).all()


def test_the_core_count_changes_no_digit(loaded, monkeypatch):
    rows, targets = zoo.table(count=70_000)
    model, results = loaded(XGBClassifier(n_estimators=40).fit(rows, targets["binary"])), []
    for threads in ("1", "3"):
        monkeypatch.setenv("LOSSFALL_THREADS", threads)
        asked = [(rows, "raw", "auto"), (rows[:2], "probability", "estimate"), (rows[:1], "probability", "exact")]
        results.append([explain(model, cases, rows[:9000], scale, method=how).values for cases, scale, how in asked])
    for one, three in zip(*results):
        assert np.array_equal(one, three)


@pytest.mark.parametrize("shape", ["deep", "large"])
def test_any_depth_and_any_number_of_nodes(shape, loaded):
    random = np.random.default_rng(0)
    if shape == "deep":  # each split peels off one row
        rows = pd.DataFrame(np.arange(130.0)[:, None] * (np.arange(130)[:, None] % 3 == range(3)), columns=list("abc"))
        tree = DecisionTreeRegressor(random_state=0).fit(rows, 4.0 ** np.arange(130))
        tree.tree_.value[:] = random.normal(size=tree.tree_.value.shape)
        assert tree.get_depth() > 100
    else:
        rows = pd.DataFrame(random.normal(size=(20_000, 3)), columns=list("abc"))
        tree = DecisionTreeRegressor(random_state=0).fit(rows, random.normal(size=len(rows)))
        assert tree.tree_.node_count > 35_000
    model, reference = loaded(tree), rows[:130]
    truth = oracle.shapley(oracle.worth(tree.predict, rows[:1], reference))
    for count in (1, 2000):
        found = explain(model, rows[:count], reference, "raw")
        assert found.method == "tree paths"
        assert found.values[0] == pytest.approx(truth, abs=1e-9)


def test_a_path_with_more_players_than_a_word_has_bits(loaded):
    rows = pd.DataFrame(np.eye(81)[:, :80]).add_prefix("x")
    tree = DecisionTreeRegressor(random_state=0).fit(rows, np.arange(81) < 80)
    # The tree answers 1 if any column is set, so against an empty row the set ones share 1 evenly.
    found = explain(loaded(tree), rows * 0 + 1, rows[80:], "raw")
    assert tree.get_depth() == 80
    assert found.values == pytest.approx(1 / 80)


@pytest.mark.parametrize("name", ["xgboost sparse pipeline", "logistic pipeline", "neighbours"])
def test_merged_columns_are_one_player(name, loaded):
    fitted, rows, _ = zoo.KINDS[name].fit()
    model, players = loaded(fitted), [["a"], ["b", "d"], ["c"], ["kind"]]
    for scale in ("raw", "probability"):
        found = explain(model, rows[:1], rows[:60], scale, merge={"both": ["b", "d"]})
        worth = oracle.worth(oracle.payoff_of(fitted, scale, fitted.classes_[1]), rows[:1], rows[:60], players)
        assert found.features == ["a", "both", "c", "kind"]
        assert found.values[0] == pytest.approx(oracle.shapley(worth), abs=1e-5)


def test_a_wrong_import_falls_back_to_the_model_itself(loaded):
    fitted, rows, _ = zoo.KINDS["boosting huber"].fit()
    model = loaded(fitted)
    groves = model.structure().groves
    groves[0] = dataclasses.replace(groves[0], value=groves[0].value * 1.01)
    found = explain(model, rows[:1], rows[:50], "raw")
    assert "did not reproduce" in found.black_box_reason
    assert found.values[0] == pytest.approx(oracle.shapley(oracle.worth(fitted.predict, rows[:1], rows[:50])))


@pytest.mark.parametrize("name", ["lightgbm multiclass dart", "logistic pipeline", "mlp"])
def test_classical_importances(name, loaded):
    fitted, rows, target = zoo.KINDS[name].fit()
    game, cases, labels = set_up(loaded(fitted), rows, rows, "loss", target, None, None, None, None)
    theirs = sklearn_permutation_importance(fitted, rows, target, scoring="neg_log_loss", n_repeats=20, random_state=0)
    for ours, value in zip(permutation_importance(game, cases, labels, np.ones(len(rows))), theirs.importances_mean):
        assert abs(ours.value - value) <= ours.high - ours.low

    def loss(probabilities):
        return -np.log(probabilities[np.arange(len(rows)), np.searchsorted(fitted.classes_, target)]).mean()

    quantiles = np.sort(rows.c)[[62, 187, 312, 437]]
    averaged = np.mean([fitted.predict_proba(rows.assign(c=value)) for value in quantiles], axis=0)
    ours = averaged_out(game, cases, labels, np.ones(len(rows)), 4)[2].value
    assert ours == pytest.approx(loss(averaged) - loss(fitted.predict_proba(rows)), abs=1e-9)


def test_impossible_questions_name_the_cause(loaded):
    fitted, rows, _ = zoo.KINDS["forest multiclass"].fit()
    model = loaded(fitted)
    for options, cause in (
        ({}, "Name the class"),
        ({"output": "other"}, "no class other"),
        ({"scale": "loss"}, "true label"),
        ({"scale": "odds", "output": "low"}, "no scale odds"),
        ({"output": "low", "merge": {"x": ["z"]}}, "no column z"),
        ({"output": "low", "weights": [1]}, "1 weights for 500 rows"),
    ):
        with pytest.raises(InputError, match=cause):
            explain(model, rows[:1], rows, **options)
