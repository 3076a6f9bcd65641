"""The gate before every page of a shared server."""

import hmac
import time

import streamlit as st

from ui import launch
from ui.visitors import visitor


def _is_token(given: str) -> bool:
    return hmac.compare_digest(given.encode(), launch.token().encode())


def admit() -> None:
    """Return only if this visitor may go on."""
    if not launch.is_shared() or visitor().admitted or st.user.get("is_logged_in"):
        return
    st.title("Lossfall")
    if launch.has_sign_in():
        st.button("Sign in", on_click=st.login, type="primary")
    elif launch.token():
        with st.form("token", width=420):
            given = st.text_input("Access token", type="password")
            if st.form_submit_button("Enter", type="primary"):
                if _is_token(given):
                    visitor().admitted = True
                    st.rerun()
                time.sleep(1)  # slows guessing
                st.error("That is not this server's access token.")
    else:
        st.error("This server can be reached from other machines, so it needs LOSSFALL_TOKEN or Streamlit's sign-in.")
    st.stop()
