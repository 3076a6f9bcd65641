"""One page of the ranking. The browser never gets more."""

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core import words
from core.data.export import beside
from core.loss.ranking import DIFFERENCES, Ranking, loss_table
from core.study import Study
from ui.loading import Loaded

PAGE_ROWS, _MOST_FEATURES = 25, 100
_SORTS = {"Loss A": "A", "Loss B": "B", "B − A": DIFFERENCES[0]}


def _readable(study: Study, ranked: Ranking, part: slice, chosen: int) -> pd.DataFrame:
    own, rows = loss_table(study, ranked, part), ranked.rows[part]
    columns = {
        "Id": [f"{'▶ ' * int(row == chosen)}{study.id_of(row)}" for row in rows],
        "Label": [study.label_of(row) for row in rows],
    }
    for scorer in study.scored:
        columns[f"Loss {scorer.letter}"] = own[f"loss_{scorer.letter.lower()}"].map(words.number).tolist()
    if "loss_difference" in own:
        columns["B − A"] = own.loss_difference.map(words.signed).tolist()
    for scorer in study.scored:
        name, show = ("p_true", words.probability) if study.classifies else ("prediction", words.number)
        heading = f"{scorer.letter} gave the label" if study.classifies else f"{scorer.letter} predicts"
        columns[heading] = own[f"{name}_{scorer.letter.lower()}"].map(show).tolist()
    columns |= {
        "Share": own.share.map(words.percent).tolist(),
        "Cumulative": own.cumulative_share.map(words.percent).tolist(),
    }
    others = [
        name
        for name in dict.fromkeys([*study.features, *study.table.columns])
        if name not in (study.choices.id, study.choices.target)
    ]
    return beside(pd.DataFrame(columns), study.table[others[:_MOST_FEATURES]].take(rows))


def ranking_page(loaded: Loaded, ranked: Ranking, view: str, place: DeltaGenerator) -> int:
    """Show the pager here and the table in `place`, and return the chosen row. `view` changes whenever the rows do."""
    state, pages = st.session_state, -(-len(ranked.rows) // PAGE_ROWS)
    start = (
        PAGE_ROWS * (st.pagination(pages, max_visible_pages=3, key=loaded.key(f"page {view}")) - 1) if pages > 1 else 0
    )
    part, key, case_key = slice(start, start + PAGE_ROWS), loaded.key(f"ranking {view} {start}"), loaded.key("case")
    rows = ranked.rows[part]
    if state.get(case_key) not in rows:
        state[case_key] = int(rows[0])

    def clicked() -> None:
        selection = state[key]["selection"]
        if selection["cells"]:
            state[case_key] = int(rows[selection["cells"][0][0]])
        if sort := next(map(_SORTS.get, selection["columns"]), None):
            state[loaded.key("sort")] = sort

    # Selectable columns turn off the browser's own sorting, which would cover this page only.
    place.dataframe(
        _readable(loaded.study, ranked, part, state[case_key]),
        height=min(len(rows), 7) * 30 + 38,
        row_height=30,
        hide_index=True,
        placeholder="",
        key=key,
        on_select=clicked,
        selection_mode=["single-cell", "single-column"],
        column_config={"Id": st.column_config.Column(pinned=True)},
    )
    return int(state[case_key])
