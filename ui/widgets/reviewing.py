"""The parts of the Review page."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from core.errors import InputError
from core.review.document import carried_over, combined, from_json, to_json
from core.settings import Names
from ui.loading import Loaded
from ui.text import md
from ui.widgets.showing import say


def names_editor(loaded: Loaded) -> None:
    names, features = loaded.settings.names, loaded.study.features
    with st.form("names", border=False):
        left, right = st.columns(2)
        given = pd.DataFrame({"Column": features, "Shown as": [dict(names.columns).get(name, "") for name in features]})
        columns = left.data_editor(given, hide_index=True, disabled=["Column"], placeholder="")
        coded = pd.DataFrame(list(names.codes), columns=["Column", "Value", "Shown as"], dtype="str")
        codes = right.data_editor(
            coded,
            hide_index=True,
            num_rows="dynamic",
            placeholder="",
            column_config={"Column": st.column_config.SelectboxColumn(options=features)},
        )
        if st.form_submit_button("Save the names"):
            filled = [
                tuple(map(tuple, table.replace("", None).dropna().astype(str).to_numpy().tolist()))
                for table in (columns, codes)
            ]
            loaded.set(names=Names(*filled))
            st.rerun()


def _import(loaded: Loaded) -> None:
    if (upload := st.session_state[loaded.key("imported")]) is None:
        return
    try:
        given = from_json(upload.getvalue(), upload.name)
        review, notes = carried_over(given, loaded.job, loaded.study)
        loaded.change(lambda stored: combined(stored, review))
        if given.choices != loaded.study.choices:
            notes.append(
                "It was made with another target, id, weight or positive class. Those stay as the Start page has them."
            )
        st.session_state["import result"] = st.warning if notes else st.success, " ".join(["Imported.", *notes])
    except InputError as error:
        st.session_state["import result"] = st.error, str(error)


def keeping(loaded: Loaded) -> None:
    with st.container(horizontal=True):
        st.download_button(
            "Export the review", lambda: to_json(loaded.review), "review.json", "application/json", on_click="ignore"
        )
        with st.popover("Delete the review"):
            say("This deletes the saved pins, notes and settings for these files.")
            st.button("Delete for good", type="primary", on_click=loaded.stored.delete)
    st.file_uploader(
        "Import a review", key=loaded.key("imported"), on_change=_import, args=(loaded,), width=480, max_upload_size=20
    )
    if result := st.session_state.pop("import result", None):
        result[0](md(result[1]))


def unplaced_notes(loaded: Loaded) -> None:
    if pins := loaded.review.unplaced:
        say("These imported notes match no row of this table. They are kept, and left out of the report.")
        st.dataframe(
            pd.DataFrame({"Id": pin.id, "Cause": pin.cause, "Note": pin.note} for pin in pins), hide_index=True
        )
        st.button("Discard them", on_click=loaded.change, args=(lambda review: replace(review, unplaced=()),))
