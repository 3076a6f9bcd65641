"""The worked examples, and the axioms as properties of every method."""

import numpy as np
import oracle
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor, VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from core import explain
from core.job import Opener
from core.loss.comparison import compare
from core.loss.verdict import verdict
from core.models.model import LoadOptions
from core.shapley import examples
from core.shapley.coalitions import members, shapley_values, synergies
from core.study import Study
from sample_data import DEMOS, demo_job


def test_confident_error():
    study = Study(*Opener(LoadOptions()).open(demo_job("two-rows")), DEMOS["two-rows"].choices)
    found = compare(study, None)
    assert [one.plain for one in found.models] == [0.5, 0.5]
    assert [one.loss for one in found.models] == pytest.approx([0.510826, 3.506558], abs=1e-6)
    assert study.losses(study.scorers[1]) == pytest.approx([0.105361, 6.907755], abs=1e-6)
    assert "Accuracy is the same" in verdict(found)
    assert "2 rows cannot tell the models apart" in verdict(found)


def test_band():
    worth = np.array(examples.BAND_EARNINGS)
    found = dict(zip(examples.coalition_names(examples.BAND), synergies(worth)))
    groups = ("drums + guitar", "guitar + piano", "drums + piano", "drums + guitar + piano")
    assert [found[name] for name in groups] == [1, -3, -6, 15]
    assert shapley_values(worth) == pytest.approx([4.5, 6, 4.5])


@pytest.mark.parametrize(("kitchen_known", "shares"), [(9, [1.5, -0.5, 0]), (10, [1, 0, 0])])
def test_flat(kitchen_known, shares):
    prices = examples.flat_prices(9, 11, kitchen_known, 10)
    assert shapley_values(prices) == pytest.approx(shares)


@pytest.mark.parametrize("players", range(1, 8))
def test_shares_of_random_games_follow_the_definition(players):
    worth, inside = np.random.default_rng(players).normal(size=2**players), members(players)
    expected = oracle.shapley({frozenset(np.flatnonzero(each)): value for each, value in zip(inside.T, worth)})
    assert shapley_values(worth) == pytest.approx(expected)
    assert inside @ (synergies(worth) / np.maximum(inside.sum(axis=0), 1)) == pytest.approx(expected)


METHODS = {
    "linear formula": (Ridge(), 3, {}),
    "tree paths, few rows": (GradientBoostingRegressor(n_estimators=10, random_state=0), 2, {}),
    "tree paths, many rows": (DecisionTreeRegressor(random_state=0), 80, {}),
    "every coalition": (KNeighborsRegressor(), 2, {}),
    "sampled orders, trees": (DecisionTreeRegressor(random_state=0), 2, {"method": "estimate", "samples": 4096}),
    "sampled orders, black box": (KNeighborsRegressor(), 2, {"method": "estimate", "samples": 4096}),
}


@pytest.mark.parametrize("name", METHODS)
def test_axioms(name, loaded):
    estimator, count, options = METHODS[name]
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.integers(2, size=(400, 4)).astype(float), columns=list("abcd")).assign(unused=1.0)
    # The table holds each row and its mirror image, so a and b play the same part.
    rows = pd.concat([rows, rows.rename(columns={"a": "b", "b": "a"})], ignore_index=True)
    target = rows.a * rows.b * rows.c + rows.a + rows.b - rows.d
    both = VotingRegressor([("own", estimator), ("other", Ridge(500))]).fit(rows, target)
    cases = rows[rows.a == rows.b].head(count)

    def explained(fitted):
        return explain(loaded(fitted), cases, rows, "raw", **options)

    own, other, mean = map(explained, [*both.estimators_, both])
    slack = 1e-9 + 5 * (own.stderr + other.stderr + mean.stderr).max()
    assert name.startswith(own.method)
    assert own.baseline + own.values.sum(axis=1) == pytest.approx(both.estimators_[0].predict(cases), abs=1e-9)
    assert own.values[:, 4] == pytest.approx(0, abs=1e-12)
    assert mean.values == pytest.approx((own.values + other.values) / 2, abs=slack)
    if "few rows" not in name:  # boosting breaks ties between the two, so its model is not symmetric
        assert own.values[:, 0] == pytest.approx(own.values[:, 1], abs=slack)
