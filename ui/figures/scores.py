"""Accuracy, log loss, and the rows behind them."""

from collections.abc import Callable, Mapping

import numpy as np
import plotly.graph_objects as go

from core import words
from core.loss.comparison import Comparison
from core.loss.points import Points
from ui.figures.style import MODEL, NEUTRAL, diagonal, figure, listed, marker, safe, titled

_BAND_NAMES = ["under 1%", "1 to 10%", "10 to 50%", "50 to 90%", "90% or more"]


def _bars(found: Comparison, field: str, show: Callable[[float], str], title: str) -> go.Figure:
    shown = [one for one in (*found.models, found.base) if getattr(one, field) is not None]
    values = [getattr(one, field) for one in shown]
    colours = [MODEL.get(one.letter, NEUTRAL) for one in shown]
    bars = go.Bar(
        x=values,
        orientation="h",
        marker_color=colours,
        text=list(map(show, values)),
        textposition="outside",
        textfont_size=17,
        hoverinfo="skip",
        cliponaxis=False,
    )
    labels = [f"Model {one.letter}" if one.letter else one.title.capitalize() for one in shown]
    return figure(
        [bars],
        titled(title, range=[0, 1.3 * max(values) or 1], showticklabels=False, showgrid=False),
        listed(labels),
        170,
    )


def plain_bars(found: Comparison) -> go.Figure:
    if found.classifies:
        return _bars(found, "plain", words.percent, "Accuracy: higher is better")
    return _bars(found, "plain", words.number, "Average miss: lower is better")


def loss_bars(found: Comparison) -> go.Figure:
    return _bars(found, "loss", words.number, f"{'Log loss' if found.classifies else 'Squared error'}: lower is better")


def _dots(points: Points, name: str, style: dict) -> go.Scatter:
    text = [
        f"id {safe(one)}" + f" and {count - 1:,} near it" * int(count > 1)
        for one, count in zip(points.ids, points.counts)
    ]
    style = style | {"size": np.minimum(7 + 2 * np.log10(points.counts), 14), "opacity": 0.75}
    return go.Scatter(
        x=points.x,
        y=points.y,
        mode="markers",
        name=name,
        marker=style,
        text=text,
        customdata=points.rows.tolist(),
        hoverinfo="text",
    )


def loss_curve(points: Mapping[str, Points], classifies: bool) -> go.Figure:
    """Loss against the true class's probability, or against a regressor's miss."""
    if classifies:
        top = max(5.0, *(float(each.y.max()) for each in points.values()))
        x = np.unique(np.concatenate([np.exp(-np.linspace(0, top, 80)), np.linspace(0.01, 1, 100)]))
        y, axis = -np.log(x), titled("Probability given to what really happened", tickformat=".0%", range=[-0.03, 1.03])
    else:
        x = np.linspace(-1, 1, 81) * max(float(np.abs(each.x).max()) for each in points.values())
        y, axis = x**2, titled("Predicted minus true")
    curve = go.Scatter(x=x, y=y, mode="lines", line={"color": NEUTRAL, "width": 1}, showlegend=False, hoverinfo="skip")
    dots = [_dots(each, f"Model {letter}", marker(letter)) for letter, each in reversed(list(points.items()))]
    return figure(
        [curve, *dots],
        axis,
        titled("Log loss of the row" if classifies else "Squared error of the row"),
        legend_traceorder="reversed",
    )


def paired_losses(points: Points, loss_name: str) -> go.Figure:
    top = float(max(points.x.max(), points.y.max()))
    sides = (("B", points.y > points.x), ("A", points.y <= points.x))
    dots = [_dots(points.where(side), f"{letter} loses more", marker(letter)) for letter, side in sides]
    return figure(
        [diagonal(0, top, "Equal"), *dots],
        titled(f"A's {loss_name} for the row"),
        titled(f"B's {loss_name} for the row"),
    )


def loss_by_confidence(bands: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> go.Figure:
    bars = [
        go.Bar(
            x=_BAND_NAMES,
            y=parts,
            name=f"Model {letter}",
            marker_color=MODEL[letter],
            text=[f"{count:,}" for count in rows],
            textposition="outside",
            cliponaxis=False,
            hoverinfo="skip",
        )
        for letter, (rows, parts) in bands.items()
    ]
    return figure(
        bars,
        titled("Probability given to the truth (numbers: rows)", type="category"),
        titled("Part of the log loss"),
        300,
    )
