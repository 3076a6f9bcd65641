"""A comparison in plain words."""

from core import words
from core.loss.comparison import Comparison, Scores
from core.study import Study


def verdict(found: Comparison) -> str:
    if len(found.models) == 1:
        return _alone(found, found.models[0])
    first, second = found.models
    plain, name = _plain_clause(found), "log loss" if found.classifies else "squared error"
    if found.loss_difference is None or first.loss is None or second.loss is None:
        return f"{plain}. Log loss cannot be compared without probabilities from both."
    better, worse = (first, second) if found.loss_difference.value > 0 else (second, first)
    if abs(found.loss_difference.value) <= 1e-12 * first.loss:
        return f"{plain}, and the {name} is the same."
    higher = (
        f"{worse.letter}'s {name} is"
        f" {_how_much_higher(max(first.loss, second.loss), min(first.loss, second.loss), better)}"
    )
    cause = ""
    if count := found.rows_behind_gap:
        errors = words.counted(count, "confident error" if found.classifies else "large error")
        cause = f"; {errors} make{'s' * (count == 1)} up most of the gap"
    if not found.loss_difference.excludes_zero:
        doubt = f"{words.counted(found.rows, 'row')} cannot tell the models apart on it: that may be chance"
        return f"{plain}. {higher} here{cause if found.rows < 100 else ''}, but {doubt}."
    assert found.plain_difference
    plainly_worse = found.plain_difference.excludes_zero and (worse.plain < better.plain) == found.classifies
    return f"{plain}, {'and' if plainly_worse else 'but'} {higher}{cause}."


def _how_much_higher(high: float, low: float, better: Scores) -> str:
    if low <= high / 1000:
        return f"{words.number(high)} against {better.letter}'s {words.number(low)}"
    return (
        f"{words.number(100 * (high / low - 1), 2)}% higher"
        if high < 2 * low
        else f"{words.number(high / low, 2)} times {better.letter}'s"
    )


def _plain_clause(found: Comparison) -> str:
    difference, (first, second) = found.plain_difference, found.models
    assert difference
    if not difference.excludes_zero:
        subject = "Accuracy" if found.classifies else "The average miss"
        close = abs(difference.value) < (0.01 if found.classifies else 0.05 * first.plain)
        if difference.value == 0:
            return f"{subject} is the same"
        return f"{subject} is about the same" if close else f"{subject} differs no more than chance allows"
    better, worse = (second, first) if (difference.value > 0) == found.classifies else (first, second)
    if found.classifies:
        return f"{better.letter} is more accurate ({words.percent(better.plain)} against {words.percent(worse.plain)})"
    return (
        f"{better.letter} misses by less on average ({words.number(better.plain)} against {words.number(worse.plain)})"
    )


def _alone(found: Comparison, model: Scores) -> str:
    start = (
        f"The model is right on {words.percent(model.plain)} of the rows"
        if found.classifies
        else f"The model misses by {words.number(model.plain)} on average"
    )
    if model.loss is None or not found.base.loss or found.gain_over_base is None:
        return f"{start}."
    name, change = "log loss" if found.classifies else "squared error", model.loss / found.base.loss - 1
    if found.base.loss < 1e-12:
        return f"{start}, with a {name} of {words.number(model.loss)}. Every row has the same outcome."
    against = (
        f"{words.percent(abs(change), 0)} {'higher' if change > 0 else 'lower'} than always predicting the"
        f" {found.base.title}"
    )
    doubt = "" if found.gain_over_base.excludes_zero else ", which may be chance"
    worst = words.counted(max(1, found.rows // 100), "row")
    return (
        f"{start}. Its {name} is {against}{doubt}; {words.percent(model.worst_share, 0)} of it comes from the worst"
        f" {worst}."
    )


def cautions(study: Study) -> list[str]:
    """What a reader of the scores has to know."""
    found = []
    if unlabelled := len(study.table) - len(study.labelled):
        found.append(
            f"{words.counted(unlabelled, 'row')} without a label: left out of every score, and still open to"
            " explanation."
        )
    if study.choices.weight:
        found.append(f"Rows are weighted by the column {study.choices.weight}.")
    for scorer in study.scorers:
        model = f"Model {scorer.letter}"
        if scorer.response is None:
            found.append(f"{model} gives only a class and no probabilities, so it has an accuracy but no log loss.")
        elif clipped := int(study.clipped(scorer).sum()):
            found.append(
                f"{model} called the true outcome impossible in {words.counted(clipped, 'row')}. "
                "That loss is infinite; each counts as 36.04, the most that the arithmetic holds."
            )
    return found + _unseen_categories(study)


def _unseen_categories(study: Study) -> list[str]:
    strangers: dict[str, list[str]] = {}
    for scorer in study.scorers:
        for name, where in (scorer.rows.unseen if scorer.rows else {}).items():
            values = words.joined([words.cell(value) for value in study.table[name][where].unique()[:3]])
            what = f"the {name} of {words.counted(int(where.sum()), 'row')}, such as {values}"
            strangers.setdefault(what, []).append(scorer.letter)
    return [f"In training, {words.joined(letters)} never saw {what}." for what, letters in strangers.items()]
