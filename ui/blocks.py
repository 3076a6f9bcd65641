"""What a page, a slide and the report are all made of."""

from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd
import plotly.graph_objects as go


@dataclass(frozen=True)
class Text:
    text: str
    kind: str = "text"  # or "answer", or "note"


Block: TypeAlias = Text | go.Figure | pd.DataFrame
Row = list[list[Block]]  # columns side by side, each a stack of blocks


def answer(text: str) -> Row:
    return [[Text(text, "answer")]]


def notes(*texts: str) -> Row:
    return [[Text("\n".join(texts), "note")]] if texts else []
