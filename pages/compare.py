import streamlit as st

from core.loss import points
from ui import session, story
from ui.figures import scores
from ui.frame import study_page
from ui.widgets.showing import clicked_point, say, show

with study_page("How good are the predictions?") as loaded:
    study = loaded.study
    show(story.verdict_rows(study, loaded.settings), "verdict")
    if not study.scored:
        st.stop()

    curve = {scorer.letter: points.on_loss_curve(study, scorer) for scorer in study.scored}
    title = "Sure mistakes cost the most" if study.classifies else "Large misses cost the most"
    charts = {title: scores.loss_curve(curve, study.classifies)}
    if len(study.scored) == 2:
        charts["Where the models part"] = scores.paired_losses(points.paired(study), study.loss_name)
    for column, (title, chart) in zip(st.columns(len(charts), gap="medium"), charts.items()):
        with column:
            st.subheader(title, anchor=False)
            if (row := clicked_point(chart, loaded.key(title))) is not None:
                session.show_case(loaded, row)
    say("Each dot is a row, or several that lie close together. Click one to open its case.", "note")
    if st.button("See the rows that cost most", type="primary"):
        session.go_to("losses")
