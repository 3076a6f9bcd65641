"""Each browser's own things, kept apart from other visitors' and across a refresh."""

import re
import secrets
import threading
import time
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from core.job import Opener
from core.models.process import drop_spares
from ui import launch

_COOKIE = "lossfall_visitor"
_SECONDS_TO_REST = 4  # longer than a refresh takes
_SECONDS_TO_FORGET = {True: 15 * 60, False: 4 * 3600}  # by whether the server is shared


@dataclass(eq=False)
class Visitor:
    secret: str
    uploads: Opener
    demos: Opener
    latest: Any = None  # what was loaded last, for the next tab
    admitted: bool = False
    sessions: set[str] = field(default_factory=set)
    last_seen: float = field(default_factory=time.monotonic)

    @property
    def owner(self) -> str:
        """Whose saved reviews these are."""
        if not launch.is_shared():
            return "local"
        return (
            f"user {st.user.get('iss')} {st.user.get('sub')}"
            if st.user.get("is_logged_in")
            else f"browser {self.secret}"
        )


_visitors: dict[str, Visitor] = {}
_lock = threading.Lock()


def visitor() -> Visitor:
    if "visitor" not in st.session_state:
        sent = st.context.cookies.get(_COOKIE)
        secret = sent if isinstance(sent, str) and re.fullmatch("[0-9a-f]{32}", sent) else secrets.token_hex(16)
        options = launch.visitor_options()
        # The demos' models are Lossfall's own files, whatever visitors may upload.
        new = Visitor(secret, Opener(options), Opener(replace(options, allow_pickle=True, python=None)))
        with _lock:
            st.session_state.visitor = _visitors.setdefault(f"{secret} {new.owner}", new)
    found: Visitor = st.session_state.visitor
    if context := get_script_run_ctx():
        with _lock:
            found.sessions.add(context.session_id)
            _visitors.setdefault(f"{found.secret} {found.owner}", found)
    return found


def remember_browser() -> None:
    """Streamlit can read a cookie but not set one."""
    cookie = f"{_COOKIE}={visitor().secret}; path=/; max-age=31536000; samesite=strict"
    st.html(
        f"<script>document.cookie = '{cookie}' + (location.protocol == 'https:' ? '; secure' : '')</script>",
        unsafe_allow_javascript=True,
    )
    if st.runtime.exists():
        _start_tidying(launch.is_shared())


@cache
def _start_tidying(shared: bool) -> None:
    def tidy() -> None:
        while True:
            time.sleep(1)
            _tidy(shared)

    threading.Thread(target=tidy, daemon=True).start()


def _tidy(shared: bool) -> None:
    """Stop the workers of visitors who have left, and in time forget their files."""
    if not st.runtime.exists():
        return
    now, runtime, away = time.monotonic(), st.runtime.get_instance(), []
    with _lock:
        for key, each in list(_visitors.items()):
            each.sessions = {session for session in each.sessions if runtime.is_active_session(session)}
            each.last_seen = now if each.sessions else each.last_seen
            if now - each.last_seen > _SECONDS_TO_REST:
                away.append(each)
            if now - each.last_seen > _SECONDS_TO_FORGET[shared]:
                del _visitors[key]
        deserted = bool(away) and all(each in away for each in _visitors.values())
    for each in away:
        each.uploads.rest()
        each.demos.rest()
    if deserted:
        drop_spares()
