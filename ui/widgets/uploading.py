"""The parts of the Start page."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from core import words
from core.data.columns import ColumnMismatch
from core.data.labels import UnknownClassOrder, labels_in
from core.data.table import sheet_names
from core.data.values import is_numeric
from core.errors import InputError, VersionMismatch
from core.files import File
from core.job import Reading
from core.models.model import Model
from core.study import Choices
from core.work import remembered
from ui import launch, session
from ui.loading import Draft, Loaded, open_draft
from ui.text import md
from ui.visitors import visitor
from ui.waiting import with_progress
from ui.widgets.showing import say

_MOST_MAPPED = 40


def _take_upload(draft: Draft, slot: int | None, key: str) -> None:
    upload = st.session_state[key]
    file = upload and File(upload.name, upload.getvalue())
    if draft.demo:
        vars(draft).update(vars(Draft()))
    if slot is None:
        draft.data, draft.reading, draft.table = file, Reading(), None
        draft.models = [None if isinstance(one, str) else one for one in draft.models]
    else:
        draft.models[slot] = file
    # What the user chose for this table holds for another model too.
    keeps_choices = slot is not None and draft.choices and st.session_state.get("chosen by hand") is draft.table
    draft.choices, draft.changed = draft.choices if keeps_choices else None, True


def _set_model(draft: Draft, slot: int, model: str | None) -> None:
    draft.models[slot], draft.changed = model, True


def file_pickers(draft: Draft) -> None:
    table_side, *model_sides = st.columns(3)
    own = not draft.demo
    with table_side:
        st.file_uploader(
            "Table",
            key="table file",
            help="CSV, TSV, gzip, Parquet or Excel, with the inputs and the true outcome.",
            on_change=_take_upload,
            args=(draft, None, "table file"),
        )
        if draft.data and own:
            if not st.session_state.get("table file"):
                say(f"In use: {draft.data.name}", "note")
            _reading_options(draft, draft.data)
    formats = "joblib, pickle, skops, XGBoost JSON or UBJ, LightGBM text, CatBoost cbm or ONNX."
    for slot, (side, label) in enumerate(zip(model_sides, ("Model A", "Model B (optional)"))):
        key, model = f"model file {slot}", draft.models[slot]
        with side:
            st.file_uploader(label, key=key, help=formats, on_change=_take_upload, args=(draft, slot, key))
            if own and isinstance(model, File) and not st.session_state.get(key):
                st.button(
                    md(f"Remove {words.shortened(model.name, 24)}"),
                    key=f"remove {slot}",
                    on_click=_set_model,
                    args=(draft, slot, None),
                )
            if own and draft.table is not None and not isinstance(model, File):
                _score_picker(draft, draft.table, slot)


def _score_picker(draft: Draft, table: pd.DataFrame, slot: int) -> None:
    model = draft.models[slot]
    now = [model] if model in table else [name for name in str(model).split(",") if model and name in table]
    about = (
        "One column with the positive class's probability or a regressor's prediction, or one column for each class."
    )
    chosen = st.multiselect(
        "Or scores in the table", list(table.columns), now, key=f"scores {slot} {id(table)}", help=about
    )
    if chosen != now:
        _set_model(draft, slot, ",".join(chosen) or None)


@remembered(1)
def _sheets(data: File) -> list[str]:
    return sheet_names(data)


def _reading_options(draft: Draft, data: File) -> None:
    def pick(label: str, options: list[str], now: str | None) -> str | None:
        return st.selectbox(
            label,
            options,
            options.index(now) if now in options else None,
            placeholder="Automatic",
            key=f"{label} {data.sha256}",
        )

    now = reading = draft.reading
    if len(sheets := _sheets(data)) > 1:
        reading = replace(now, sheet=pick("Sheet", sheets, now.sheet))
    elif not sheets:
        with st.popover("Reading options", type="tertiary"):
            encodings = ["utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "gb18030", "shift_jis"]
            reading = Reading(
                None, pick("Encoding", encodings, now.encoding), pick("Decimal mark", [".", ","], now.decimal)
            )
    if reading != now:
        draft.reading, draft.choices, draft.changed = reading, None, True


def open_if_changed(draft: Draft) -> None:
    """A draft that fails leaves what was loaded in place."""
    if not draft.changed:
        return
    guest, before = visitor(), st.session_state.get("loaded")
    opener, version = guest.demos if draft.demo else guest.uploads, (draft.data, *draft.models, draft.reading)
    try:
        label = "Building the model's environment…" if opener.options.match_versions else "Reading and predicting…"
        loaded = with_progress(label, open_draft, draft, opener, guest.owner, *version)
        draft.error = None
    except InputError as error:
        loaded, draft.error = None, error
    opener.options = opener.options if draft.demo else launch.visitor_options()  # consent holds for one attempt
    draft.changed = False
    if loaded:
        session.adopt(loaded)
        draft.choices = loaded.study.choices
        if st.session_state.get("chosen by hand") is draft.table:
            loaded.change(lambda review: review)
    kept = loaded or before
    opener.keep_only(draft.data, *draft.models, *((kept.job.data, *kept.job.models) if kept else ()))
    st.rerun()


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
        labels = (
            study.classes
            if study
            else labels_in(table[choices.target].head(10_000))[:100]
            if choices.target in table
            else []
        )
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
