"""Putting text, tables and charts on a page."""

from collections.abc import Sequence
from typing import Any, NoReturn

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from ui.blocks import Block, Row, Text
from ui.text import paragraph, table_html

_CHART = {"displayModeBar": False}


def say(text: str, kind: str = "text") -> None:
    st.html(paragraph(text, kind))


def stop_with(text: str) -> NoReturn:
    say(text, "answer")
    st.stop()


def fetch_chart_library() -> None:
    """An unseen chart makes the browser load Plotly now, while the user is still choosing files."""
    st.plotly_chart(go.Figure(go.Scatter(), {"height": 10}), config=_CHART, key="unseen")


def show_block(block: Block, key: str) -> None:
    if isinstance(block, Text):
        say(block.text, block.kind)
    elif isinstance(block, pd.DataFrame):
        st.html(table_html(block))
    else:
        st.plotly_chart(block, config=_CHART, key=key)


def show(rows: Sequence[Row], key: str) -> None:
    for index, row in enumerate(filter(None, rows)):
        for place, (column, blocks) in enumerate(zip(st.columns(len(row), gap="medium"), row)):
            with column:
                for depth, block in enumerate(blocks):
                    show_block(block, f"{key} {index} {place} {depth}")


def clicked_point(figure: go.Figure, key: str) -> int | None:
    """Show a chart whose points carry their rows, and return the one that was clicked."""
    points = st.plotly_chart(
        figure, config=_CHART, key=key, on_select="rerun", selection_mode="points"
    ).selection.points
    return next((int(point["customdata"]) for point in points if "customdata" in point), None)


def clicked_line(table: pd.DataFrame, key: str, **options: Any) -> int | None:
    """Show a table, and return the position of the line that was clicked."""
    height = min(35 * len(table) + 38, 460)
    found = st.dataframe(
        table, hide_index=True, height=height, key=key, on_select="rerun", selection_mode="single-cell", **options
    )
    return next((int(line) for line, _ in found.selection.cells if line < len(table)), None)
