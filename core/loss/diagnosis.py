"""Why a row is expensive: a wrong label, a new kind of case, or an overconfident model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from core import words
from core.data.groups import bins_of
from core.data.rows import Rows
from core.data.values import is_numeric
from core.loss.intervals import weighted_sum
from core.study import Study
from core.work import remembered

CAUSES = WRONG_LABEL, NEW_KIND, OVERCONFIDENCE, OTHER = ("wrong label", "new kind of case", "overconfidence", "other")
_NEIGHBOURS, _POOL, _COLUMNS = 25, 20_000, 30
_CONTRADICTS, _RARELY_MISSING = 0.1, 0.01


@dataclass(frozen=True)
class Diagnosis:
    cause: str | None  # None for a row that is not unusually expensive
    label_evidence: list[str]
    novelty_evidence: list[str]
    neighbours: np.ndarray


@dataclass(frozen=True)
class _Space:
    """A sample of labelled rows, in coordinates that stress the columns that the predictions follow."""

    pool: np.ndarray  # positions among the labelled rows
    table: pd.DataFrame
    stress: dict[str, float]
    ordered: dict[str, np.ndarray]  # a numeric column's sorted values
    coordinates: dict[str, Any]


def _rank(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    ranks = (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, side="right")) / (
        2 * max(len(ordered), 1)
    )
    return np.where(np.isnan(values), -0.25, ranks)


@remembered(1)
def _space(study: Study) -> _Space:
    size = min(_POOL, max(2000, 2_000_000 // len(study.features or [1])))
    pool = np.sort(np.random.default_rng(0).permutation(len(study.truth))[:size])
    table = study.table[study.features].take(study.labelled[pool])
    predicted = np.mean([study.response(scorer)[:, pool] for scorer in study.scored], axis=0)
    predicted -= predicted.mean(axis=1, keepdims=True)
    stress = {}
    for name in study.features:
        codes = bins_of(table[name]).codes
        stress[name] = sum(
            float((np.bincount(codes, each) ** 2 / np.maximum(np.bincount(codes), 1)).sum()) for each in predicted
        )
    stress = dict(sorted(stress.items(), key=lambda item: -item[1])[:_COLUMNS])
    ordered = {name: np.sort(column.dropna().to_numpy(float)) for name, column in table.items() if is_numeric(column)}
    coordinates = {
        name: _rank(ordered[name], table[name].to_numpy(float)) if name in ordered else table[name].astype("category")
        for name in stress
    }
    return _Space(pool, table, stress, ordered, coordinates)


def _nearest(study: Study, row: int) -> np.ndarray:
    space = _space(study)
    distance = np.where((study.labelled[space.pool] == row) | (study.shares[space.pool] == 0), np.inf, 0.0)
    for name, stress in space.stress.items():
        value, others = study.table[name].iloc[row], space.coordinates[name]
        if name in space.ordered:
            distance += stress * (others - _rank(space.ordered[name], np.array([value], float))) ** 2
        else:
            distance += stress * 0.25 * (others.notna() if pd.isna(value) else others != value).to_numpy()
    count = min(_NEIGHBOURS, int(np.isfinite(distance).sum()))
    nearest = np.argpartition(distance, max(count - 1, 0))[:count]
    return space.pool[nearest[np.argsort(distance[nearest], kind="stable")]]


def _novelty(study: Study, row: int) -> tuple[list[str], bool]:
    space, found, novel = _space(study), [], False
    for name in study.features:
        value = study.table[name].iloc[row]
        strangers = [s.letter for s in study.scorers if s.rows and name in s.rows.unseen and s.rows.unseen[name][row]]
        if strangers:
            found.append(f"{words.joined(strangers)} never saw {name} = {words.cell(value)} in training.")
            novel = True
        elif pd.isna(value):
            share = space.table[name].isna().mean()
            found.append(f"{name} is missing, as in {words.percent(share)} of the rows.")
            novel |= bool(share < _RARELY_MISSING)
        elif len(ordered := space.ordered.get(name, ())) >= 100:
            low, high = ordered[len(ordered) // 200], ordered[-1 - len(ordered) // 200]
            if high > low and not 2 * low - high <= value <= 2 * high - low:
                found.append(
                    f"{name} = {words.cell(value)} is far outside the usual {words.cell(low)} to {words.cell(high)}."
                )
                novel = True
    return found, novel


def diagnose(study: Study, row: int) -> Diagnosis:
    """`row` must have a label."""
    position, near = int(np.searchsorted(study.labelled, row)), _nearest(study, row)
    novelty, novel = _novelty(study, row)
    truth, others, weights = study.truth[position], study.truth[near], study.shares[near]
    if study.classifies:
        support = [float(study.response(scorer)[truth, position]) for scorer in study.scored]
        said = [
            f"{scorer.letter} gave the label {words.probability(each)}." for scorer, each in zip(study.scored, support)
        ]
        agreeing = float(np.average(others == truth, weights=weights)) if len(near) else np.nan
        said.append(
            f"{int((others == truth).sum())} of the {words.counted(len(near), 'most similar row')} have the same label."
        )
        limit = 2 * _CONTRADICTS / max(2, min(len(study.classes), 4))
        against, neighbours_against = [each < limit for each in support], agreeing < _CONTRADICTS
    else:
        sizes = [
            np.sqrt(study.losses(s)[position] / (weighted_sum(study.losses(s), study.shares) or 1))
            for s in study.scored
        ]
        said = [
            f"{scorer.letter} misses by {words.number(size, 2)} times its typical error."
            for scorer, size in zip(study.scored, sizes)
        ]
        low, high = (others.min(), others.max()) if len(near) else (truth, truth)
        said.append(
            f"The {words.counted(len(near), 'most similar row')} range from {words.cell(low)} to {words.cell(high)}."
        )
        against, neighbours_against = [size > 3 for size in sizes], not low <= truth <= high
    if not any(against):
        cause = None
    else:
        cause = NEW_KIND if novel else WRONG_LABEL if all(against) and neighbours_against else OVERCONFIDENCE
    return Diagnosis(cause, said[: None if len(near) else -1], novelty, study.labelled[near])


def diagnosis_answer(found: Diagnosis, classifies: bool) -> str:
    return {
        None: "This row is not unusually expensive: no model was far off.",
        NEW_KIND: "Likely a new kind of case: it has values that are unknown to a model or rare in the data.",
        WRONG_LABEL: (
            "Possibly a wrong label: the predictions and similar rows all contradict it. Check the source; rare"
            " outcomes do happen."
        ),
        OVERCONFIDENCE: (
            f"Likely {'an overconfident' if classifies else 'a mistaken'} model: the label is not out of line with all"
            " the other evidence."
        ),
    }[found.cause]


def what_if(study: Study, row: int, changes: Mapping[str, Any]) -> list[np.ndarray | None]:
    """Each explainable model's probabilities or prediction for the row with some values replaced."""
    edited = study.table.iloc[row : row + 1].assign(**{name: [value] for name, value in changes.items()})
    found = []
    for scorer in study.explainable:
        assert scorer.rows
        response = Rows.of(scorer.rows.model, edited, scorer.matched).outputs("response").response
        found.append(None if response is None else study.in_class_order(scorer, response)[:, 0])
    return found
