"""Starting the dashboard's server."""

import socket
import threading
import tomllib
import webbrowser
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from core.errors import InputError
from core.folders import ROOT
from core.job import Job, Opener
from core.models.model import LoadOptions
from core.study import Choices, Study
from ui import launch
from ui.launch import LAUNCH

_LEAST_TOKEN = 12


def _free_port(address: str, wanted: int | None) -> int:
    for port in [wanted] if wanted else range(8501, 8601):
        try:
            with socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET):
                return port
        except (OSError, OverflowError):
            continue
    raise InputError(
        f"Cannot listen on {address}, port {wanted or '8501 to 8600'}. It may be in use: choose another with --port."
    )


def _flat(section: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in section.items():
        found |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return found


def serve(options: Namespace, load_options: LoadOptions, given: tuple[Job, Choices] | None) -> None:
    local = launch.is_loopback(options.address)
    if (launch.token() or not (local or launch.has_sign_in())) and len(launch.token()) < _LEAST_TOKEN:
        raise InputError(
            f"Serving others needs an access token of {_LEAST_TOKEN} characters or more in LOSSFALL_TOKEN, "
            "or Streamlit's sign-in in .streamlit/secrets.toml."
        )
    port = _free_port(options.address, options.port)
    LAUNCH.options, LAUNCH.allow_pickle = load_options, options.allow_pickle
    if given:
        from ui.loading import first_choices

        job, choices = given
        table, sources = Opener(load_options).open(job)
        LAUNCH.given = job, Study(table, sources, first_choices(job, table, sources, "local", choices))
    # Passed on as options, these outrank a config.toml that the current folder holds for another app.
    config = _flat(tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text("utf-8")))
    host = f"[{options.address}]" if ":" in options.address else options.address
    hosts = [*config["server.allowedHosts"], host, *options.host, *([] if local else [socket.gethostname()])]
    config |= {
        "server.address": options.address,
        "server.port": port,
        "server.allowedHosts": hosts,
        "logger.hideWelcomeMessage": True,
    }
    url = f"http://{next(iter(options.host), host if options.address not in ('0.0.0.0', '::') else 'localhost')}:{port}"

    @asynccontextmanager
    async def announce(app: object) -> AsyncIterator[None]:
        first_page = f"{url}/compare{'' if given else '?demo=loans'}"
        print(f"Lossfall is at {first_page} (Ctrl+C stops it)", flush=True)
        threading.Thread(target=_prepare, args=(not given,), daemon=True).start()
        if not options.no_browser:
            threading.Timer(0.2, webbrowser.open, [first_page]).start()
        yield

    st.App(ROOT / "app.py", lifespan=announce, middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=hosts)]).run(
        config=config
    )


def _prepare(demo: bool) -> None:
    """Use the time that the browser takes to start."""
    import sample_data
    import ui.story  # noqa: F401

    if demo:
        sample_data.demo_archive("loans")
