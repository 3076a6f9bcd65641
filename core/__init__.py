"""Lossfall's computations, free of any interface."""

from __future__ import annotations

from importlib import import_module
from typing import Any

# Loaded on first use: the worker imports this package where Numba and PyArrow are not installed.
_HOMES = {
    "InputError": "core.errors",
    "explain": "core.shapley.explain",
    "interactions": "core.shapley.interactions",
    "load_model": "core.models.model",
    "load_table": "core.data.table",
}
__all__ = ["InputError", "explain", "interactions", "load_model", "load_table"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(_HOMES[name]), name)
