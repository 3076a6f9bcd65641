"""A synthetic loan book with three planted faults, and two models of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

TARGET = "outcome"
NUMBERS = [
    "age",
    "income",
    "loan_amount",
    "term_months",
    "credit_score",
    "debt_to_income",
    "years_employed",
    "late_payments",
]
TEXTS = ["employment", "housing", "purpose"]
WEAK_SEGMENT = {"purpose": "small business", "term_months": 60}
NEW_EMPLOYMENT = "gig worker"


@dataclass(frozen=True)
class Book:
    table: pd.DataFrame
    wrong_labels: np.ndarray
    newcomers: np.ndarray


def _applicants(random: np.random.Generator, count: int) -> pd.DataFrame:
    def pick(chances: dict[Any, float]) -> np.ndarray:
        return random.choice(list(chances), count, p=list(chances.values()))

    standing, age = random.normal(size=count), np.clip(19 + random.gamma(3.2, 6.5, count), 19, 78).astype(int)
    income = np.exp(10.3 + 0.012 * np.minimum(age, 50) + 0.15 * standing + random.normal(0, 0.35, count))
    return pd.DataFrame(
        {
            "age": age,
            "income": income.round(-2),
            "loan_amount": np.clip(income * random.lognormal(-1.5, 0.5, count), 1000, 60_000).round(-2).astype(int),
            "term_months": pick({12: 0.15, 36: 0.5, 60: 0.35}),
            "credit_score": np.clip(680 + 55 * standing + random.normal(0, 25, count), 400, 850).astype(int),
            "debt_to_income": np.clip(random.beta(2.5, 6, count) - 0.03 * standing, 0.01, 0.9).round(2),
            "years_employed": np.minimum(random.exponential(7, count), age - 18).round(),
            "late_payments": random.poisson(np.exp(-0.8 - 0.7 * standing)),
            "employment": pick({"salaried": 0.62, "self-employed": 0.18, "part-time": 0.12, "retired": 0.08}),
            "housing": pick({"rent": 0.42, "mortgage": 0.38, "own": 0.2}),
            "purpose": pick(
                {
                    "debt consolidation": 0.36,
                    "car": 0.22,
                    "home improvement": 0.18,
                    "small business": 0.14,
                    "education": 0.1,
                }
            ),
        }
    )


def _log_odds(book: pd.DataFrame) -> np.ndarray:
    risk = -2.4 - 0.024 * (book.credit_score - 680) + 5 * (book.debt_to_income - 0.3) + 0.45 * book.late_payments
    risk += 4.5 * (book.loan_amount / book.income - 0.25) - 0.05 * book.years_employed + 0.012 * book.term_months
    # Steps and combinations, which only the boosted model can follow.
    risk += 2.2 * ((book.debt_to_income > 0.42) & (book.late_payments > 0)) + 1.8 * (book.credit_score < 610)
    risk += 2.2 * ((book.age < 27) & (book.housing == "rent")) - 1.6 * (book.years_employed >= 3)
    risk += 0.6 * (book.employment == "part-time")
    return (risk + 0.5 * (book.purpose == "small business") - 0.4 * (book.housing == "own")).to_numpy(copy=True)


def book(count: int = 6000, seed: int = 1, with_faults: bool = True) -> Book:
    """The faults are in the rows to be scored only, so the models cannot have learnt them."""
    random = np.random.default_rng(seed)
    table = _applicants(random, count)
    risk, wrong, newcomers = _log_odds(table), np.zeros(0, int), np.zeros(0, int)
    if with_faults:
        safe = random.permutation(np.flatnonzero(risk < -4))
        newcomers, wrong = safe[:30], safe[30:42]
        table.loc[newcomers, "employment"] = NEW_EMPLOYMENT
        risk[(table[list(WEAK_SEGMENT)] == pd.Series(WEAK_SEGMENT)).all(axis=1)] += 2.5
        risk[newcomers], risk[wrong] = 0.3, np.inf
    table[TARGET] = np.where(random.logistic(size=count) < risk, "default", "repaid")
    for name, share in (("income", 0.04), ("years_employed", 0.07), ("housing", 0.02)):
        table[name] = table[name].mask(random.random(count) < share)
    table.insert(0, "loan_id", [f"L{number:05}" for number in range(1, count + 1)])
    return Book(table, wrong, newcomers)


def models() -> dict[str, Any]:
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    def fitted(numeric: Any, final: Any) -> Any:
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        pipeline = make_pipeline(make_column_transformer((numeric, NUMBERS), (encoder, TEXTS)), final)
        return pipeline.fit(training[NUMBERS + TEXTS], training[TARGET])

    training = book(4000, seed=0, with_faults=False).table
    # Too many rounds at too high a rate: it keeps its accuracy and loses its doubt.
    boosted = HistGradientBoostingClassifier(max_iter=120, learning_rate=0.4, max_depth=5, random_state=0)
    return {
        "logistic": fitted(make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), LogisticRegression()),
        "boosted": fitted("passthrough", boosted),
    }
