"""Estimated probability values: Lossfall's error against shap's and shapiq's, with the whole table as reference.

The peers cannot afford the whole table, so each gets samples of several sizes from it, and its best result counts.
On trees they get as many model calls as the model can answer in Lossfall's time, and their own work is free.
"""

import argparse
import logging
import time
import warnings

import numpy as np
import pandas as pd
import shap
import shapiq
from inputs import loaded, real, show, synthetic
from sklearn.calibration import CalibratedClassifierCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from core import explain
from core.shapley.warm import compile_kernels

CASES = 8
REFERENCE_SAMPLES = (30, 100, 300, 1000)


def shap_kernel(predict, case, reference, coalitions):
    return shap.KernelExplainer(predict, reference).shap_values(case, nsamples=coalitions, l1_reg=False, silent=True)


def shap_permutation(predict, case, reference, coalitions):
    explainer = shap.PermutationExplainer(predict, shap.maskers.Independent(reference, len(reference)), seed=0)
    return explainer(case[None], max_evals=coalitions, silent=True).values[0]


def from_shapiq(name):
    def approximate(predict, case, reference, coalitions):
        def game(members):
            hybrids = np.where(np.atleast_2d(members)[:, None], case, reference)
            return predict(hybrids.reshape(-1, len(case))).reshape(-1, len(reference)).mean(axis=1)

        found = getattr(shapiq.approximator, name)(len(case), random_state=0).approximate(coalitions, game)
        return [found[(player,)] for player in range(len(case))]

    approximate.__name__ = f"shapiq {name}"
    return approximate


PEERS = [shap_kernel, shap_permutation, from_shapiq("LeverageSHAP"), from_shapiq("OddSHAP")]


def error(values, truth):
    return np.mean(np.linalg.norm(values - truth, axis=1) / np.linalg.norm(truth, axis=1))


def best_peer(predict, cases, table, calls, truth):
    results = []
    for peer in PEERS:
        for size in (size for size in REFERENCE_SAMPLES if 2 * table.shape[1] + 2 < calls // size < 20_000):
            samples = (table.sample(size, random_state=seed).to_numpy() for seed in range(len(cases)))
            try:
                values = [peer(predict, case, sample, calls // size) for case, sample in zip(cases.to_numpy(), samples)]
            except ValueError:  # too few coalitions for this method
                continue
            results.append((error(np.array(values), truth), f"{peer.__name__}, {size} rows"))
    return min(results)


def run(work, data, estimator, table, equal_time):
    model, cases, counted = loaded(estimator), table[-CASES:], []
    truth = explain(
        model, cases, table, "probability", output=1, seed=99, precision=0.001 if equal_time else 0.002
    ).values
    ask = model.predict_hybrids
    model.predict_hybrids = lambda inputs, first, *rest: counted.append(len(first)) or ask(inputs, first, *rest)
    start = time.perf_counter()
    if equal_time:
        values = np.concatenate([explain(model, cases[row : row + 1], table, output=1).values for row in range(CASES)])
    else:
        values = explain(model, cases, table, "probability", output=1).values
    seconds = (time.perf_counter() - start) / CASES

    def predict(rows):
        return estimator.predict_proba(rows if equal_time else pd.DataFrame(rows, columns=table.columns))[:, 1]

    calls = (sum(counted) + len(table)) // CASES
    if equal_time:
        many, start = np.tile(table.to_numpy(), (4, 1)), time.perf_counter()
        predict(many)
        calls = int(seconds * len(many) / (time.perf_counter() - start))
    theirs, peer = best_peer(predict, cases, table, calls, truth)
    ours = error(values, truth)
    show(work, data, f"{seconds:.2f} s", f"{calls:,}", f"{ours:.2%}", peer, f"{theirs:.2%}", f"{theirs / ours:.1f}×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="the folder with the three real data sets")
    folder = parser.parse_args().data
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    compile_kernels()
    show("Model", "Data", "A case", "Peer's calls", "Our error", "Best peer", "Its error", "Ratio")
    sets = {"synthetic, 23": synthetic(30_000, 23, seed=3), "synthetic, 100": synthetic(30_000, 100, seed=4)}
    sets |= {name: real(folder, name) for name in ("credit", "beans") if folder}
    for name, (table, labels) in sets.items():
        labels = (labels == 3).astype(int) if name == "beans" else labels
        table = table.sample(frac=1, random_state=0)
        labels = labels[table.index]
        run("boosted trees", name, XGBClassifier(n_estimators=100, max_depth=6).fit(table, labels), table, True)
        if table.shape[1] < 100:
            network = make_pipeline(StandardScaler(), MLPClassifier((64, 32), max_iter=30, random_state=0))
            run("MLP", name, network.fit(table, labels), table, False)
        if name == "credit":
            machine = CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC()), ensemble=False)
            run("SVM", name, machine.fit(table[:200], labels[:200]), table, False)
