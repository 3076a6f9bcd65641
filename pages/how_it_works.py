import streamlit as st

from ui import session
from ui.frame import page
from ui.widgets import examples
from ui.widgets.showing import say

with page("How does it work?") as loaded:
    names = ["Why log loss?", "Fair shares", "From shares to a waterfall", "A real case"]
    two_rows, band, flat, real = st.tabs(names, key="example", on_change="rerun")
    with two_rows:
        examples.confident_error()
    with band:
        examples.band()
    with flat:
        examples.flat()
    with real:
        if not (loaded and loaded.study.explainable):
            say("With a model loaded, this shows the same table for the case that you last opened.")
            if st.button("Open the demo", type="primary"):
                session.load_demo("loans")
                st.rerun()
        elif real.open:
            examples.real_case(loaded, st.session_state.get(loaded.key("case"), 0))
