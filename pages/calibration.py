import streamlit as st

from core.loss.calibration import score_bands
from core.loss.ranking import Selection
from ui import session, story, tables
from ui.frame import study_page
from ui.widgets.question import class_picker
from ui.widgets.showing import clicked_line, say, show, stop_with

with study_page("Can the predictions be trusted?") as loaded:
    study = loaded.study
    if not study.scored:
        stop_with(story.NO_PROBABILITIES)
    output = class_picker(loaded) if len(study.classes) > 2 else study.positive
    with st.spinner("Checking every row…"):
        rows = story.calibration_rows(study, output)
    show(rows, "calibration")

    st.subheader("Predicted against observed, by score band", anchor=False)
    say(
        "A Jeffreys p near 0 means that the band's predictions are too low. " * study.classifies
        + "Click a band to see its rows.",
        "note",
    )
    found = score_bands(study, output)
    for tab, one in zip(st.tabs([f"Model {one.letter}" for one in found]), found):
        with tab:
            table = tables.bands_table(one)
            if (line := clicked_line(table, loaded.key(f"bands {one.letter} {output}"))) is not None:
                band = (output, one.bands[line].low, one.bands[line].high)
                session.show_rows(
                    loaded,
                    Selection(letter=one.letter, band=band),
                    f"the rows that {one.letter} scores from {table.Band[line]}",
                )
