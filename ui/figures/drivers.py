"""What drives a model over many rows."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core import words
from core.data.groups import bins_of
from core.data.values import is_numeric
from core.loss.intervals import Interval
from core.settings import Names
from core.shapley.drivers import Drivers, Pairs
from ui.figures.style import MODEL, NEUTRAL, VALUE_SCALE, figure, listed, marker, safe, titled, upright, whiskers

_SHOWN, _DOTS, _DEPENDENCE_DOTS = 12, 90, 400  # a browser takes a third of a second for a thousand dots


def _bars(sizes: list[Interval], labels: list[str], letter: str, title: str) -> go.Figure:
    values, colour = [size.value for size in sizes], MODEL[letter]
    bars = go.Bar(x=values, orientation="h", marker_color=colour, error_x=whiskers(sizes), hoverinfo="x")
    return figure([bars], titled(title), listed(labels, 40), 80 + 30 * len(sizes))


def mean_sizes(found: Drivers, letter: str, names: Names) -> go.Figure:
    top = found.order[:_SHOWN]
    labels = [words.shortened(names.column(found.explanation.features[index]), 22) for index in top]
    return _bars([found.mean_size[index] for index in top], labels, letter, f"Mean effect, in {found.explanation.unit}")


def _spread(values: np.ndarray, most: int) -> np.ndarray:
    """Evenly spaced ranks, with both extremes."""
    return np.argsort(values)[np.unique(np.linspace(0, len(values) - 1, most).astype(int))]


def _swarm(values: np.ndarray) -> np.ndarray:
    """Offsets that pile up where the values are dense."""
    cell = ((values - values.min()) / (np.ptp(values) or 1) * 30).astype(int)
    place = pd.Series(cell).groupby(cell).cumcount().to_numpy()
    return (place + 1) // 2 * np.where(place % 2, 1, -1) * 0.75 / max(place.max(), 8)


def beeswarm(found: Drivers, table: pd.DataFrame, ids: list[str], names: Names) -> go.Figure:
    """`table` and `ids` hold the explained rows."""
    top, traces = found.order[:_SHOWN], []
    for place, index in enumerate(top):
        name, effects = found.explanation.features[index], found.explanation.values[:, index]
        some = _spread(effects, _DOTS)
        style: dict = {"size": 5, "color": NEUTRAL}
        if name in table and is_numeric(table[name]):
            style = {"size": 5, "color": table[name].rank(pct=True).to_numpy()[some], "coloraxis": "coloraxis"}
        traces.append(
            go.Scatter(
                x=effects[some],
                y=place + _swarm(effects[some]),
                mode="markers",
                marker=style,
                text=[f"id {safe(ids[row])}" for row in some],
                customdata=found.rows[some].tolist(),
                hoverinfo="text",
            )
        )
    bar = {"tickvals": [0.05, 0.95], "ticktext": ["low", "high"], "thickness": 10, "title": {"text": "Value"}}
    labels = listed([names.column(found.explanation.features[index]) for index in top], 18)
    colours = {"colorscale": VALUE_SCALE, "cmin": 0, "cmax": 1, "colorbar": bar}
    return figure(
        traces,
        titled(f"Effect by row, in {found.explanation.unit}"),
        labels,
        80 + 30 * len(top),
        showlegend=False,
        coloraxis=colours,
        shapes=[upright(0)],
    )


def dependence(found: Drivers, column: pd.Series, letter: str, names: Names) -> go.Figure:
    name = str(column.name)
    effects, axis = found.explanation.values[:, found.explanation.features.index(name)], titled(names.column(name))
    if is_numeric(column) and column.nunique() > 8:
        x = column.to_numpy(float)
        axis = titled(
            names.column(name) + f" (missing in {words.counted(int(column.isna().sum()), 'row')})" * column.hasnans
        )
    else:
        bins = bins_of(column)
        x = bins.codes + np.random.default_rng(0).uniform(-0.25, 0.25, len(column))
        labels = [names.range(each) for each in bins.conditions]
        axis |= {"tickvals": list(range(len(labels))), "ticktext": [safe(label, 20) for label in labels]}
    some = _spread(effects, _DEPENDENCE_DOTS)
    dots = go.Scatter(
        x=x[some],
        y=effects[some],
        mode="markers",
        marker=marker(letter, 5, opacity=0.6),
        customdata=found.rows[some].tolist(),
        hoverinfo="y",
    )
    return figure([dots], axis, titled(f"Effect, in {found.explanation.unit}", zeroline=True))


def pair_sizes(found: Pairs, letter: str, names: Names) -> go.Figure:
    labels = [" × ".join(words.shortened(names.column(name), 14) for name in pair[:2]) for pair in found.strongest]
    return _bars([size for _, _, size in found.strongest], labels, letter, f"In {found.unit}")
