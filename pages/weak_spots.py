import streamlit as st

from core.loss import segments
from core.loss.ranking import Selection
from ui import session, story, tables
from ui.figures.checks import group_losses
from ui.frame import study_page
from ui.waiting import with_progress
from ui.widgets.settings import setting
from ui.widgets.showing import clicked_line, say, show_block, stop_with

with study_page("Where does it fail?") as loaded:
    study, names = loaded.study, loaded.settings.names
    if not study.scored:
        stop_with(story.NO_PROBABILITIES)
    weak = with_progress("Searching for weak segments…", segments.weak_segments, study)
    say(segments.segments_answer(study, weak, names), "answer")
    if weak:
        if (line := clicked_line(tables.segments_table(weak, names), loaded.key("segments"))) is not None:
            conditions = weak[line].conditions
            session.show_rows(loaded, Selection(conditions=conditions), f"the rows where {names.where(*conditions)}")
        say(
            "Found on one part of the rows, and confirmed and measured on the other. Brackets hold 95% intervals. Click"
            " a line to see its rows.",
            "note",
        )

    st.subheader("Loss by group", anchor=False)
    columns = [name for name in study.table.columns if name not in (study.choices.id, study.choices.target)]
    column = st.selectbox(
        "Group by", columns, None, placeholder="The true outcome", width=300, **setting(loaded, "group_column")
    )
    found, heading = segments.groups(study, column, names), names.column(column or str(study.choices.target))
    show_block(group_losses(found, study.loss_name), "groups")
    if (line := clicked_line(tables.groups_table(found, heading), loaded.key(f"groups {column}"))) is not None:
        session.show_rows(loaded, found[line].selection, f"the rows where {heading} is {found[line].name}")
    say("A small group has a wide interval: little is known about it. Click a line to see its rows.", "note")
