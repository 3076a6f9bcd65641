"""The tables and models that the benchmarks run on."""

import sys
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parent.parent))

from core import load_model, load_table

# File, target, and the columns that are no inputs. All three are in the UCI Machine Learning Repository.
REAL = {
    "credit": ("UCI_Credit_Card.csv", "default_payment_next_month", ["ID"]),
    "beans": ("Dry_Bean_Dataset.xlsx", "Class", []),
    "bikes": ("hour.csv", "cnt", ["instant", "dteday", "casual", "registered"]),
}


def real(folder, name):
    file, target, others = REAL[name]
    table = load_table(Path(folder, file))
    labels = table[target] if name == "bikes" else pd.factorize(table[target], sort=True)[0]
    return table.drop(columns=[target, *others]).astype(float), np.asarray(labels)


def synthetic(rows, columns, seed=0):
    """Binary labels from main effects and interactions of falling strength."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(columns, rows)).round(4)
    signal = np.zeros(rows)
    for index in range(min(columns, 200)):
        partner, third = random.integers(columns, size=2)
        effect = values[index] + values[index] * values[partner] * (values[third] > 0)
        signal += effect * random.choice([-1, 1]) / np.sqrt(1 + index)
    labels = (signal + random.logistic(size=rows) > 0.5).astype(int)
    return pd.DataFrame({f"x{index}": column for index, column in enumerate(values)}), labels


def resized(table, rows):
    return table.sample(rows, replace=rows > len(table), random_state=1).reset_index(drop=True)


def loaded(estimator):
    with tempfile.TemporaryDirectory() as folder:
        joblib.dump(estimator, f"{folder}/model.joblib")
        return load_model(f"{folder}/model.joblib")


def show(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
