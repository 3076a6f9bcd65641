"""The rows in order of what they cost."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core import words
from core.data.export import beside
from core.data.groups import Condition
from core.errors import InputError
from core.loss.comparison import confident_errors
from core.study import Study
from core.work import remembered

DIFFERENCES = ("B − A", "A − B")


@dataclass(frozen=True)
class Selection:
    """Which rows. `outcome` and `band` go by the answers of the model `letter`."""

    label: int | None = None
    outcome: str | None = None
    letter: str = "A"
    conditions: tuple[Condition, ...] = ()
    band: tuple[int, float, float] | None = None  # an output, and the range of its predictions, with both ends


def sort_keys(study: Study) -> list[str]:
    return [scorer.letter for scorer in study.scored] + list(DIFFERENCES) * (len(study.scored) == 2)


def outcomes(study: Study) -> list[str]:
    if not study.classifies:
        found = ["Predicted too high", "Predicted too low", "Large errors"]
    else:
        found = ["Errors", "False positives", "False negatives", "Confident errors", "Flagged", "Correct"]
        found += ["Decisions differ"] * (len(study.scorers) == 2)
    return found + ["No label"] * (len(study.labelled) < len(study.table))


def missed(study: Study) -> str:
    return "False negatives" if study.classifies else "Predicted too low"


@remembered(4)
def selected(study: Study, selection: Selection, threshold: float | None) -> np.ndarray:
    """For every row of the table, whether it is selected."""
    keep = np.ones(len(study.table), bool)
    scorer = next(each for each in study.scorers if each.letter == selection.letter)
    for condition in selection.conditions:
        keep &= condition.holds(study.table)
    if selection.label is not None:
        keep &= study.labels == selection.label
    if selection.band and scorer.response is not None:
        output, low, high = selection.band
        keep &= (scorer.response[output] >= low) & (scorer.response[output] <= high)
    if selection.outcome is None:
        return keep
    among = np.zeros(len(keep), bool)
    if selection.outcome == "No label":
        among[study.labelled] = True
        return keep & ~among
    truth, positive = study.truth, study.positive
    given = study.decisions(scorer, threshold) if study.classifies else study.response(scorer)[0]
    among[study.labelled] = {
        "Errors": lambda: given != truth,
        "Correct": lambda: given == truth,
        "False positives": lambda: (given == positive) & (truth != positive),
        "False negatives": lambda: (given != positive) & (truth == positive),
        "Flagged": lambda: given == positive,
        "Decisions differ": lambda: (
            study.decisions(study.scorers[0], threshold) != study.decisions(study.scorers[1], threshold)
        ),
        "Predicted too high": lambda: given > truth,
        "Predicted too low": lambda: given < truth,
    }.get(selection.outcome, lambda: scorer.response is not None and confident_errors(study, scorer))()
    return keep & among


def cost(study: Study, key: str) -> np.ndarray:
    """A model's losses, or their difference, for the labelled rows."""
    if not study.scored:
        raise InputError("This classifier gives no probabilities, so its rows have no loss to rank by.")
    losses = {scorer.letter: study.losses(scorer) for scorer in study.scored}
    return losses[key[0]] - losses[key[-1]] if key in DIFFERENCES else losses[key]


@remembered(4)
def order(study: Study, key: str) -> np.ndarray:
    """Every row, largest first; rows without a label come last."""
    return np.argsort(-study.spread(cost(study, key)), kind="stable")


@dataclass(frozen=True, eq=False)
class Ranking:
    rows: np.ndarray
    share: np.ndarray  # of the total over all rows, not only the selected ones
    cumulative: np.ndarray


@remembered(2)
def rank(study: Study, key: str, selection: Selection, threshold: float | None) -> Ranking:
    rows = order(study, key)
    rows = rows[selected(study, selection, threshold)[rows]]
    parts = cost(study, key) * study.shares
    share = study.spread(parts / (abs(parts.sum()) or np.nan))[rows]
    return Ranking(rows, share, np.cumsum(share))


def loss_table(study: Study, ranking: Ranking, part: slice) -> pd.DataFrame:
    """Lossfall's columns for a part of the ranking. `with_features` adds the user's."""
    rows = ranking.rows[part]
    columns = {"id": study.ids.take(rows).array, "label": _labels(study, rows)}
    among = np.minimum(np.searchsorted(study.labelled, rows), len(study.labelled) - 1)
    for scorer in study.scored:
        columns[f"loss_{scorer.letter.lower()}"] = np.where(
            study.labelled[among] == rows, study.losses(scorer)[among], np.nan
        )
    if len(study.scored) == 2:
        columns["loss_difference"] = columns["loss_b"] - columns["loss_a"]
    for scorer in study.scored:
        assert scorer.response is not None
        letter, labels = scorer.letter.lower(), study.labels[rows]
        if study.classifies:
            columns[f"p_true_{letter}"] = np.where(labels >= 0, scorer.response[labels, rows], np.nan)
        columns[f"{'p_positive' if study.classifies else 'prediction'}_{letter}"] = scorer.response[
            study.positive, rows
        ]
    return pd.DataFrame(columns | {"share": ranking.share[part], "cumulative_share": ranking.cumulative[part]})


def _labels(study: Study, rows: np.ndarray) -> object:
    return (
        pd.array([*study.classes, None], dtype="str").take(study.labels[rows])
        if study.classifies
        else study.labels[rows]
    )


def with_features(study: Study, own: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    others = [name for name in study.table.columns if name not in (study.choices.id, study.choices.target)]
    return beside(own, study.table[others].take(rows))


def ranking_answer(study: Study, ranking: Ranking, key: str) -> str:
    count, total = (
        len(ranking.rows),
        f"the gap in {study.loss_name}" if key in DIFFERENCES else f"{key}'s {study.loss_name}",
    )
    known = ranking.cumulative[~np.isnan(ranking.cumulative)]
    if not len(known):
        return (
            f"{words.counted(count, 'row')} in this list, with no share in {total}."
            if count
            else "No row matches these filters."
        )
    if count < len(study.table):
        return (
            f"{words.counted(count, 'row')} ({words.percent(count / len(study.table))} of all) make up"
            f" {words.percent(known[-1])} of {total}."
        )
    top = max(1, len(known) // 100)
    first = f"row of {count:,} makes" if top == 1 else f"{top:,} rows of {count:,} make"
    return f"The first {first} up {words.percent(known[top - 1])} of {total}."
