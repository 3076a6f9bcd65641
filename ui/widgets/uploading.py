"""The Start page's files: taking them, and opening them."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from core import words
from core.data.table import sheet_names
from core.errors import InputError
from core.files import File
from core.job import Reading
from core.work import remembered
from ui import launch, session
from ui.loading import Draft, open_draft
from ui.text import md
from ui.visitors import visitor
from ui.waiting import with_progress
from ui.widgets.showing import say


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
