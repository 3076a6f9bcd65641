"""What the operator decided at launch. Nothing in a browser can change it."""

import ipaddress
import os
from dataclasses import dataclass, field, replace

import streamlit as st

from core.job import Job
from core.models.model import LoadOptions
from core.study import Study


@dataclass
class Launch:
    options: LoadOptions = field(default_factory=LoadOptions)
    allow_pickle: bool = False  # on a shared server
    given: tuple[Job, Study] | None = None  # files named on the command line


LAUNCH = Launch()


def is_loopback(address: str | None) -> bool:
    try:
        return ipaddress.ip_address(address or "0.0.0.0").is_loopback
    except ValueError:
        return address == "localhost"


def token() -> str:
    return os.environ.get("LOSSFALL_TOKEN", "")


def has_sign_in() -> bool:
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def is_shared() -> bool:
    """Whether others may reach this server. A token on a loopback address means that a proxy stands before it."""
    return bool(token()) or has_sign_in() or (st.runtime.exists() and not is_loopback(st.get_option("server.address")))


def visitor_options() -> LoadOptions:
    return replace(LAUNCH.options, allow_pickle=LAUNCH.allow_pickle or not is_shared())


def may_build_environments() -> bool:
    return LAUNCH.options.match_versions or not is_shared()
