import streamlit as st

from core.loss.diagnosis import diagnose
from core.shapley.reasons import reasons_question
from ui import explanations, story, tables
from ui.frame import study_page
from ui.text import md
from ui.waiting import with_progress
from ui.widgets import case
from ui.widgets.question import question_picker, refine_button, refined
from ui.widgets.settings import pin_editor
from ui.widgets.showing import say, show

with study_page("Why this prediction?") as loaded:
    study, answer = loaded.study, st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        row, place = case.case_picker(loaded)
        labelled = study.label_of(row) is not None
        question = question_picker(loaded, "case", row) if study.explainable else None
    with answer:
        if problem := st.session_state.pop("case error", None):
            st.error(md(problem))
        say(f"Case {study.id_of(row)}. {explanations.case_facts(study, row)} {place}", "answer")

    views = []
    if question:
        question = refined(loaded, question, row)
        views = case.show_waterfalls(loaded, question, row, "case")
        if not all(view.found.exact for view in views):
            refine_button(loaded, question, row)
    else:
        say(story.NO_MODEL)

    names = (
        ["Why they disagree", "Tables"] * (len(views) == 2)
        + ["Reasons", "What if"] * bool(views)
        + ["Why is it expensive?"]
    )
    for name, tab in zip(names, st.tabs(names, key=loaded.key("case tab"), on_change="rerun")):
        if not tab.open:
            continue
        with tab:
            if name == "Why they disagree":
                case.show_disagreement(loaded, row, views)
            elif name == "Tables":
                show([[[tables.waterfall_table(view.fall, f"Model {view.letter}")] for view in views]], "tables")
            elif name == "Reasons":
                adverse = with_progress(
                    "Finding the reasons…",
                    explanations.case_views,
                    study,
                    reasons_question(study, loaded.settings),
                    row,
                    loaded.settings,
                )
                show([explanations.reason_lists(study, row, adverse, loaded.settings)], "reasons")
                say("Your own names for columns and codes are set on the Review page.", "note")
            elif name == "What if":
                case.show_what_if(
                    loaded, row, question.output if question and question.scale != "loss" else study.positive
                )
            else:
                case.show_diagnosis(loaded, row)

    st.subheader("For the review", anchor=False)
    pin_editor(loaded, row, lambda: diagnose(study, row).cause if labelled and study.scored else None)
