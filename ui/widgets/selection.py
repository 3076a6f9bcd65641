"""Choosing rows."""

import streamlit as st

from core.data.groups import Condition, bins_of
from core.loss.ranking import Selection, outcomes
from core.study import Study
from core.work import remembered
from ui.loading import Loaded
from ui.text import md
from ui.widgets.showing import say

_LISTED_VALUES = 200
_OUTCOME_WORDS = {
    "Predicted too high": "the rows that {} predicts too high",
    "Predicted too low": "the rows that {} predicts too low",
    "Flagged": "the rows that {} flags",
    "Correct": "the rows that {} gets right",
    "Decisions differ": "the rows on which the decisions differ",
    "No label": "the rows without a label",
}


@remembered(16)
def _listed_values(study: Study, column: str) -> list[str] | None:
    """The commonest values of a column, or None for one that is better asked for as a range."""
    conditions = bins_of(study.table[column], _LISTED_VALUES).conditions
    return [each.values[0] for each in conditions if not each.negated] if conditions[0].values else None


def condition_picker(loaded: Loaded, name: str) -> Condition | None:
    study = loaded.study
    column = st.selectbox(
        "Column",
        list(study.table.columns),
        None,
        placeholder="Any",
        key=loaded.key(f"{name} column"),
        persist_state="session",
    )
    if column is None:
        return None
    key = loaded.key(f"{name} {column}")
    if (values := _listed_values(study, column)) is not None:
        chosen = st.multiselect(
            "Values",
            values,
            format_func=lambda value: value or "(missing)",
            accept_new_options=True,
            key=key,
            persist_state="session",
        )
        return Condition(column, values=tuple(chosen)) if chosen else None
    low, high = (
        st.number_input(label, value=None, format="%g", key=f"{key} {label}", persist_state="session")
        for label in ("At least", "Under")
    )
    return None if low is None and high is None else Condition(column, low, high)


def row_filter(loaded: Loaded, name: str, outcome: str | None = None) -> tuple[Selection, str]:
    """The chosen rows and their description. Rows sent by a click on another page outrank the controls."""
    study, sent_key = loaded.study, loaded.key("sent rows")
    if sent := st.session_state.get(sent_key):
        say(f"Showing {sent[1]}.")
        st.button("Show all rows", on_click=st.session_state.pop, args=(sent_key, None))
        return sent
    label, letter, kinds = None, "A", outcomes(study)
    if study.classifies:
        label = st.selectbox(
            "True class",
            range(len(study.classes)),
            None,
            study.classes.__getitem__,
            loaded.key(f"{name} class"),
            placeholder="Any",
            persist_state="session",
        )
    about = f"Positive means {study.classes[study.positive]}." if study.classifies else ""
    outcome = st.selectbox(
        "Error type",
        kinds,
        kinds.index(outcome) if outcome else None,
        key=loaded.key(f"{name} outcome"),
        placeholder="Any",
        help=md(about) or None,
        persist_state="session",
    )
    if outcome not in (None, "Decisions differ", "No label") and len(study.scorers) == 2:
        letter = st.selectbox(
            "Of model", ["A", "B"], key=loaded.key(f"{name} letter"), width=90, persist_state="session"
        )
    condition = condition_picker(loaded, name)
    parts = [_OUTCOME_WORDS.get(outcome, "{}'s " + outcome.lower()).format(letter) if outcome else "all rows"]
    parts += [f"of the class {study.classes[label]}"] if label is not None else []
    parts += [f"where {condition}"] if condition else []
    return Selection(label, outcome, letter, (condition,) if condition else ()), " ".join(parts)
