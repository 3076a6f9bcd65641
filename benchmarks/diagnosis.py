"""Permutation importance against scikit-learn's, and finding wrong labels against cleanlab and plain loss."""

import argparse
import time

import numpy as np
from cleanlab.rank import get_label_quality_scores
from cleanlab.regression.rank import get_label_quality_scores as regression_quality_scores
from inputs import REAL, loaded, real, show
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.inspection import permutation_importance as sklearn_permutation_importance
from xgboost import XGBClassifier, XGBRegressor

from core.job import Opener
from core.loss import diagnosis, segments
from core.models.model import LoadOptions
from core.shapley.explain import set_up
from core.shapley.importance import REPEATS, permutation_importance
from core.shapley.warm import compile_kernels
from core.study import Choices, Study
from sample_data import DEMOS, demo_job, loans

FLIPPED = 0.02


def shuffling(name, estimator, table, labels):
    model, start = loaded(estimator), time.perf_counter()
    game, cases, codes = set_up(model, table, table, "loss", labels, None, None, None, None)
    ours = np.array([one.value for one in permutation_importance(game, cases, codes, np.ones(len(table)))])
    seconds, times = time.perf_counter() - start, []
    scoring = "neg_log_loss" if model.classes else "neg_mean_squared_error"
    for jobs in (1, 2):
        start = time.perf_counter()
        theirs = sklearn_permutation_importance(
            estimator, table, labels, scoring=scoring, n_repeats=REPEATS, n_jobs=jobs
        )
        times.append(time.perf_counter() - start)
    gap = np.abs(theirs.importances_mean[game.players.active] - ours).max() / ours.max()
    show(name, model.kind, f"{seconds:.2f} s", f"{min(times):.2f} s", f"{min(times) / seconds:.1f}×", f"{gap:.0%}")


def flipped_labels(name, estimators, table, labels):
    """Each ranking names as many rows as Lossfall does. cleanlab gets both models' mean prediction."""
    random, given = np.random.default_rng(0), labels.copy()
    flipped = random.random(len(labels)) < FLIPPED
    for row in np.flatnonzero(flipped):
        given[row] = random.choice(labels[labels != labels[row]])
    study = Study(table.assign(label=given), [loaded(each) for each in estimators], Choices("label"))
    predicted = np.mean([scorer.response for scorer in study.scorers], axis=0).T
    found = [diagnosis.diagnose(study, row) for row in range(len(table))]
    quality = (
        get_label_quality_scores(given, predicted)
        if study.classifies
        else regression_quality_scores(given, predicted[:, 0])
    )
    named = np.array([one.cause == diagnosis.WRONG_LABEL for one in found])
    peers = (flipped[np.argsort(each)[-named.sum() :]].mean() for each in (-quality, study.losses(study.scorers[0])))
    show(name, flipped.sum(), named.sum(), *(f"{each:.0%}" for each in (flipped[named].mean(), *peers)))


def planted_faults():
    study, book = Study(*Opener(LoadOptions()).open(demo_job("loans")), DEMOS["loans"].choices), loans.book()
    costly_newcomers = book.newcomers[book.table[loans.TARGET][book.newcomers] == "default"]
    for cause, rows in ((diagnosis.WRONG_LABEL, book.wrong_labels), (diagnosis.NEW_KIND, costly_newcomers)):
        show(cause, f"{sum(diagnosis.diagnose(study, row).cause == cause for row in rows)} of {len(rows)}")
    found = [
        one for one in segments.weak_segments(study) if {c.column for c in one.conditions} == {*loans.WEAK_SEGMENT}
    ]
    show("weak segment", " and ".join(map(str, found[0].conditions)) if found else "not found")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder with the three real data sets")
    folder, fitted = parser.parse_args().data, {}
    compile_kernels()
    show("Data", "Model", "Lossfall", "scikit-learn", "Ratio", "Largest gap")
    for name in REAL:
        table, labels = real(folder, name)
        training, held = np.array_split(np.random.default_rng(0).permutation(len(table)), 2)
        kinds = (XGBClassifier(), LGBMClassifier(verbose=-1), RandomForestClassifier(random_state=0))
        if name == "bikes":
            kinds = (XGBRegressor(), LGBMRegressor(verbose=-1), RandomForestRegressor(random_state=0))
        models = [each.fit(table.take(training), labels[training]) for each in kinds]
        fitted[name] = models[:2], table.take(held).reset_index(drop=True), labels[held]
        for model in models:
            shuffling(name, model, *fitted[name][1:])
    show("Data", "Flipped", "Named", "Lossfall", "cleanlab", "Plain loss")
    for name, inputs in fitted.items():
        flipped_labels(name, *inputs)
    planted_faults()
