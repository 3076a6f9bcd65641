"""Explaining a study's rows: single cases, groups, and the gap between two models."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from core.data.columns import find_columns, match_columns
from core.data.export import beside
from core.data.labels import position_of
from core.data.roles import read_weights
from core.data.rows import Rows
from core.errors import InputError
from core.loss.ranking import Selection, selected
from core.settings import Reference, Settings
from core.shapley.game import Game
from core.shapley.sampling import Budget
from core.shapley.solve import Explanation, solve, solve_group
from core.study import Scorer, Study
from core.work import Progress, part_of, remembered, silent, spans

GROUP_PRECISION = 0.04  # effects cancel within a group, so the same share of the largest costs far more samples
_CELLS_A_CHUNK, _SLOW_ROWS_A_CHUNK = 8_000_000, 64
_MOST_EXACT_GROUP_WORK = 4e9  # cases × nodes


@dataclass(frozen=True)
class Question:
    """What is asked of a model. `output` is a position among the study's classes."""

    scale: str
    output: int
    settings: Settings = field(default_factory=Settings)
    precision: float = 0.01

    @classmethod
    def of(cls, scale: str, output: int, settings: Settings, precision: float = 0.01) -> "Question":
        """Only the settings that change Shapley values are kept, so that the others do not discard results."""
        threshold = settings.threshold if settings.reference.kind in ("unflagged", "near") else None
        relevant = Settings(threshold, reference=settings.reference, merged=settings.merged, seed=settings.seed)
        return cls(scale, 0 if scale == "loss" else output, relevant, precision)

    @property
    def budget(self) -> Budget:
        return Budget(self.precision, seed=self.settings.seed)


def scales(study: Study, labelled: bool = True) -> list[str]:
    """The scales that every explainable model has, the default for one case first."""
    has_loss = all(scorer.response is not None for scorer in study.explainable)
    return ["probability"] * (has_loss and study.classifies) + ["raw"] + ["loss"] * (has_loss and labelled)


def first_question(study: Study, settings: Settings, row: int) -> Question:
    """What a case opens with. Among many classes, none of them chosen as positive, it is the row's own."""
    own_class = len(study.classes) > 2 and study.choices.positive is None and study.labels[row] >= 0
    return Question.of(scales(study)[0], int(study.labels[row]) if own_class else study.positive, settings)


def _reference_rows(study: Study, reference: Reference, threshold: float | None) -> np.ndarray:
    first = study.scorers[0]
    if reference.condition:
        return np.flatnonzero(reference.condition.holds(study.table))
    if first.response is None or first.decision is None:
        raise InputError("This reference group needs probabilities from model A. Choose another.")
    scores = first.response[study.positive]
    if reference.kind == "unflagged":
        return np.flatnonzero(first.decision != study.positive if threshold is None else scores < threshold)
    distance = np.abs(scores - (0.5 if threshold is None else threshold))
    return np.flatnonzero(distance <= np.quantile(distance, 0.1))


@remembered(4)
def _reference(
    study: Study, scorer: Scorer, reference: Reference, threshold: float | None
) -> tuple[Rows, np.ndarray | None]:
    assert scorer.rows
    if reference.kind == "all":
        return scorer.rows, study.weights
    if reference.kind == "file":
        return _from_file(study, scorer, reference)
    rows = _reference_rows(study, reference, threshold)
    weights = None if study.weights is None else study.weights[rows]
    if not len(rows) or (weights is not None and not weights.any()):
        raise InputError(f"The reference set is empty: there are none of {reference}. Choose another.")
    return scorer.rows.take(rows), weights


def _from_file(study: Study, scorer: Scorer, reference: Reference) -> tuple[Rows, np.ndarray | None]:
    assert scorer.rows
    table, model = study.reference_tables.get(reference.file_sha256 or ""), scorer.rows.model
    if table is None:
        raise InputError(
            "The reference rows are in a second file, which is not loaded. Give it again, or choose other reference"
            " rows."
        )
    matched = find_columns([name or "" for name in scorer.matched], table.columns)
    if any(name and not found for name, found in zip(scorer.matched, matched)):
        matched = match_columns(model, list(table.columns), [study.choices.target or ""])
    rows = Rows.of(model, table, matched)
    rows.inputs.columns = scorer.rows.inputs.columns
    (weight,) = find_columns([study.choices.weight or ""], table.columns)
    return rows, read_weights(table[weight]) if weight else None


@remembered(6)
def _game(study: Study, scorer: Scorer, scale: str, output: int, settings: Settings) -> Game:
    if scorer.rows is None:
        raise InputError(f"{scorer.title} is a column of scores, with no model behind it to explain.")
    own = position_of(study.classes[output], scorer.own_classes) if study.classifies and scale != "loss" else 0
    if own is None:
        raise InputError(f"{scorer.title} has no class {study.classes[output]}.")
    rows, weights = _reference(study, scorer, settings.reference, settings.threshold)
    return Game(rows, weights, scale, own, list(study.table.columns), dict(settings.merged))


def posed(study: Study, scorer: Scorer, question: Question, rows: np.ndarray) -> tuple[Game, Rows, np.ndarray]:
    """The game, and these rows with their labels as the model knows them."""
    game = _game(study, scorer, question.scale, question.output, question.settings)
    assert scorer.rows
    labels = study.labels[rows] if question.scale == "loss" else np.zeros(len(rows), int)
    if question.scale == "loss":
        if (missing := ~np.isin(rows, study.labelled)).any():
            raise InputError(f"The row {study.id_of(rows[missing][0])} has no label, so it has no loss to explain.")
        if study.classifies:
            own = np.full(len(study.classes), -1)
            own[scorer.to_classes(study.classes)] = np.arange(len(scorer.own_classes))
            labels = own[labels]
    return game, scorer.rows.take(rows), labels


@remembered(64)
def explain_case(
    study: Study, scorer: Scorer, question: Question, row: int, progress: Progress = silent
) -> Explanation:
    return solve(*posed(study, scorer, question, np.array([row])), question.budget, progress=progress)


@remembered(64)
def own_output(study: Study, scorer: Scorer, question: Question, row: int) -> float:
    """What the model itself answers for the row, which baseline plus contributions must equal."""
    game, case, labels = posed(study, scorer, question, np.array([row]))
    return float(game.own_payoff(game.model.predict(case.inputs, [game.wanted]), labels)[0])


def explain_in_chunks(
    study: Study, scorer: Scorer, question: Question, rows: np.ndarray, progress: Progress = silent
) -> Iterator[tuple[np.ndarray, Explanation]]:
    game = posed(study, scorer, question, rows[:1])[0]
    chunks = spans(len(rows), _SLOW_ROWS_A_CHUNK if game.direction is None else _CELLS_A_CHUNK // max(game.size, 1))
    for index, chunk in enumerate(chunks):
        step = part_of(progress, index, len(chunks))
        yield rows[chunk], solve(*posed(study, scorer, question, rows[chunk]), question.budget, progress=step)


def values_table(study: Study, question: Question, rows: np.ndarray, found: Explanation) -> pd.DataFrame:
    own = {"id": study.ids.take(rows).array, "baseline": found.baseline, "prediction": found.prediction}
    if study.classifies and question.scale != "loss":
        own["output"] = study.classes[question.output]
    table = beside(
        pd.DataFrame(own | {"scale": found.unit, "exact": found.exact}),
        pd.DataFrame(found.values, columns=found.features),
    )
    return (
        table
        if found.exact
        else beside(table, pd.DataFrame(found.stderr, columns=[f"stderr_{name}" for name in found.features]))
    )


def group_rows(study: Study, selection: Selection, threshold: float | None) -> np.ndarray:
    """The labelled rows of a selection that carry weight."""
    return study.labelled[selected(study, selection, threshold)[study.labelled] & (study.shares > 0)]


@remembered()
def explain_group(
    study: Study,
    scorer: Scorer,
    question: Question,
    selection: Selection,
    threshold: float | None,
    progress: Progress = silent,
) -> Explanation:
    """The weighted mean of the Shapley values of a group's rows."""
    rows = group_rows(study, selection, threshold)
    if not len(rows):
        raise InputError("No row with a label is in this group.")
    weights = np.ones(len(rows)) if study.weights is None else study.weights[rows]
    game, cases, labels = posed(study, scorer, question, rows)
    affordable = not game.structure or len(rows) * game.structure.node_count <= _MOST_EXACT_GROUP_WORK
    return solve_group(game, cases, labels, weights / weights.sum(), question.budget, affordable, progress)


def difference(first: Explanation, second: Explanation) -> Explanation:
    """B's values minus A's. A player that one model lacks counts as zero there."""
    features = list(dict.fromkeys([*first.features, *second.features]))

    def over_all(found: Explanation, values: np.ndarray) -> np.ndarray:
        return pd.DataFrame(values, columns=found.features).reindex(columns=features, fill_value=0.0).to_numpy()

    return replace(
        first,
        features=features,
        values=over_all(second, second.values) - over_all(first, first.values),
        stderr=np.hypot(over_all(first, first.stderr), over_all(second, second.stderr)),
        baseline=second.baseline - first.baseline,
        prediction=second.prediction - first.prediction,
        unit=f"{first.unit} gap",
        exact=first.exact and second.exact,
        samples=max(first.samples, second.samples),
    )


def explain_gap(
    study: Study, settings: Settings, selection: Selection, precision: float, progress: Progress = silent
) -> Explanation:
    """B's mean loss minus A's, split by feature."""
    found = []
    for index, scorer in enumerate(study.explainable):
        # Different draws for the two keep their errors independent, as `difference` assumes.
        question = Question.of("loss", 0, replace(settings, seed=settings.seed + index), precision)
        found.append(
            explain_group(study, scorer, question, selection, settings.threshold, progress=part_of(progress, index, 2))
        )
    return difference(*found)
