import streamlit as st

from core import words
from core.loss.ranking import Selection, selected
from core.loss.threshold import decisions
from ui import session, story
from ui.frame import study_page
from ui.widgets.settings import setting, threshold_control
from ui.widgets.showing import show, stop_with

with study_page("What happens at the threshold?") as loaded:
    study, settings = loaded.study, loaded.settings
    if not study.classifies:
        stop_with(f"{story.NO_THRESHOLD} The Calibration page shows where it is too high or too low.")
    answer, *details = story.threshold_rows(study, settings)
    show([answer], "answer")
    with st.container(horizontal=True):
        if study.scored:
            threshold_control(loaded)
        amount: dict = {"min_value": 0.0, "max_value": 1e15, "step": 1.0, "format": "%g"}
        st.number_input(
            "Cost of a false alarm",
            help="A false positive: flagged, but without the outcome.",
            **amount,
            **setting(loaded, "false_positive_cost"),
        )
        st.number_input(
            "Cost of a miss",
            help="A false negative: has the outcome, but is not flagged.",
            **amount,
            **setting(loaded, "false_negative_cost"),
        )
        st.number_input(
            "Queue capacity",
            value=None,
            placeholder="No limit",
            help="How many flagged rows can be reviewed.",
            **amount,
            **setting(loaded, "capacity"),
        )
    show(details, "threshold")

    with st.container(horizontal=True):
        for one in decisions(study, settings):
            for name, best in (("cheapest threshold", one.cheapest), ("threshold for the capacity", one.for_capacity)):
                if best:
                    st.button(
                        f"Use {one.letter}'s {name}", on_click=loaded.set, kwargs={"threshold": min(best[0], 1.0)}
                    )

    st.subheader("The rows behind it", anchor=False)
    groups = {
        f"{scorer.letter}'s {kind.lower()}": Selection(outcome=kind, letter=scorer.letter)
        for scorer in study.scorers
        for kind in ("False positives", "False negatives")
    }
    if len(study.scorers) == 2:
        groups["decisions that differ"] = Selection(outcome="Decisions differ")
    with st.container(horizontal=True):
        for about, selection in groups.items():
            count = int(selected(study, selection, settings.threshold).sum())
            if st.button(
                f"{about[0].upper()}{about[1:]}: {words.counted(count, 'row')}",
                key=about,
                disabled=not count or not study.scored,
            ):
                session.show_rows(loaded, selection, about)
