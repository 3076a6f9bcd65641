"""Calibration, the cost of a threshold, and loss by group."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from core import words
from core.loss.calibration import Calibration, Residuals
from core.loss.segments import Group
from core.loss.threshold import Decisions
from ui.figures.style import MODEL, diagonal, figure, listed, marker, titled, upright, whiskers


def reliability(found: Sequence[Calibration] | Sequence[Residuals], outcome: str) -> go.Figure:
    traces, everything = [], []
    for one in found:
        x, seen = [band.predicted for band in one.bands], [band.observed for band in one.bands]
        outline = np.nan_to_num([each.high for each in seen] + [each.low for each in seen[::-1]], nan=seen[0].value)
        band = go.Scatter(
            x=x + x[::-1],
            y=outline,
            fill="toself",
            fillcolor=MODEL[one.letter],
            opacity=0.18,
            mode="none",
            showlegend=False,
            hoverinfo="skip",
        )
        text = [words.counted(each.rows, "row") for each in one.bands]
        line = go.Scatter(
            x=x,
            y=[each.value for each in seen],
            mode="lines+markers",
            marker=marker(one.letter),
            name=f"Model {one.letter}",
            text=text,
            hoverinfo="text",
        )
        traces += [band, line]
        everything += [*x, *(each.value for each in seen)]
    style = {"tickformat": ".3~%"} if isinstance(found[0], Calibration) else {}
    ideal = diagonal(min(everything), max(everything), "Perfect")
    return figure(
        [*traces, ideal],
        titled(f"Predicted {outcome}", **style),
        titled("What really happened", **style),
        360,
        legend_traceorder="normal",
    )


def residual_histogram(found: Sequence[Residuals]) -> go.Figure:
    lines = [
        go.Scatter(
            x=one.histogram[1],
            y=[*one.histogram[0], 0],
            mode="lines",
            line={"shape": "hv", "color": MODEL[one.letter]},
            name=f"Model {one.letter}",
            hoverinfo="skip",
        )
        for one in found
    ]
    return figure(
        lines, titled("Predicted minus true"), titled("Share of the rows", tickformat=".0%"), 360, shapes=[upright(0)]
    )


def cost_curves(found: Sequence[Decisions], threshold: float | None) -> go.Figure:
    traces = []
    for one in found:
        if one.cost_curve and one.cheapest:
            hover = "%{y:,.0f} at %{x:.1%}<extra></extra>"
            traces.append(
                go.Scatter(
                    x=one.cost_curve[0],
                    y=one.cost_curve[1],
                    mode="lines",
                    line_color=MODEL[one.letter],
                    name=f"Model {one.letter}",
                    hovertemplate=hover,
                )
            )
            traces.append(
                go.Scatter(
                    x=one.cheapest[:1],
                    y=one.cheapest[1:],
                    mode="markers",
                    marker=marker(one.letter, 12),
                    showlegend=False,
                    hovertemplate=hover,
                )
            )
    shapes = [] if threshold is None else [upright(threshold)]
    return figure(
        traces,
        titled("Threshold (dots mark the cheapest)", tickformat=".0%"),
        titled("Cost of the errors", rangemode="tozero"),
        shapes=shapes,
    )


def group_losses(found: Sequence[Group], loss_name: str) -> go.Figure:
    letters, dots = [key for key in found[0].losses if key in MODEL], []
    for index, letter in enumerate(letters):
        losses, places = (
            [group.losses[letter] for group in found],
            np.arange(len(found)) + 0.3 * (index - (len(letters) - 1) / 2),
        )
        dots.append(
            go.Scatter(
                x=[one.value for one in losses],
                y=places,
                mode="markers",
                marker=marker(letter, 10),
                error_x=whiskers(losses),
                name=f"Model {letter}",
                hoverinfo="x",
            )
        )
    labels = [f"{words.shortened(group.name, 26)} ({group.rows:,})" for group in found]
    return figure(
        dots,
        titled(f"Mean {loss_name}, with 95% intervals", rangemode="tozero"),
        listed(labels, 40),
        120 + 32 * len(found),
    )
