"""The principal reasons for an adverse outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core import words
from core.loss.intervals import Z95
from core.settings import Names, Settings
from core.shapley.cases import Question, explain_in_chunks, scales
from core.shapley.solve import Explanation
from core.shapley.waterfall import settled
from core.study import Scorer, Study
from core.work import Progress, remembered, silent

MOST_REASONS = 4


@dataclass(frozen=True)
class Reason:
    text: str
    amount: float
    settled: bool

    def __str__(self) -> str:
        return self.text + " (order uncertain)" * (not self.settled)


def reasons_question(study: Study, settings: Settings) -> Question:
    """The adverse outcome is the positive class or, for a regressor, a high prediction."""
    return Question.of(scales(study)[0], study.positive, settings)


def principal_reasons(study: Study, row: int, found: Explanation, names: Names, index: int = 0) -> list[Reason]:
    amounts, errors = found.values[index], found.stderr[index]
    order = np.argsort(-amounts, kind="stable")
    reasons = []
    for player, is_settled in zip(order[:MOST_REASONS], settled(amounts[order], errors[order]) if len(order) else ()):
        if amounts[player] > max(Z95 * errors[player], 1e-12 * np.abs(amounts).max()):
            name = found.features[player]
            state = f" is {names.value(name, study.table[name].iloc[row])}" if name in study.table else ""
            reasons.append(Reason(names.column(name) + state, float(amounts[player]), bool(is_settled)))
    return reasons


def reason_sentence(reason: Reason, unit: str, outcome: str) -> str:
    size = words.points(reason.amount) if unit == "probability" else words.signed(reason.amount)
    doubt = "" if reason.settled else " Its place in this list is uncertain."
    return f"{reason.text}, which raises {outcome} by {size.lstrip('+')}.{doubt}"


@remembered(2)
def reasons_table(
    study: Study, scorer: Scorer, question: Question, names: Names, rows: tuple[int, ...], progress: Progress = silent
) -> pd.DataFrame:
    records = []
    for chunk, found in explain_in_chunks(study, scorer, question, np.array(rows), progress):
        for index, row in enumerate(chunk):
            reasons = [*map(str, principal_reasons(study, row, found, names, index)), *[""] * MOST_REASONS]
            records.append([study.id_of(row), found.prediction[index], *reasons[:MOST_REASONS]])
    return pd.DataFrame(records, columns=["id", found.unit, *(f"reason {place + 1}" for place in range(MOST_REASONS))])
