import streamlit as st

from ui import story
from ui.frame import study_page
from ui.text import md
from ui.waiting import with_progress
from ui.widgets.showing import say, show

with study_page(None) as loaded:
    review, key = loaded.review, loaded.key("slide")
    sections = story.sections(loaded.study, review)
    index = min(st.session_state.get(key, 0), len(sections) - 1)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(md(sections[index].title), anchor=False)
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            with st.container(width=60):
                say(f"{index + 1} of {len(sections)}", "note")
            st.button(
                "Back", on_click=st.session_state.update, args=({key: index - 1},), disabled=index == 0, shortcut="Left"
            )
            st.button(
                "Next",
                on_click=st.session_state.update,
                args=({key: index + 1},),
                disabled=index == len(sections) - 1,
                shortcut="Right",
                type="primary",
            )
    with st.container(key="slide"):
        show(with_progress("Preparing this slide…", story.slide, loaded.study, review, index), f"slide {index}")
