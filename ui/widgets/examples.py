"""The parts of the How it works page."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from core import words
from core.loss.points import Points
from core.loss.rows import log_loss
from core.settings import Names
from core.shapley import cases, examples
from core.shapley.coalitions import shapley_values
from core.shapley.hybrids import checked, worth_of_coalitions
from core.shapley.waterfall import waterfall
from core.study import Study
from core.work import Progress, remembered
from ui.blocks import Text
from ui.figures import scores
from ui.figures import waterfall as figures
from ui.loading import Loaded
from ui.waiting import with_progress
from ui.widgets.showing import say, show

_CHANCES = [0.00001, 0.0001, 0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.49, 0.51, 0.6, 0.8, 0.99]
_MOST_PLAYERS = 4


def _short(value: float) -> str:
    return words.cell(round(float(value), 4) + 0.0).replace("-", "−")


def confident_error() -> None:
    say(
        "Two borrowers. The first repays, and both models gave that 90%. The second defaults: A gave that 40%, and you"
        " set what B gave it."
    )
    chance = st.select_slider("B's probability that the second borrower defaults", _CHANCES, 0.001, words.probability)
    given = {"A": np.array([0.9, 0.4]), "B": np.array([0.9, chance])}
    losses = {letter: log_loss(each) for letter, each in given.items()}
    lines = [
        [
            letter,
            words.percent(float((each > 0.5).mean())),
            *(f"{loss:.3f}" for loss in (*losses[letter], losses[letter].mean())),
        ]
        for letter, each in given.items()
    ]
    say(
        f"Accuracy is {lines[0][1]} for A and {lines[1][1]} for B. Log loss is {lines[0][-1]} for A and {lines[1][-1]}"
        " for B.",
        "answer",
    )
    points = {
        letter: Points(each, losses[letter], np.ones(2, int), np.arange(2), np.array(["1", "2"]))
        for letter, each in given.items()
    }
    table = pd.DataFrame(lines, columns=["Model", "Accuracy", "First row", "Second row", "Log loss"])
    lesson = Text(
        "Accuracy only asks which side of 50% the answer is on. Log loss also asks how sure it was, so a sure mistake"
        " costs far more than a doubtful one."
    )
    show([[[scores.loss_curve(points, True)], [table, lesson]]], "two rows")


def _coalitions(
    players: Sequence[str],
    worth: np.ndarray,
    headings: list[str],
    level: Callable[[float], str] = _short,
    change: Callable[[float], str] = _short,
) -> pd.DataFrame:
    table = examples.coalition_table(players, worth)
    return table.assign(worth=table.worth.map(level), synergy=["–", *table.synergy[1:].map(change)]).set_axis(
        headings, axis=1
    )


def band() -> None:
    say(
        "Three musicians earn different sums alone, in pairs and together. What is each one's fair share? Change the"
        " earnings."
    )
    names, worth = examples.coalition_names(examples.BAND), np.array(examples.BAND_EARNINGS)
    for column, index in zip(st.columns(7, vertical_alignment="bottom"), (1, 2, 4, 3, 6, 5, 7)):
        worth[index] = column.number_input(
            names[index] if index < 7 else "all three", -1e6, 1e6, float(worth[index]), 1.0, "%g"
        )

    def shares(game: np.ndarray) -> str:
        return words.joined([_short(share) for share in shapley_values(game)])

    say(f"The fair shares of drums, guitar and piano are {shares(worth)}.", "answer")
    second_night = np.array([0, 1, 0, 1, 0, 1, 0, 4.0])
    rules = [
        f"Efficiency: the shares add up to {_short(shapley_values(worth).sum())}, which is what all three earn.",
        (
            "Symmetry: names do not matter. If drums and guitar swap parts, the shares are"
            f" {shares(examples.swapped(worth, 0, 1))}."
        ),
        f"Dummy: a fourth member who never adds anything gets {_short(shapley_values(np.tile(worth, 2))[3])}.",
        (
            f"Linearity: a second night has the shares {shares(second_night)}. Both nights as one game have their sums,"
            f" {shares(worth + second_night)}."
        ),
    ]
    method = Text(
        "A group's synergy is what it earns beyond all its smaller groups. Each synergy is split evenly among that"
        " group's members. These shares are the Shapley values, and no other split keeps all four rules:"
    )
    show(
        [[[_coalitions(examples.BAND, worth, ["Who plays", "Earns", "Synergy"])], [method, *map(Text, rules)]]], "band"
    )


def flat() -> None:
    say(
        "A model prices flats. Now the players are facts, and a group of them earns the price that the model expects"
        " when only they are known."
    )
    labels = {"Nothing known": 9.0, "Distance known": 11.0, "Kitchen known": 9.0, "Both known": 10.0}
    worth = examples.flat_prices(
        *(
            column.number_input(label, -1e6, 1e6, price, 1.0, "%g")
            for column, (label, price) in zip(st.columns(4), labels.items())
        )
    )
    found = examples.as_explanation(examples.FLAT, worth, "price")
    parts = words.joined([f"{name} adds {_short(value)}" for name, value in zip(found.features, found.values[0])])
    say(f"From the mean of {_short(worth[0])} to this flat's {_short(worth[-1])}: {parts}.", "answer")
    show(
        [
            [
                [_coalitions(examples.FLAT, worth, ["Known", "Expected price", "Synergy"])],
                [figures.waterfall(waterfall(found, {}, Names()), "Price")],
            ]
        ],
        "flat",
    )


@remembered(4)
def _real_worth(
    study: Study, question: cases.Question, row: int, progress: Progress
) -> tuple[list[str], np.ndarray, str]:
    game, case, labels = cases.posed(study, study.explainable[0], question, np.array([row]))
    game = checked(game, case, labels)
    return (
        [game.players.names[index] for index in game.players.active],
        worth_of_coalitions(game, case, labels[0], progress),
        game.unit,
    )


def real_case(loaded: Loaded, row: int) -> None:
    study, settings, scorer = loaded.study, loaded.settings, loaded.study.explainable[0]
    question = cases.Question.of(cases.scales(study)[0], study.positive, replace(settings, merged=()))
    whole = with_progress("Working out the Shapley values…", cases.explain_case, study, scorer, question, row)
    weaker = tuple(whole.features[index] for index in np.argsort(-np.abs(whole.values[0]))[_MOST_PLAYERS - 1 :])
    if len(weaker) > 1:
        question = replace(question, settings=replace(question.settings, merged=(("all the rest", weaker),)))
    players, worth, unit = with_progress("Trying every coalition…", _real_worth, study, question, row)
    fall = waterfall(examples.as_explanation(players, worth, unit), dict(study.table.iloc[row]), settings.names)
    merged = " The weaker features play as one here, so the shares differ a little from the Case page's." * (
        len(weaker) > 1
    )
    say(
        f"Case {study.id_of(row)}, under model {scorer.letter}. Each line is the model's average output over"
        f" {settings.reference}, with the known features set to this case's values.{merged}"
    )
    table = _coalitions(
        [settings.names.column(name) for name in players],
        worth,
        ["Known", unit.capitalize(), "Synergy"],
        fall.level,
        fall.change,
    )
    show([[[table], [figures.waterfall(fall, unit.capitalize(), scorer.letter)]]], "real")
