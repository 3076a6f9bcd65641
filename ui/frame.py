"""What surrounds every page: the gate, the navigation, the sidebar, and errors as messages."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from core import words
from core.errors import InputError
from core.folders import ROOT
from ui import access, launch, replies, session, visitors
from ui.loading import Loaded
from ui.text import md
from ui.widgets.settings import threshold_control
from ui.widgets.showing import say

_PAGES = {
    "": {"start": "Start", "how_it_works": "How it works"},
    "Judge": {"compare": "Compare", "calibration": "Calibration", "threshold": "Threshold", "weak_spots": "Weak spots"},
    "Explain": {"losses": "Largest losses", "case": "Case", "groups": "Groups", "drivers": "Drivers"},
    "Present": {"review": "Review and report", "walkthrough": "Walkthrough"},
}
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="#c23b80" d="M1 1h9v4H1zM10 6h5v4h-5z"/>'
    '<path fill="#3fb8a5" d="M8 11h7v4H8z"/></svg>'
)
_run = threading.local()


def _navigation() -> Any:
    st.set_page_config(page_title="Lossfall", page_icon=_ICON, layout="wide")
    menu = {
        group: [st.Page(session.page_path(name), title=title, default=name == "start") for name, title in pages.items()]
        for group, pages in _PAGES.items()
    }
    return st.navigation(menu, expanded=True)


def run() -> None:
    replies.keep_through_reruns()
    chosen, _run.navigated = _navigation(), True
    try:
        chosen.run()
    finally:
        _run.navigated = False


@contextmanager
def page(title: str | None) -> Iterator[Loaded | None]:
    # A deep link to a server that has just started runs the page alone, without app.py. Its widgets would get
    # other ids than in every later run, and the first click would be lost.
    if not getattr(_run, "navigated", False):
        run()
        st.stop()
    st.html(ROOT / "ui" / "style.css")
    with st.sidebar:
        sidebar = st.container()
        visitors.remember_browser()
    access.admit()
    if title:
        st.title(title, anchor=False)
    try:
        loaded = session.current()
        if loaded:
            with sidebar:
                _describe(loaded, with_threshold="threshold" not in (title or ""))
        yield loaded
    except InputError as error:
        st.error(md(error))
        st.button("Try again")


@contextmanager
def study_page(title: str | None) -> Iterator[Loaded]:
    """A page that needs loaded files, and offers the demo without them."""
    with page(title) as loaded:
        if loaded is None:
            say("Nothing is loaded yet. See this page on the demo, or bring your own files.", "answer")
            with st.container(horizontal=True):
                demo = st.button("Open the demo", type="primary")
                if st.button("Upload files"):
                    session.go_to("start")
            if demo:
                session.load_demo("loans")
                st.rerun()
            st.stop()
        yield loaded


def _describe(loaded: Loaded, with_threshold: bool) -> None:
    study = loaded.study
    if study.classifies and study.scored and with_threshold:
        threshold_control(loaded)
    models = [f"{scorer.letter}: {words.shortened(scorer.title, 40)}" for scorer in study.scorers]
    say("\n".join([words.shortened(loaded.job.data.name, 40), *models]), "note")
    if launch.has_sign_in():
        st.button("Sign out", on_click=st.logout)
