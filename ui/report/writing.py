"""One HTML file that needs nothing else."""

import datetime
import html
import json
import platform
from dataclasses import dataclass, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from core.loss.threshold import threshold_text
from core.models.model import Model
from core.review.document import Review, to_json
from core.study import Study
from core.work import Progress, part_of, silent
from ui import story
from ui.blocks import Block, Row, Text, notes
from ui.text import TERMS, paragraph, table_html

FORMAT_VERSION = 1
_LIBRARIES = ("lossfall", "numpy", "pandas", "scipy", "numba", "plotly")
_METHOD = (
    (
        "A row's log loss is −ln of the probability given to its true class, with probabilities kept 2.2e-16 away from"
        " 0 and 1. A regressor's is its squared error. Every score is the weighted mean over the labelled rows, and"
        " differences between the models are paired row by row."
    ),
    (
        "The Shapley values share out the distance between a case's output and the baseline. A group of features is"
        " worth the model's mean output when they take the case's values and the others take each reference row's."
    ),
    "Weak segments are searched for on one part of the rows, and reported only if the other part confirms them.",
)


@dataclass(frozen=True)
class Made:
    """When and with what a report was made. It is recorded, not recomputed."""

    date: str
    versions: dict[str, str]

    @classmethod
    def now(cls, study: Study) -> "Made":
        versions = {"Lossfall": ", ".join([f"python {platform.python_version()}", *map(_named_version, _LIBRARIES)])}
        for scorer in study.scorers:
            if isinstance(scorer.source, Model):
                versions[f"Model {scorer.letter}"] = ", ".join(map(" ".join, scorer.source.versions.items()))
        return cls(datetime.date.today().isoformat(), versions)


def _named_version(library: str) -> str:
    try:
        return f"{library} {version(library)}"
    except PackageNotFoundError:
        return f"{library} (not installed as a package)"


def _plain(value: Any) -> Any:
    """A figure's content as plain JSON, in which each number can be read and compared."""
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items() if name != "template"}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(each) for each in value]
    if isinstance(value, float | np.floating):
        return float(f"{value:.8g}") if np.isfinite(value) else None
    return value.item() if isinstance(value, np.generic) else value


def _chart(figure: go.Figure) -> str:
    layout = _plain(figure.layout.to_plotly_json())
    layout["font"] = {"size": 11, "family": "system-ui, sans-serif"}
    layout["legend"]["font"] = layout["yaxis"]["tickfont"] = {"size": 11}
    layout["height"] = round(0.78 * layout["height"])
    content = {"data": [_plain(trace.to_plotly_json()) for trace in figure.data], "layout": layout}
    return (
        f'<div style="height:{layout["height"]}px"'
        f' data-figure="{html.escape(json.dumps(content, sort_keys=True))}"></div>'
    )


def _block(block: Block) -> str:
    if isinstance(block, Text):
        return paragraph(block.text, block.kind)
    return table_html(block) if isinstance(block, pd.DataFrame) else _chart(block)


def _row(row: Row) -> dict[str, Any]:
    long = len(row) == 1 and any(isinstance(block, pd.DataFrame) and len(block) > 14 for block in row[0])
    return {"columns": ["\n".join(map(_block, column)) for column in row], "long": long}


def _record_rows(study: Study, review: Review, made: Made) -> list[Row]:
    settings, choices = review.settings, study.choices
    inputs = [
        [one.role.capitalize().replace(" a", " A").replace(" b", " B"), one.name, one.sha256 or "in the table"]
        for one in review.inputs
    ]
    if settings.reference.file_sha256:
        inputs.append(["Reference", "second file", settings.reference.file_sha256])
    facts = {
        "Target": choices.target,
        "Id": choices.id or "the row's position",
        "Weight": choices.weight or "none",
        **(
            {"Positive class": study.classes[study.positive], "Decisions": threshold_text(settings.threshold)}
            if study.classifies
            else {}
        ),
        "Reference set": str(settings.reference),
        **{f"Merged as {name}": ", ".join(columns) for name, columns in settings.merged},
        "Seed": settings.seed,
        **{f"{name} ran on": listed for name, listed in made.versions.items()},
    }
    return [
        *([[Text(text)]] for text in _METHOD),
        [[pd.DataFrame(facts.items(), columns=["Setting", "Value"])]],
        [[pd.DataFrame(inputs, columns=["Input", "File", "SHA-256"])]],
    ]


def write_report(study: Study, review: Review, progress: Progress = silent, made: Made | None = None) -> str:
    # Unplaced notes belong to rows of other files, and stay private.
    review, made = replace(review, unplaced=(), choices=study.choices), made or Made.now(study)
    parts = story.sections(study, review, in_full=True)
    built = [(part.title, part.build(part_of(progress, index, len(parts)))) for index, part in enumerate(parts)]
    built.append(("Method and inputs", _record_rows(study, review, made)))
    sections = [{"title": title, "rows": [_row(row) for row in rows if row]} for title, rows in built]
    written = html.unescape(str(sections))
    used = [
        f"{term.upper() if len(term) <= 3 else term.capitalize()}: {meaning}"
        for term, meaning in TERMS.items()
        if meaning[:30] in written
    ]
    sections.append({"title": "Terms", "rows": [_row(notes(*used))]})
    folder = Path(__file__).parent
    return jinja2.Template((folder / "template.html").read_text("utf-8"), autoescape=True).render(
        title=review.inputs[0].name,
        made=made,
        sections=sections,
        record={
            "format": "lossfall-report",
            "version": FORMAT_VERSION,
            "review": json.loads(to_json(review)),
            **vars(made),
        },
        shared_style=(folder.parent / "style.css").read_text("utf-8"),
        plotly=get_plotlyjs(),
    )
