"""Waterfalls, from the baseline at the top to the result at the bottom."""

import textwrap
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from core import words
from core.loss.intervals import Z95
from core.shapley.waterfall import Step, Waterfall
from ui.figures.style import LOWERS, MODEL, NEUTRAL, RAISES, figure, listed, safe

_LINE_LETTERS, _PIXELS_A_LETTER = 22, 6.8


def waterfall(
    fall: Waterfall,
    title: str,
    letter: str = "",
    beside: Sequence[Waterfall] = (),
    ends: Sequence[str] = ("Baseline", "Result"),
) -> go.Figure:
    """It shares its axis, and the room for its labels, with the waterfalls `beside` it."""
    steps, last = fall.steps, len(fall.steps) + 1
    places, levels = list(range(1, last)), [fall.baseline, *(step.end for step in steps)]
    bars = go.Bar(
        y=places,
        x=[step.amount for step in steps],
        base=[step.start for step in steps],
        orientation="h",
        width=0.66,
        marker_color=[RAISES if step.amount > 0 else LOWERS for step in steps],
        hovertext=[safe(f"{step.label}: {fall.change(step.amount)}") for step in steps],
        hoverinfo="text",
    )
    links = go.Scatter(
        x=[level for level in levels for _ in "ab"],
        y=[place + shift for place in range(last) for shift in (0, 1)],
        mode="lines",
        line={"color": NEUTRAL, "width": 1},
        hoverinfo="skip",
    )
    anchors = go.Scatter(
        x=[fall.baseline, fall.prediction],
        y=[0, last],
        mode="markers",
        marker={"size": 13, "color": [NEUTRAL, MODEL.get(letter, NEUTRAL)]},
        hoverinfo="skip",
    )
    numbers = go.Scatter(
        x=[fall.baseline, *(max(step.start, step.end + Z95 * step.stderr) for step in steps), fall.prediction],
        y=[0, *places, last],
        text=[
            f"   {fall.level(fall.baseline).removesuffix(' points')}",
            *("   " + fall.change(step.amount).removesuffix(" points") for step in steps),
            f"   <b>{fall.level(fall.prediction).removesuffix(' points')}</b>",
        ],
        mode="text",
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="skip",
    )
    errors = {"array": [Z95 * step.stderr for step in steps], "thickness": 1.3, "width": 3, "color": NEUTRAL}
    whiskers = (
        []
        if fall.exact
        else [go.Scatter(x=levels[1:], y=places, mode="markers", marker_opacity=0, error_x=errors, hoverinfo="skip")]
    )
    together = [fall, *beside]
    labels = [ends[0], *("\n".join(_lines(step)) for step in steps), ends[1]]
    lines = [_lines(step) for one in together for step in one.steps]
    longest = max((len(line) for label in lines for line in label), default=0)
    return figure(
        [links, bars, *whiskers, anchors, numbers],
        _axis(together),
        listed(labels, 3 * _LINE_LETTERS),
        80 + len(labels) * (38 if max(map(len, lines), default=1) > 1 else 30),
        showlegend=False,
        title={"text": safe(title, 48), "x": 0, "xref": "container", "xanchor": "left", "font": {"size": 15}},
        margin={"l": 12 + _PIXELS_A_LETTER * longest, "r": 60, "t": 34, "b": 8},  # the numbers reach into the right one
    )


def _lines(step: Step) -> list[str]:
    """A long label takes two lines, so that the value is never what gets cut."""
    if len(step.marked_label) <= _LINE_LETTERS:
        return [step.marked_label]
    if step.value_text is None:
        return textwrap.wrap(words.shortened(step.marked_label, 2 * _LINE_LETTERS - 4), _LINE_LETTERS)
    name = step.marked_label.removesuffix(f" = {step.value_text}")
    return [words.shortened(line, _LINE_LETTERS) for line in (name, f"= {step.value_text}")]


def _axis(falls: Sequence[Waterfall]) -> dict[str, Any]:
    levels = [level for fall in falls for level in (fall.baseline, *(step.end for step in fall.steps))]
    width, unit = max(levels) - min(levels) or 1.0, falls[0].unit
    axis: dict[str, Any] = {
        "range": [min(levels) - 0.08 * width, max(levels) + 0.14 * width],
        "nticks": 4,
        "tickangle": 0,
    }
    if unit.startswith("probability"):
        axis["tickformat"] = ".3~%"
    if unit == "probability" and width > 0.6:  # no tick beyond what a probability can be
        axis["tickvals"] = [0, 0.5, 1]
    return axis
