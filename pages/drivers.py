import streamlit as st

from core import words
from core.shapley import drivers
from core.shapley.cases import Question
from ui import session, story, tables
from ui.figures import drivers as figures
from ui.frame import study_page
from ui.waiting import with_progress
from ui.widgets.question import class_picker, game_options
from ui.widgets.showing import clicked_point, say, show_block, stop_with

with study_page("What drives the predictions?") as loaded:
    study = loaded.study
    if not study.explainable:
        stop_with(story.NO_MODEL)
    answer, models = st.container(), {scorer.letter: scorer for scorer in study.explainable}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        letter = st.segmented_control(
            "Model",
            list(models),
            default=next(iter(models)),
            required=True,
            key=loaded.key("driver model"),
            persist_state="session",
        )
        output = class_picker(loaded)
        game_options(loaded)
    scorer, settings = models[str(letter)], loaded.settings
    question, names = Question.of("raw", output, settings), settings.names
    found = with_progress("Working out the Shapley values…", drivers.drivers, study, scorer, question)
    with answer:
        say(drivers.carriers_answer(scorer.letter, found, names), "answer")

    features = [found.explanation.features[index] for index in found.order]
    explained = study.table[[name for name in features[:100] if name in study.table]].take(found.rows)
    left, right = st.columns(2, gap="medium")
    with left:
        show_block(figures.mean_sizes(found, scorer.letter, names), "sizes")
    with right:
        clicked = clicked_point(
            figures.beeswarm(found, explained, study.ids.take(found.rows).astype(str).tolist(), names),
            loaded.key("swarm"),
        )
    say(f"{drivers.sample_text(study, found, settings.reference)} Click a dot to open its case.", "note")

    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("One feature's effect", anchor=False)
        if name := st.selectbox(
            "Feature", list(explained.columns), format_func=names.column, label_visibility="collapsed"
        ):
            dot = clicked_point(
                figures.dependence(found, explained[name], scorer.letter, names), loaded.key("dependence")
            )
            clicked = clicked if dot is None else dot
    if clicked is not None:
        session.show_case(loaded, clicked)
    with right:
        st.subheader("Features that act together", anchor=False)
        pairs = with_progress("Looking at pairs…", drivers.strongest_pairs, study, scorer, question)
        if pairs is None:
            say(
                f"This model's interactions have to be estimated, which is done for up to {drivers.MOST_PAIRED_PLAYERS}"
                " features."
            )
        elif not pairs.strongest:
            say("None do: on this scale, each feature's effect is the same whatever the others are.")
        else:
            show_block(figures.pair_sizes(pairs, scorer.letter, names), "pairs")
            say(
                f"Each pair's mean joint effect: {'exact' if pairs.exact else 'roughly estimated'} Shapley "
                f"interaction values for {words.counted(pairs.rows, 'row')}.",
                "note",
            )

    st.subheader("Five measures of importance", anchor=False)
    others = None
    if scorer.response is not None:
        others = with_progress(
            "Shuffling each feature…", drivers.importances, study, scorer, Question.of("loss", 0, settings)
        )
        say(drivers.usefulness_answer(features, others, names), "answer")
        say(
            f"A rise in {study.loss_name} means that the model needs the feature. Shuffled on {others.shuffled_rows:,}"
            f" rows and averaged out on {others.averaged_rows:,}; brackets hold 95% intervals.",
            "note",
        )
    table = tables.importance_table(found, others, names)
    if len(table) > 40:
        st.dataframe(table, hide_index=True)
    else:
        show_block(table, "importances")
