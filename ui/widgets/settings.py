"""Controls whose values are saved in the review, and so agree between pages and tabs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from core.loss.diagnosis import CAUSES, OTHER
from core.review.document import Review, merged_text, new_pin
from ui.loading import Loaded
from ui.text import md


def saved(loaded: Loaded, name: str, value: Any, save: Callable[[Any], None]) -> dict[str, Any]:
    """The arguments that make a widget show `value` and save each change."""
    key = loaded.key(name)
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: save(st.session_state[key])}


def setting(loaded: Loaded, name: str) -> dict[str, Any]:
    return saved(loaded, name, getattr(loaded.settings, name), lambda value: loaded.set(**{name: value}))


def threshold_control(loaded: Loaded) -> None:
    threshold, study = loaded.settings.threshold, loaded.study
    st.number_input(
        "Threshold, %",
        0.0,
        100.0,
        None,
        step=5.0,
        format="%g",
        placeholder="Own rule",
        help=(
            f"On every page, a row is flagged as {md(study.classes[study.positive])} from this probability up. Left"
            " empty, each model decides by itself, usually for the most probable class. Log loss does not depend"
            " on it."
        ),
        **saved(
            loaded,
            "threshold",
            threshold and round(100 * threshold, 13),
            lambda value: loaded.set(threshold=value and round(value / 100, 15)),
        ),
    )


def review_text(loaded: Loaded, label: str, field: str) -> None:
    seen = getattr(loaded.review, field)

    def save(typed: str) -> None:
        loaded.change(lambda review: replace(review, **{field: merged_text(seen, getattr(review, field), typed)}))  # type: ignore[arg-type]

    st.text_area(label, **saved(loaded, field, seen, save))


def pin_editor(loaded: Loaded, row: int, suggest: Callable[[], str | None] = lambda: None) -> None:
    pin = loaded.review.pin_of(row)
    if pin is None:

        def add(review: Review) -> Review:
            return review.with_pin(review.pin_of(row) or new_pin(loaded.study, row, suggest() or OTHER))

        st.button("Pin this case", icon=":material/push_pin:", on_click=loaded.change, args=(add,))
        return

    def save(cause: str | None = None, note: str | None = None) -> None:
        def edit(review: Review) -> Review:
            stored = review.pin_of(row) or pin
            text = stored.note if note is None else merged_text(pin.note, stored.note, note)
            return review.with_pin(replace(stored, cause=cause or stored.cause, note=text))

        loaded.change(edit)

    left, right = st.columns([1, 3])
    left.selectbox(
        "Cause",
        list(dict.fromkeys([*CAUSES, pin.cause])),
        **saved(loaded, f"cause {row}", pin.cause, lambda cause: save(cause=cause)),
    )
    left.button(
        "Unpin", key=loaded.key(f"unpin {row}"), on_click=loaded.change, args=(lambda review: review.without_pin(row),)
    )
    right.text_area("Note", **saved(loaded, f"note {row}", pin.note, lambda note: save(note=note)))
