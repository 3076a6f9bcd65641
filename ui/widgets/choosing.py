"""The Start page's choices: what each column is for, and how to mend a mismatch."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from core import words
from core.data.columns import ColumnMismatch
from core.data.labels import UnknownClassOrder, labels_in
from core.data.values import is_numeric
from core.errors import VersionMismatch
from core.models.model import Model
from core.study import Choices
from ui import launch
from ui.loading import Draft, Loaded
from ui.text import md
from ui.visitors import visitor
from ui.widgets.showing import say

_MOST_MAPPED = 40


def _choose(draft: Draft, **changes: Any) -> None:
    draft.choices, draft.changed = replace(draft.choices or Choices(), **changes), True
    st.session_state["chosen by hand"] = draft.table


def show_problem(draft: Draft) -> None:
    error = draft.error
    st.error(md(error) + (" What was loaded before is still in place." if st.session_state.get("loaded") else ""))
    if isinstance(error, VersionMismatch):
        if not launch.may_build_environments():
            say(
                "This server builds no environments. Its operator can allow that with --match-versions, or name one"
                " with --python."
            )
        elif st.button(
            md(f"Run it in scikit-learn {error.saved['scikit-learn']}"),
            type="primary",
            help="Downloads those library versions once, into a folder of their own.",
        ):
            visitor().uploads.options, draft.changed = replace(visitor().uploads.options, match_versions=True), True
            st.rerun()
    elif isinstance(error, ColumnMismatch) and draft.table is not None:
        _column_mapper(draft, error, list(draft.table.columns))
    elif isinstance(error, UnknownClassOrder):
        order = st.multiselect(
            f"Pick the labels of its classes 0 to {error.count - 1}, in that order",
            error.labels,
            accept_new_options=True,
        )
        st.button(
            "Use this order",
            disabled=len(order) != error.count,
            on_click=_choose,
            args=(draft,),
            kwargs={"classes": tuple(order)},
        )
    else:
        st.button("Try again", on_click=setattr, args=(draft, "changed", True))


def _column_mapper(draft: Draft, error: ColumnMismatch, columns: list[str]) -> None:
    if error.model.columns is None:
        picked: list[Any] = st.multiselect(
            f"Pick its {error.model.width} columns, in the order of its training", columns
        )
    else:
        with st.container(horizontal=True):
            picked = [
                st.selectbox(md(f"Which is {name}?"), columns, None, width=220) for name in error.missing[:_MOST_MAPPED]
            ]
    mapping = dict(draft.choices.mapping if draft.choices else ()) | dict(zip(error.missing, picked))
    complete = all(picked) and (error.model.columns is not None or len(picked) == error.model.width)
    st.button(
        "Use these columns",
        disabled=not complete,
        on_click=_choose,
        args=(draft,),
        kwargs={"mapping": tuple(mapping.items())},
    )


def role_pickers(draft: Draft, table: pd.DataFrame, loaded: Loaded | None) -> None:
    choices, columns = draft.choices or Choices(), list(table.columns)
    study = loaded.study if loaded and loaded.study.table is table and not draft.error else None

    def pick(label: str, role: str, options: list[str], now: str | None, empty: str, about: str) -> None:
        key = f"role {role}"
        st.session_state[key] = now if now in options else None
        also = {"positive": None, "classes": ()} if role == "target" else {}
        st.selectbox(
            label,
            options,
            None,
            placeholder=empty,
            help=about,
            key=key,
            on_change=lambda: _choose(draft, **{role: st.session_state[key]}, **also),
        )

    with st.container(horizontal=True):
        pick("Target", "target", columns, choices.target, "Choose a column", "The column with what really happened.")
        pick("Id", "id", columns, choices.id, "Row number", "The column that names each row.")
        weights = [name for name in columns if is_numeric(table[name]) or name == choices.weight]
        pick("Weight", "weight", weights, choices.weight, "None", "How much each row counts.")
        labels = study.classes if study else []
        if not study and choices.target in table:
            labels = labels_in(table[choices.target].head(10_000))[:100]
        if labels:
            about = (
                "The outcome that is flagged and explained, such as default. A single column of scores is read as its"
                " probability."
            )
            pick(
                "Positive class",
                "positive",
                labels,
                study.classes[study.positive] if study else choices.positive,
                "Choose a class",
                about,
            )


def loaded_table(loaded: Loaded) -> pd.DataFrame:
    study = loaded.study
    task = f"classes: {words.shortened(', '.join(study.classes), 80)}" if study.classifies else "regression"
    lines = [
        [
            "Table",
            loaded.job.data.name,
            f"{words.counted(len(study.table), 'row')}, {study.table.shape[1]:,} columns; {task}",
        ]
    ]
    for scorer in study.scorers:
        about = "scores from the table"
        if isinstance(model := scorer.source, Model):
            used = [name for name in scorer.matched if name]
            about = f"{model.kind}, on {len(used):,} columns " + (
                "by name" if model.columns else f"in this order: {words.shortened(', '.join(used), 200)}"
            )
            if model.numbered_classes and model.classes and list(scorer.own_classes) != list(map(str, model.classes)):
                about += f"; its classes 0, 1, … are read as {words.shortened(', '.join(scorer.own_classes), 80)}"
            about += (
                f"; scikit-learn {model.versions['scikit-learn']}"
                if "scikit-learn" in model.versions and model.file_format in ("pickle", "skops")
                else ""
            )
        lines.append([f"Model {scorer.letter}", scorer.title, about])
    return pd.DataFrame(lines, columns=["Loaded", "File", "What it is"])
