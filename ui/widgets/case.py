"""The parts of the Case page."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from core import words
from core.data.values import is_numeric, text_of
from core.errors import InputError
from core.loss import diagnosis, ranking
from core.shapley import cases
from core.shapley.cases import Question
from ui import explanations, session, tables
from ui.blocks import Row, Text
from ui.explanations import View
from ui.loading import Loaded
from ui.text import md
from ui.waiting import with_progress
from ui.widgets.settings import saved
from ui.widgets.showing import clicked_line, say, show

_ROUGH, _MANY_FEATURES = 0.06, 100


def sort_picker(loaded: Loaded) -> str:
    keys = ranking.sort_keys(loaded.study)
    if len(keys) < 2:
        return next(iter(keys), "A")
    names = {key: key if key in ranking.DIFFERENCES else f"{key}'s loss" for key in keys}
    return st.selectbox(
        "Rank by", keys, format_func=names.__getitem__, key=loaded.key("sort"), width=120, persist_state="session"
    )


def case_picker(loaded: Loaded) -> tuple[int, str]:
    """The chosen row, and its place in the ranking in words. The address keeps it."""
    study, state, key = loaded.study, st.session_state, loaded.key("case")
    controls = st.container(horizontal=True, vertical_alignment="bottom", width="content", gap="xsmall")
    rows = ranking.order(study, sort_picker(loaded)) if study.scored else pd.RangeIndex(len(study.table)).to_numpy()

    def look_up(wanted: str) -> None:
        try:
            state[key] = study.row_of(wanted)
        except InputError as error:
            state["case error"] = str(error)

    if key not in state and "case" in st.query_params:
        look_up(st.query_params["case"])
    row = state.setdefault(key, int(rows[0]))
    place = int((rows == row).argmax())
    with controls:
        st.text_input("Id", width=120, **saved(loaded, "id", study.id_of(row), look_up))
        for label, step in (("Previous", -1), ("Next", 1)):
            target = {key: int(rows[(place + step) % len(rows)])}
            st.button(label, on_click=state.update, args=(target,), disabled=not 0 <= place + step < len(rows))
    st.query_params["case"] = study.id_of(row)
    return row, f"Number {place + 1:,} of {len(rows):,} in the ranking."


def show_waterfalls(loaded: Loaded, question: Question, row: int, key: str, brief: bool = False) -> list[View]:
    """A model that is slow to explain gets a rough estimate first."""
    study, settings, place = loaded.study, loaded.settings, st.empty()
    boxes = any(scorer.rows and isinstance(scorer.rows.model.structure(), str) for scorer in study.explainable)
    slow = boxes or len(study.features) > _MANY_FEATURES
    for asked in [replace(question, precision=_ROUGH)] * slow + [question]:
        arguments = study, asked, row, settings, 7 if brief else 9
        views = with_progress("Working out the Shapley values…", explanations.case_views, *arguments)
        charts = explanations.side_by_side(views)
        if len(views) == 1:
            charts.append([tables.waterfall_table(views[0].fall)])
        sentences: Row = [[Text(view.sentence)] for view in views]
        with place.container():
            rows = [charts, sentences] if brief else [sentences, charts]
            show([*rows, explanations.methods(views)], f"{key} {asked.precision}")
    return views


def show_disagreement(loaded: Loaded, row: int, views: list[View]) -> None:
    first, second = views
    if first.found.unit != second.found.unit:
        say(
            f"A's raw scale is {first.found.unit} and B's is {second.found.unit}. Choose another scale to compare them."
        )
        return
    gap = cases.difference(first.found, second.found)
    values = explanations.values_of(loaded.study, row, gap)
    show(explanations.gap_rows(gap, values, loaded.settings, first.quantity), "gap")


def show_diagnosis(loaded: Loaded, row: int) -> None:
    study = loaded.study
    if study.label_of(row) is None or not study.scored:
        say("Without a label and a probability, this row has no loss.")
        return
    found = diagnosis.diagnose(study, row)
    say(f"{diagnosis.diagnosis_answer(found, study.classifies)} The row stays in every score.", "answer")
    label = "\n".join(["Is the label wrong?", *found.label_evidence])
    novelty = "\n".join(
        [
            "Is it a new kind of case?",
            *(found.novelty_evidence[:6] or ["No value is unseen, missing or far out of range."]),
        ]
    )
    show([[[Text(label)], [Text(novelty)]]], "evidence")
    if study.explainable and "loss" in cases.scales(study):
        say("Which values made the model so sure? These waterfalls split the row's loss.")
        show_waterfalls(loaded, Question.of("loss", 0, loaded.settings), row, "loss", brief=True)
    near = found.neighbours[:10]
    say("The most similar rows. Click one to open it.")
    similar = (
        study.table[list(dict.fromkeys([study.choices.target, *study.features[:30]]))]
        .take(near)
        .set_axis(study.ids.take(near))
    )
    if (
        len(near)
        and (
            line := clicked_line(
                similar.rename_axis("Case id").reset_index(allow_duplicates=True), loaded.key(f"similar {row}")
            )
        )
        is not None
    ):
        session.show_case(loaded, int(near[line]))


def show_what_if(loaded: Loaded, row: int, output: int) -> None:
    study, changes = loaded.study, dict[str, object]()
    with st.container(horizontal=True):
        for name in st.multiselect(
            "Change the value of", study.features, study.features[:1], key=loaded.key("edited"), width=320
        ):
            column, key = study.table[name], loaded.key(f"edit {row} {name}")
            value = column.iloc[row]
            if is_numeric(column):
                typed = st.number_input(
                    md(name), value=None if pd.isna(value) else float(value), format="%g", step=1.0, key=key, width=180
                )
                changes[name] = float("nan") if typed is None else typed
            else:
                options = list(
                    dict.fromkeys([text_of(value), *map(text_of, column.head(5000).dropna().unique()[:200])])
                )
                picked = st.selectbox(
                    md(name), options, 0, lambda text: text or "(missing)", key, accept_new_options=True, width=200
                )
                changes[name] = picked or None
    level = words.probability if study.classifies else words.number
    about = f"probability of {study.outcome(output)}" if study.classifies else "prediction"
    for scorer, after in zip(study.explainable, diagnosis.what_if(study, row, changes)):
        if scorer.response is not None and after is not None:
            say(
                f"{scorer.letter}'s {about}: {level(scorer.response[output, row])} as it is, {level(after[output])}"
                " with these values.",
                "answer",
            )
