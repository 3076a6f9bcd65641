import streamlit as st

from core import words
from core.loss.ranking import Selection
from core.shapley import cases
from core.shapley.waterfall import method_text, waterfall
from ui import explanations, session, story, tables
from ui.blocks import Text
from ui.frame import study_page
from ui.waiting import with_progress
from ui.widgets.question import question_picker
from ui.widgets.selection import row_filter
from ui.widgets.showing import say, show, stop_with

with study_page("What do these rows have in common?") as loaded:
    study = loaded.study
    if not study.explainable:
        stop_with(story.NO_MODEL)
    answer = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        selection, about = row_filter(loaded, "groups", "False negatives" if study.classifies else "Predicted too low")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        question = question_picker(loaded, "groups")
        if st.button("See these rows", disabled=not study.scored):
            session.show_rows(loaded, selection, about)
    settings = loaded.settings
    count = len(cases.group_rows(study, selection, settings.threshold))
    if count:
        views = []
        for scorer in study.explainable:
            found = with_progress(
                "Explaining the group…", cases.explain_group, study, scorer, question, selection, settings.threshold
            )
            quantity = f"mean {explanations.quantity(study, question, found.unit)}"
            views.append(
                explanations.View(
                    scorer.letter,
                    found,
                    waterfall(found, {}, settings.names),
                    quantity,
                    method_text(found, settings.reference),
                )
            )
        show([explanations.side_by_side(views), explanations.methods(views)], "group")
    with answer:
        lead = (
            next((view for view in views if view.letter == selection.letter), views[0]).sentence
            if count
            else "Choose another group."
        )
        say(f"For {about} ({words.counted(count, 'row')}): {lead}", "answer")

    if len(study.explainable) == 2 and "loss" in cases.scales(study):
        st.subheader("Which features make the gap between A and B?", anchor=False)
        only_these = st.toggle("Only for this group", disabled=not count) and count
        gap = with_progress(
            "Splitting the gap…", cases.explain_gap, study, settings, selection if only_these else Selection()
        )
        fall, chart = explanations.gap_row(gap, {}, settings, study.loss_name)
        lead = (
            f" The feature that matters most for it is {fall.named[0].name} ({fall.change(fall.named[0].amount)})."
            if fall.named
            else ""
        )
        reading = "Bars to the right are features that A makes better use of. The gap of the baselines is how much more B would lose on rows drawn at random, which is large for an overconfident model."
        show(
            [
                [
                    [
                        Text(
                            f"Over {about if only_these else 'all rows'}, B's {study.loss_name} minus A's is {fall.change(fall.prediction)}.{lead}",
                            "answer",
                        )
                    ]
                ],
                [*chart, [tables.waterfall_table(fall)]],
            ],
            "gap",
        )
        say(f"{reading} {method_text(gap, settings.reference)}", "note")
