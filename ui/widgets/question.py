"""Choosing what is explained: the scale, the class, the reference rows and the players."""

from dataclasses import replace

import streamlit as st

from core.files import File
from core.settings import Reference
from core.shapley.cases import Question, first_question, scales
from ui.loading import Loaded
from ui.text import md
from ui.widgets.selection import condition_picker
from ui.widgets.showing import say

_SCALE_HELP = (
    "**Probability**: the model's chance for one class. **Raw**: its score before that becomes a probability, "
    "usually log-odds; for a regressor, its prediction. **Loss**: what the row costs, given its true label."
)
_REFERENCES = {
    "all": "All rows",
    "unflagged": "Rows that model A does not flag (approved)",
    "near": "Rows nearest to the threshold",
    "condition": "Rows with certain values",
    "file": "A second file",
}


def class_picker(loaded: Loaded, first: int | None = None) -> int:
    study = loaded.study
    first = study.positive if first is None else first
    if not study.classifies:
        return 0
    return st.selectbox(
        "Class",
        range(len(study.classes)),
        first,
        study.classes.__getitem__,
        loaded.key(f"class {first}"),
        width=160,
        persist_state="session",
    )


def question_picker(loaded: Loaded, name: str, row: int | None = None) -> Question:
    """For one row or, without one, for a group."""
    study = loaded.study
    offered = scales(study, row is None or study.label_of(row) is not None)
    key = loaded.key(f"{name} scale {len(offered)}")
    scale = st.segmented_control(
        "Scale",
        offered,
        default=offered[0],
        required=True,
        format_func=str.capitalize,
        help=_SCALE_HELP,
        key=key,
        persist_state="session",
    )
    first = None if row is None else first_question(study, loaded.settings, row).output
    output = 0 if scale == "loss" else class_picker(loaded, first)
    game_options(loaded)
    return Question.of(str(scale), output, loaded.settings)


def refined(loaded: Loaded, question: Question, subject: object) -> Question:
    """The question at the precision that `refine_button` has reached for this subject."""
    return replace(
        question, precision=st.session_state.get(_refined_key(loaded, question, subject), question.precision)
    )


def refine_button(loaded: Loaded, question: Question, subject: object) -> None:
    key = _refined_key(loaded, question, subject)
    st.button(
        "Refine",
        key=f"button {key}",
        help="Sample more, for whiskers a third as long.",
        on_click=st.session_state.update,
        args=({key: question.precision / 3},),
        disabled=question.precision < 5e-4,
    )


def _refined_key(loaded: Loaded, question: Question, subject: object) -> str:
    return loaded.key(f"refined {hash((replace(question, precision=0), subject))}")


def game_options(loaded: Loaded) -> None:
    popover = st.popover(
        "Reference",
        help="The rows to compare with, and columns to count as one.",
        key=loaded.key("game"),
        on_change="rerun",
    )
    if popover.open:
        with popover:
            _reference(loaded)
            st.divider()
            _merging(loaded)


def _reference(loaded: Loaded) -> None:
    study, now = loaded.study, loaded.settings.reference
    kinds = [kind for kind in _REFERENCES if study.classifies or kind not in ("unflagged", "near")]
    kind = st.radio("Compare with", kinds, kinds.index(now.kind) if now.kind in kinds else 0, _REFERENCES.__getitem__)
    chosen: Reference | None = None
    if kind == "condition":
        if condition := condition_picker(loaded, "reference"):
            chosen = Reference(kind, condition)
    elif kind == "file":
        if upload := st.file_uploader("Reference table"):
            chosen = Reference(kind, file_sha256=study.add_reference(File(upload.name, upload.getvalue())))
    else:
        chosen = Reference(kind)
    if chosen and chosen != now:
        loaded.set(reference=chosen)
    say(f"Now: {chosen or now}.", "note")


def _merging(loaded: Loaded) -> None:
    merged, table = loaded.settings.merged, loaded.study.table
    for group in merged:
        rest = tuple(other for other in merged if other != group)
        st.button(md(f"Split {group[0]} again"), on_click=loaded.set, kwargs={"merged": rest})
    taken = {column for _, columns in merged for column in columns}
    with st.form("merge", clear_on_submit=True, border=False):
        columns = st.multiselect(
            "Count these columns as one", [name for name in loaded.study.features if name not in taken]
        )
        name = st.text_input("Under the name").strip()
        if st.form_submit_button("Merge"):
            if len(columns) < 2 or not name or name in table or name in dict(merged):
                st.error("Pick two columns or more, and a name that is not in use.")
            else:
                loaded.set(merged=(*merged, (name, tuple(columns))))
                st.rerun()
