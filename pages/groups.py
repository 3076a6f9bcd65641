from dataclasses import replace

import streamlit as st

from core import words
from core.loss.ranking import Selection, missed
from core.shapley import cases
from core.shapley.waterfall import method_text
from ui import explanations, session, story
from ui.frame import study_page
from ui.waiting import with_progress
from ui.widgets.question import question_picker, refine_button, refined
from ui.widgets.selection import row_filter
from ui.widgets.showing import say, show, stop_with

with study_page("What do these rows have in common?") as loaded:
    study = loaded.study
    if not study.explainable:
        stop_with(story.NO_MODEL)
    answer = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        selection, about = row_filter(loaded, "groups", missed(study))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        question = replace(question_picker(loaded, "groups"), precision=cases.GROUP_PRECISION)
        if st.button("See these rows", disabled=not study.scored):
            session.show_rows(loaded, selection, about)

    settings, question, lead = loaded.settings, refined(loaded, question, selection), "Choose another group."
    if count := len(cases.group_rows(study, selection, settings.threshold)):
        views = with_progress("Explaining the group…", explanations.group_views, study, question, selection, settings)
        lead = next((view for view in views if view.letter == selection.letter), views[0]).sentence
        show([explanations.side_by_side(views), explanations.methods(views)], "group")
        if not all(view.found.exact for view in views):
            refine_button(loaded, question, selection)
    with answer:
        say(f"For {about} ({words.counted(count, 'row')}): {lead}", "answer")

    if len(study.explainable) == 2 and "loss" in cases.scales(study):
        st.subheader("Which features make the gap between A and B?", anchor=False)
        only_these = st.toggle("Only for this group, instead of all rows", disabled=not count) and count
        rows = selection if only_these else Selection()
        asked = refined(loaded, cases.Question.of("loss", 0, settings, cases.GROUP_PRECISION), ("gap", rows))
        gap = with_progress("Splitting the gap…", cases.explain_gap, study, settings, rows, asked.precision)
        show(explanations.gap_rows(gap, {}, settings, study.loss_name), "gap")
        say(
            "The baseline gap is how much more B would lose on rows drawn at random, which is large for an "
            "overconfident model. Bars to the left are features that win some of it back for B; bars to the right "
            f"are features that A makes better use of. {method_text(gap, settings.reference)}",
            "note",
        )
        if not gap.exact:
            refine_button(loaded, asked, ("gap", rows))
