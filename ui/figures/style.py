"""One meaning for each colour, on light and dark backgrounds and for colour-blind readers."""

import html
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from core import words
from core.loss.intervals import Interval

MODEL = {"A": "#1b7fc4", "B": "#e69f00"}
RAISES, LOWERS, NEUTRAL = "#c23b80", "#3fb8a5", "#8a8f98"
VALUE_SCALE = [[0, "#c9c2e8"], [1, "#5b2fb8"]]  # a feature's own value, low to high
SYMBOL = {"A": "circle", "B": "diamond"}
DASHED = {"color": NEUTRAL, "width": 1, "dash": "dot"}


def safe(text: str, most: int = 200) -> str:
    """Plotly reads some HTML in every label."""
    return html.escape(words.shortened(text, most), quote=False)


def figure(traces: Sequence[Any], x: dict[str, Any], y: dict[str, Any], height: int = 340, **layout: Any) -> go.Figure:
    common = {"automargin": True, "fixedrange": True, "zeroline": False}
    legend = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "font": {"size": 14}}
    margin = {"l": 8, "r": 16, "t": 16, "b": 8}
    defaults = {"height": height, "margin": margin, "legend": legend, "font": {"size": 14}, "hovermode": "closest"}
    return go.Figure(list(traces), defaults | {"xaxis": common | x, "yaxis": common | y} | layout)


def titled(text: str, **axis: Any) -> dict[str, Any]:
    return {"title": {"text": safe(text, 48)}, **axis}


def listed(labels: Sequence[str], most: int = 32) -> dict[str, Any]:
    """An axis of labels from the top down. They are placed by number, so none is read as a date or merged."""
    ticks = {
        "tickvals": list(range(len(labels))),
        "ticktext": [safe(label, most).replace("\n", "<br>") for label in labels],
    }
    return ticks | {"range": [len(labels) - 0.4, -0.6], "showgrid": False, "tickfont": {"size": 14}}


def whiskers(intervals: Sequence[Interval]) -> dict[str, Any]:
    above, below = [one.high - one.value for one in intervals], [one.value - one.low for one in intervals]
    return {"array": above, "arrayminus": below, "thickness": 1.3, "width": 3, "color": NEUTRAL}


def marker(letter: str, size: Any = 9, **more: Any) -> dict[str, Any]:
    return {"color": MODEL[letter], "symbol": SYMBOL[letter], "size": size, **more}


def upright(x: float) -> dict[str, Any]:
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": DASHED}


def diagonal(low: float, high: float, name: str) -> go.Scatter:
    return go.Scatter(x=[low, high], y=[low, high], mode="lines", line=DASHED, name=name, hoverinfo="skip")
