"""Exact values: Lossfall against Woodelf and shap, on the same model, rows and reference."""

import argparse
import multiprocessing
import time
import tracemalloc
import warnings

import numpy as np
from inputs import REAL, loaded, real, resized, show, synthetic
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from xgboost import XGBClassifier, XGBRegressor

from core import explain, interactions
from core.shapley.warm import compile_kernels

PEER_SECONDS = 120
SHAP_ROWS = 20  # its time is proportional to the rows, so it is timed on these and scaled up


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def woodelf(model, rows, reference, pairs=None):
    from woodelf import WoodelfExplainer

    if pairs is None:
        seconds, values = timed(lambda: WoodelfExplainer(model, reference).shap_values(rows, verbose=False))
        sign = -1 if isinstance(model, RandomForestClassifier) else 1  # there it explains the first class
        return seconds, sign * np.asarray(values)[:SHAP_ROWS]
    options = {"include_interaction_with_itself": False, "as_df": True, "verbose": False}
    seconds, values = timed(lambda: WoodelfExplainer(model, reference).shap_interaction_values(rows, **options))
    halves = [values.get(pair, np.zeros(len(rows))) for pair in pairs]
    return seconds, 2 * np.column_stack(halves)[:SHAP_ROWS]


def shap_trees(model, rows, reference):
    import shap

    masker = shap.maskers.Independent(reference, max_samples=len(reference))
    setting_up, explainer = timed(lambda: shap.TreeExplainer(model, masker, feature_perturbation="interventional"))
    once, _ = timed(lambda: explainer.shap_values(rows[:1], check_additivity=False))
    seconds, values = timed(lambda: explainer.shap_values(rows[:SHAP_ROWS], check_additivity=False))
    each = (seconds - once) / (len(values) - 1) if len(values) > 1 else 0
    return setting_up + once + each * (len(rows) - 1), values[..., -1] if values.ndim == 3 else values


def shap_exact(model, rows, reference):
    import shap

    explainer = shap.ExactExplainer(lambda hybrids: model.predict_proba(hybrids)[:, 1], reference.to_numpy())
    explainer(rows.to_numpy()[:1])  # it compiles on the first call
    return timed(lambda: explainer(rows.to_numpy(), silent=True).values)


def run_peer(peer, *arguments):
    with warnings.catch_warnings(action="ignore"):
        return peer(*arguments)


def race(work, data, seconds, values, peers, *arguments):
    """Each peer runs in a process of its own, so that one that takes too long can be stopped."""
    for peer in peers:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            try:
                theirs, answer = pool.apply_async(run_peer, (peer, *arguments)).get(PEER_SECONDS)
                gap = np.abs(answer - values[: len(answer)]).max() / np.abs(values[: len(answer)]).max()
                outcome = f"{theirs:.3g} s", f"{theirs / seconds:.1f}×", f"{gap:.0e}" + " DISAGREE" * bool(gap > 1e-3)
            except multiprocessing.TimeoutError:
                outcome = f"> {PEER_SECONDS} s", f"> {PEER_SECONDS / seconds:.0f}×", ""
            except Exception as error:
                outcome = f"fails: {type(error).__name__}", "", ""
        show(work, data, f"{seconds:.3g} s", peer.__name__, *outcome)
    if not peers:
        show(work, data, f"{seconds:.3g} s", "", "", "", "")


def trees(work, data, estimator, table, rows, reference, peers, scale="raw"):
    model, cases, others = (
        loaded(estimator),
        resized(table, rows),
        table.sample(reference, replace=reference > len(table), random_state=2),
    )
    output = model.classes[-1] if model.classes else None
    seconds, result = timed(lambda: explain(model, cases, others, scale, output=output))
    assert result.exact
    race(work, data, seconds, result.values, peers, estimator, cases, others)


def run(data, table, labels, chosen, with_peers):
    kinds = (
        (XGBRegressor, LGBMRegressor, RandomForestRegressor)
        if data == "bikes"
        else (XGBClassifier, LGBMClassifier, RandomForestClassifier)
    )
    labels = labels == np.bincount(labels).argmax() if data == "beans" else labels  # Woodelf takes one output only
    training, both = slice(30_000), [woodelf, shap_trees] * with_peers
    boosted = kinds[0](n_estimators=100, max_depth=6).fit(table[training], labels[training])
    if "many" in chosen:
        trees("100,000 rows", data, boosted, table, 100_000, 10_000, both[:1])
    if "one" in chosen:
        trees("one case", data, boosted, table, 1, 30_000, both)
    for leaves in (63, 255) if "leaves" in chosen else ():
        fitted = kinds[1](num_leaves=leaves, verbose=-1).fit(table[training], labels[training])
        trees(f"LightGBM, {leaves} leaves", data, fitted, table, 10_000, 1000, both)
    if "forest" in chosen:
        fitted = kinds[2](20, random_state=0, n_jobs=-1).fit(table[training], labels[training])
        trees("forest of 20, any depth", data, fitted, table, 10_000, 1000, both)
    if "pairs" in chosen:
        model, cases, others = loaded(boosted), resized(table, 10_000), table[:10_000]
        seconds, result = timed(lambda: interactions(model, cases, others))
        names = [(result.features[i], result.features[j]) for i, j in result.pairs]
        race("interactions", data, seconds, result.values, both[:1], boosted, cases, others, names)
    if "probability" in chosen and data != "bikes":
        narrow = table.iloc[training, :14]
        fitted = kinds[0](n_estimators=100, max_depth=6).fit(narrow, labels[training])
        trees("probabilities, 10 cases", data, fitted, narrow, 10, 100, [shap_exact] * with_peers, "probability")


def wide(with_peers):
    table, labels = synthetic(100_000, 1000)
    fitted = XGBClassifier(n_estimators=100, max_depth=6, colsample_bytree=0.5).fit(table[:10_000], labels[:10_000])
    trees("1,000 features", "synthetic", fitted, table, 100_000, 10_000, [woodelf] * with_peers)
    model = loaded(fitted)
    tracemalloc.start()
    result = explain(model, table, table[:10_000], "raw")
    size = table.memory_usage().sum()
    print(
        f"Peak memory: {(size + tracemalloc.get_traced_memory()[1]) / (size + result.values.nbytes):.2f}× input plus"
        " output"
    )
    tracemalloc.stop()


if __name__ == "__main__":
    works = ["many", "one", "leaves", "forest", "pairs", "probability", "wide"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="the folder with the three real data sets")
    parser.add_argument("--sets", nargs="+", default=["synthetic", *REAL])
    parser.add_argument("--work", nargs="+", choices=works, default=works)
    parser.add_argument("--alone", action="store_true", help="skip the peers")
    options = parser.parse_args()
    print(f"Compiling, or loading the compiled kernels: {timed(compile_kernels)[0]:.1f} s")
    show("Work", "Data", "Lossfall", "Peer", "Its time", "Ratio", "Largest gap")
    for name in options.sets:
        if name == "synthetic" or options.data:
            run(
                name,
                *(real(options.data, name) if name in REAL else synthetic(100_000, 30, seed=7)),
                options.work,
                not options.alone,
            )
    if "wide" in options.work:
        wide(not options.alone)
