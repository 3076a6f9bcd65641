"""Waterfalls, from the baseline at the top to the result at the bottom."""

from collections.abc import Sequence

import plotly.graph_objects as go

from core.loss.intervals import Z95
from core.shapley.waterfall import Waterfall
from ui.figures.style import LOWERS, MODEL, NEUTRAL, RAISES, figure, listed, safe, titled


def shared_range(falls: Sequence[Waterfall]) -> list[float]:
    """One axis for several waterfalls, with room on the right for the numbers."""
    levels = [level for fall in falls for level in (fall.baseline, *(step.end for step in fall.steps))]
    width = max(levels) - min(levels) or 1.0
    return [min(levels) - 0.06 * width, max(levels) + 0.42 * width]


def waterfall(
    fall: Waterfall,
    title: str,
    letter: str = "",
    axis_range: list[float] | None = None,
    ends: Sequence[str] = ("Baseline", "Result"),
) -> go.Figure:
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
            f"   {fall.level(fall.baseline)}",
            *(" " + fall.change(step.amount).removesuffix(" points") for step in steps),
            f"   <b>{fall.level(fall.prediction)}</b>",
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
    axis = titled(title, range=axis_range or shared_range([fall]), nticks=5)
    if fall.unit.startswith("probability"):
        axis["tickformat"] = ".3~%"
        low, high = axis["range"]
        if high - low > 0.6 and fall.unit == "probability":  # no tick beyond what a probability can be
            axis["tickvals"] = [0, 0.5, 1]
    labels = [ends[0], *(step.label + " ≈" * (not step.settled) for step in steps), ends[1]]
    return figure(
        [links, bars, *whiskers, anchors, numbers], axis, listed(labels), 80 + 29 * len(labels), showlegend=False
    )
