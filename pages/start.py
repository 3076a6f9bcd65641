from functools import partial

import streamlit as st

import sample_data
from core.loss.comparison import compare
from core.loss.verdict import cautions, verdict
from core.models.process import keep_spares
from core.shapley.warm import warm_in_background
from ui import session
from ui.blocks import notes
from ui.frame import page
from ui.loading import Draft
from ui.widgets import choosing, uploading
from ui.widgets.showing import fetch_chart_library, say, show

with page("Lossfall") as loaded:
    say(
        "Two models can be equally accurate while one is far more wrong. See why, find the rows that cost most, and"
        " explain any of them."
    )
    draft = st.session_state.setdefault("draft", Draft.of(loaded) if loaded else Draft())
    if not loaded or loaded.demo:
        keep_spares(sum(one is None for one in draft.models) if not draft.demo else 2, ("xgboost", "lightgbm"))

    st.subheader("Try a demo", anchor=False)
    chosen = None
    for column, (name, demo) in zip(st.columns(len(sample_data.DEMOS)), sample_data.DEMOS.items()):
        with column.container(border=True, height="stretch", gap="xsmall"):
            if st.button(demo.title, type="primary" if name == "loans" else "secondary", width="stretch"):
                chosen = name
            say(demo.about, "note")
            st.download_button(
                "Its files",
                partial(sample_data.demo_archive, name),
                f"{name}.zip",
                key=f"files {name}",
                type="tertiary",
                icon=":material/download:",
                on_click="ignore",
            )
    if chosen:
        session.load_demo(chosen)
        session.go_to("compare")

    st.subheader("Or bring your own files", anchor=False)
    uploading.file_pickers(draft)
    uploading.open_if_changed(draft)
    if draft.error:
        choosing.show_problem(draft)
    if draft.table is not None and any(draft.models):
        choosing.role_pickers(draft, draft.table, loaded)
    if loaded:
        say(verdict(compare(loaded.study, loaded.settings.threshold)), "answer")
        if st.button("See the comparison", type="primary"):
            session.go_to("compare")
        show([[[choosing.loaded_table(loaded)]], notes(*cautions(loaded.study))], "loaded")
        with st.expander("The first rows, as they were read"):
            st.dataframe(loaded.study.table.iloc[:8, :60], hide_index=True, placeholder="")
    else:
        fetch_chart_library()
        warm_in_background()
