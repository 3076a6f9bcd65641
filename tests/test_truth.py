"""Every kind of model, on every scale, against brute force over its own predictions."""

import numpy as np
import oracle
import pytest
from zoo import KINDS

from core import explain, interactions
from core.models.structure import Structure


def probes(model, rows, random):
    """Rows whose numbers sit on the model's thresholds, and on their float32 and float64 neighbours."""
    structure, rows = model.structure(), rows.sample(600, replace=True, random_state=0).reset_index(drop=True)
    tests = [test for grove in structure.groves for test in grove.tests] if isinstance(structure, Structure) else []
    for name in ("a", "b", "c", "d"):
        limits = [test.thresholds for test in tests if rows.columns[structure.sources[test.column]] == name]
        limits = np.concatenate([[0.0, 1e-36], *limits])
        limits = limits[np.abs(limits) < 1e30]
        single = limits.astype(np.float32)
        near = [limits, single, *(np.nextafter(each, each + side) for each in (limits, single) for side in (-1, 1))]
        rows[name] = rows[name].where(random.random(len(rows)) < 0.3, random.choice(np.concatenate(near), len(rows)))
    return rows


@pytest.mark.parametrize("name", KINDS)
def test_values_equal_brute_force(name, loaded):
    kind, random = KINDS[name], np.random.default_rng(1)
    fitted, rows, target = kind.fit()
    model = loaded(fitted)
    tolerance = 1e-5 if "xgboost" in name else 1e-9
    probed = probes(model, rows, random) if kind.fast else rows
    reference, weights = probed.iloc[100:170], random.random(70)
    output = model.classes[1] if model.classes else None
    scales = (
        ["raw", "probability", "loss"] if model.has_probabilities else ["raw"] if model.classes else ["raw", "loss"]
    )
    for scale in scales:
        options = {"output": output, "weights": weights}
        # Few rows and many rows take different kernels.
        for count in (3, len(probed) if scale == "raw" and kind.fast else 5):
            result = explain(model, probed[:count], reference, scale, labels=target[np.arange(count) % 500], **options)
            assert result.exact
            assert (result.black_box_reason is None) == kind.fast, result.black_box_reason
            assert result.features == list(rows.columns)
            for row in (0, 1, count - 1):
                payoff = oracle.payoff_of(fitted, scale, output, target[row % 500])
                worth = oracle.worth(payoff, probed[row : row + 1], reference, weights=weights)
                np.testing.assert_allclose(
                    result.values[row],
                    oracle.shapley(worth),
                    rtol=0,
                    atol=tolerance * (1 + 9 * (scale == "loss" and tolerance > 1e-9)),
                )
                assert result.baseline[row] == pytest.approx(worth[frozenset()], abs=tolerance, rel=tolerance)
            if scale == "raw":
                np.testing.assert_allclose(
                    result.baseline + result.values.sum(axis=1), payoff(probed[:count]), atol=tolerance
                )
        worth = oracle.worth(oracle.payoff_of(fitted, scale, output, target[0]), probed[:1], reference, weights=weights)
        joint = interactions(model, probed[:1], reference, scale, labels=target[:1], **options)
        found = dict(zip(map(tuple, joint.pairs.tolist()), joint.values[0]))
        for pair in [(i, j) for j in range(5) for i in range(j)]:
            assert found.get(pair, 0) == pytest.approx(oracle.interaction(worth, *pair), abs=10 * tolerance)
        sampled = explain(
            model, probed[:1], reference, scale, labels=target[:1], method="estimate", samples=2048, **options
        )
        assert not sampled.exact
        assert np.all(np.abs(sampled.values[0] - oracle.shapley(worth)) <= 5 * sampled.stderr[0] + 10 * tolerance)
