"""One tab's state: what it has loaded, and where it is going."""

from typing import NoReturn

import streamlit as st

import sample_data
from core.folders import ROOT
from core.loss.ranking import Selection
from ui.launch import LAUNCH
from ui.loading import Loaded, open_demo
from ui.visitors import visitor
from ui.waiting import with_progress


def current() -> Loaded | None:
    """A new tab gets the demo that its address names, or else what this browser loaded last."""
    if "loaded" not in st.session_state:
        guest, demo = visitor(), st.query_params.get("demo")
        if demo in sample_data.DEMOS and not (guest.latest and guest.latest.demo == demo):
            load_demo(str(demo), keep_uploads=True)
        elif guest.latest:
            adopt(guest.latest)
        elif LAUNCH.given:
            adopt(Loaded.of(*LAUNCH.given, guest.owner))
    loaded: Loaded | None = st.session_state.get("loaded")
    demo = loaded.demo if loaded else None
    if demo and st.query_params.get("demo") != demo:
        st.query_params["demo"] = demo
    elif not demo and "demo" in st.query_params:
        del st.query_params["demo"]
    return loaded


def adopt(loaded: Loaded) -> None:
    st.session_state.loaded = visitor().latest = loaded


def load_demo(name: str, keep_uploads: bool = False) -> None:
    """With `keep_uploads`, this browser's other tabs still find the user's own files after a refresh."""
    guest = visitor()
    st.session_state.loaded = with_progress("Opening the demo…", open_demo, name, guest.demos, guest.owner)
    st.session_state.pop("draft", None)
    if not (keep_uploads and guest.latest and not guest.latest.demo):
        guest.latest = st.session_state.loaded
        guest.uploads.keep_only()


def page_path(name: str) -> str:
    return str(ROOT / "pages" / f"{name}.py")


def go_to(name: str, **query: str) -> NoReturn:
    st.switch_page(page_path(name), query_params=query)


def show_case(loaded: Loaded, row: int) -> NoReturn:
    st.session_state[loaded.key("case")] = row
    go_to("case", case=loaded.study.id_of(row))


def show_rows(loaded: Loaded, selection: Selection, about: str) -> NoReturn:
    st.session_state[loaded.key("sent rows")] = selection, about
    go_to("losses")
