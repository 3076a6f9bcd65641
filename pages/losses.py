import streamlit as st

from core import words
from core.data.export import csv_bytes
from core.loss import ranking
from core.shapley.cases import first_question
from core.shapley.reasons import reasons_question, reasons_table
from ui import session, story
from ui.explanations import case_facts
from ui.frame import study_page
from ui.waiting import with_progress
from ui.widgets.case import show_waterfalls, sort_picker
from ui.widgets.loss_table import ranking_page
from ui.widgets.selection import row_filter
from ui.widgets.showing import say, stop_with

with study_page("Which rows cost most?") as loaded:
    study, settings = loaded.study, loaded.settings
    if not study.scored:
        stop_with(story.NO_PROBABILITIES)
    answer = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = sort_picker(loaded)
        selection, about = row_filter(loaded, "losses")
    ranked = ranking.rank(study, key, selection, settings.threshold)
    with answer:
        say(ranking.ranking_answer(study, ranked, key) + " Click a row to see why." * bool(len(ranked.rows)), "answer")
    if not len(ranked.rows):
        st.stop()
    table = st.empty()
    with st.container(horizontal=True, vertical_alignment="center"):
        row = ranking_page(loaded, ranked, str(hash((key, selection, settings.threshold))), table)
        say(f"Case {study.id_of(row)}. {case_facts(study, row)}")
        if st.button("Open the case", type="primary"):
            session.show_case(loaded, row)
    if study.explainable:
        show_waterfalls(loaded, first_question(study, settings, row), row, "top", brief=True)
    else:
        say(story.NO_MODEL, "note")

    st.subheader(f"All {words.counted(len(ranked.rows), 'row')} of this list", anchor=False)
    with st.container(horizontal=True):
        everything = slice(None)
        st.download_button(
            "Download as CSV",
            lambda: csv_bytes(ranking.with_features(study, ranking.loss_table(study, ranked, everything), ranked.rows)),
            "losses.csv",
            "text/csv",
            on_click="ignore",
        )
        if study.explainable and st.button("Explain them as a group"):
            st.session_state[loaded.key("sent rows")] = selection, about
            session.go_to("groups")
    panel = (
        st.expander("Principal reasons for many rows", key="reasons", on_change="rerun") if study.explainable else None
    )
    if panel and panel.open:
        with panel:
            with st.container(horizontal=True):
                scorer = study.explainable[
                    st.selectbox(
                        "Model",
                        range(len(study.explainable)),
                        format_func=lambda index: study.explainable[index].letter,
                        width=100,
                    )
                ]
                count = st.number_input(
                    "First rows of the list", 1, len(ranked.rows), min(20, len(ranked.rows)), width=200
                )
            table = with_progress(
                "Finding the reasons…",
                reasons_table,
                study,
                scorer,
                reasons_question(study, settings),
                settings.names,
                tuple(ranked.rows[:count].tolist()),
            )
            st.dataframe(table.head(500), hide_index=True)
            st.download_button("Download the reasons", csv_bytes(table), "reasons.csv", "text/csv", on_click="ignore")
