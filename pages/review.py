import streamlit as st

from core import words
from ui import session
from ui.explanations import case_facts
from ui.frame import study_page
from ui.report.workbook import workbook
from ui.report.writing import write_report
from ui.waiting import with_progress
from ui.widgets import reviewing
from ui.widgets.settings import pin_editor, review_text
from ui.widgets.showing import say

with study_page("What goes on record?") as loaded:
    study, review = loaded.study, loaded.review
    cases = (
        f"{words.counted(len(review.pins), 'pinned case')} with your notes"
        if review.pins
        else "the five largest losses, until you pin cases on the Case page"
    )
    say(f"The report holds the findings and {cases}. Your changes are saved as you work.", "answer")
    with st.container(horizontal=True):
        report = st.empty()
        st.download_button(
            "Download the tables as a workbook",
            lambda: workbook(study, loaded.review),
            "lossfall.xlsx",
            on_click="ignore",
        )
    written = st.session_state.get(loaded.key("report"))
    if (written is None or written[0] != review) and report.button("Write the report", type="primary"):
        written = st.session_state[loaded.key("report")] = (
            review,
            with_progress("Writing the report…", write_report, study, review),
        )
    if written and written[0] == review:
        report.download_button(
            "Download the report", written[1], "lossfall-report.html", "text/html", type="primary", on_click="ignore"
        )

    left, right = st.columns(2)
    with left:
        review_text(loaded, "What the model is for", "purpose")
    with right:
        review_text(loaded, "Its limitations", "limitations")

    if review.pins:
        st.subheader("Pinned cases", anchor=False)
    for pin in review.pins:
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                say(f"Case {pin.id}. {case_facts(study, pin.row)}")
                if st.button("Open", key=f"open {pin.row}"):
                    session.show_case(loaded, pin.row)
            pin_editor(loaded, pin.row)
    reviewing.unplaced_notes(loaded)

    with st.expander("Your own names for columns and codes"):
        reviewing.names_editor(loaded)
    st.subheader("Take it elsewhere", anchor=False)
    reviewing.keeping(loaded)
