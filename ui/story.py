"""The sections that the walkthrough and the report share. The pages open with the same ones."""

from collections.abc import Callable
from dataclasses import dataclass

from core import words
from core.loss import calibration, comparison, segments, threshold
from core.loss.ranking import order, sort_keys
from core.loss.verdict import cautions, verdict
from core.review.document import Pin, Review
from core.settings import Settings
from core.study import Study
from core.work import Progress, part_of, silent
from ui import tables
from ui.blocks import Block, Row, Text, answer, notes
from ui.figures import checks, scores

NO_PROBABILITIES = "This needs probabilities, and the classifier gives only a class."
NO_MODEL = "A column of scores has no model behind it, so it cannot be explained. Upload the model itself for that."
NO_THRESHOLD = "A regressor predicts a number and makes no decision, so it has no threshold."
GENERAL_LIMITS = (
    "Every figure describes these rows. Other people or another time may give others.",
    (
        "Shapley values show what a model does with its inputs, not what causes the outcome. They depend on the"
        " reference rows, and they mix values from different rows, which can make combinations that never occur."
    ),
    "This is an analysis. It claims compliance with no law or standard.",
)
_DEFAULT_CASES = 5


@dataclass(frozen=True)
class Section:
    title: str
    build: Callable[[Progress], list[Row]]


def verdict_rows(study: Study, settings: Settings) -> list[Row]:
    found = comparison.compare(study, settings.threshold)
    bars: Row = [[scores.plain_bars(found)], [scores.loss_bars(found)]]
    rule = (
        []
        if settings.threshold is None or not study.classifies
        else [f"Accuracy is at {threshold.threshold_text(settings.threshold)} for {study.outcome(study.positive)}."]
    )
    scored = f"{words.counted(found.rows, 'row')}, scored against the column {study.choices.target}."
    return [
        answer(verdict(found)),
        bars[: 1 + bool(study.scored)],
        [[tables.scores_table(found)]],
        notes(scored, *rule, *cautions(study)),
    ]


def _verdict_with_bands(study: Study, settings: Settings) -> list[Row]:
    bands = {scorer.letter: comparison.loss_by_confidence(study, scorer) for scorer in study.scored if study.classifies}
    return verdict_rows(study, settings) + ([[[scores.loss_by_confidence(bands)]]] if bands else [])


def calibration_rows(study: Study, output: int) -> list[Row]:
    if not study.scored:
        return [answer(NO_PROBABILITIES)]
    if not study.classifies:
        misses = calibration.residuals(study)
        charts: Row = [[checks.reliability(misses, str(study.choices.target))], [checks.residual_histogram(misses)]]
        return [answer(calibration.calibration_answer(misses)), charts, [[tables.bias_table(misses)]]]
    found, name = calibration.calibrations(study, output), study.outcome(output)
    table = tables.calibration_table(found, calibration.auc_difference(study, output))
    about = "On the dotted line, things happen as often as predicted. Shading and brackets show 95% intervals."
    return [
        answer(calibration.calibration_answer(found)),
        [[checks.reliability(found, f"probability of {name}")], [table]],
        notes(about + f" All figures set {name} against the other classes together." * (not study.binary)),
    ]


def _calibration_with_bands(study: Study) -> list[Row]:
    found = calibration.score_bands(study, study.positive)
    return calibration_rows(study, study.positive) + [
        [[Text(f"Model {one.letter}, by band"), tables.bands_table(one)]] for one in found
    ]


def threshold_rows(study: Study, settings: Settings) -> list[Row]:
    if not study.classifies:
        return [answer(NO_THRESHOLD)]
    found = threshold.decisions(study, settings)
    curves: Row = [[checks.cost_curves(found, settings.threshold)]] if study.scored else []
    matrices: Row = [[tables.confusion_table(one, study.classes)] for one in found]
    costs = (
        f"A false positive costs {words.amount(settings.false_positive_cost)} and a false negative"
        f" {words.amount(settings.false_negative_cost)}."
    )
    return [
        answer(threshold.threshold_answer(found, settings)),
        [*curves, [tables.decisions_table(found)]],
        *([matrices] if len(study.classes) <= 3 else [[each] for each in matrices]),
        notes(
            f"Flagged means predicted as {study.outcome(study.positive)}. {costs}"
            + " Counts are sums of weights." * bool(study.choices.weight)
        ),
    ]


def _groups(study: Study, settings: Settings, progress: Progress) -> list[Row]:
    if not study.scored:
        return [answer(NO_PROBABILITIES)]
    weak = segments.weak_segments(study, progress=progress)
    names = settings.names
    rows = [answer(segments.segments_answer(study, weak, names))] + [[[tables.segments_table(weak, names)]]] * bool(
        weak
    )
    charts: Row = []
    for column in dict.fromkeys([None, settings.group_column]):
        heading = Text(f"By {names.column(column or str(study.choices.target))} (rows in brackets)")
        charts.append([heading, checks.group_losses(segments.groups(study, column, names), study.loss_name)])
    return [*rows, charts]


def _drivers(study: Study, settings: Settings, progress: Progress) -> list[Row]:
    from core.shapley import cases, drivers
    from ui.figures.drivers import mean_sizes

    if not study.explainable:
        return [answer(NO_MODEL)]
    question, said, charts = cases.Question.of("raw", study.positive, settings), [], list[list[Block]]()
    for index, scorer in enumerate(study.explainable):
        found = drivers.drivers(study, scorer, question, progress=part_of(progress, index, len(study.explainable)))
        said.append(drivers.carriers_answer(scorer.letter, found, settings.names))
        charts.append(
            [
                Text(f"Model {scorer.letter}"),
                mean_sizes(found, scorer.letter, settings.names),
                Text(drivers.sample_text(study, found, settings.reference), "note"),
            ]
        )
    return [answer(" ".join(said)), charts]


def _case(study: Study, settings: Settings, pin: Pin, progress: Progress) -> list[Row]:
    from core.shapley.cases import first_question
    from ui import explanations

    remark = (
        f"Cause, in the analyst's view: {pin.cause}. {pin.note}" if pin.values_sha256 else "One of the largest losses."
    )
    rows = [answer(explanations.case_facts(study, pin.row)), [[Text(remark)]]]
    if not study.explainable:
        return [*rows, notes(NO_MODEL)]
    question = first_question(study, settings, pin.row)
    views = explanations.case_views(study, question, pin.row, settings, progress=progress)
    return [
        *rows,
        explanations.side_by_side(views),
        explanations.reason_lists(study, pin.row, views, settings),
        explanations.methods(views),
    ]


def _limitations(study: Study, review: Review) -> list[Row]:
    own = [answer(review.limitations)] if review.limitations.strip() else []
    return own + [[[Text(text)]] for text in (*cautions(study), *GENERAL_LIMITS)]


def chosen_cases(study: Study, review: Review) -> list[Pin]:
    if review.pins or not study.scored:
        return list(review.pins)
    rows = order(study, sort_keys(study)[0])[: min(_DEFAULT_CASES, len(study.labelled))]
    return [Pin(int(row), study.id_of(row), "") for row in rows]


def sections(study: Study, review: Review, in_full: bool = False) -> list[Section]:
    """`in_full` adds the tables that suit paper better than a projector."""
    settings = review.settings

    def case_section(pin: Pin) -> Section:
        return Section(f"Case {study.id_of(pin.row)}", lambda progress: _case(study, settings, pin, progress))

    purpose: list[Row] = [[[Text(f"Purpose: {review.purpose}")]]] if review.purpose.strip() else []
    return [
        Section("The verdict", lambda _: (_verdict_with_bands if in_full else verdict_rows)(study, settings) + purpose),
        Section(
            "Can the predictions be trusted?",
            lambda _: _calibration_with_bands(study) if in_full else calibration_rows(study, study.positive),
        ),
        *(
            [Section("What happens at the threshold?", lambda _: threshold_rows(study, settings))]
            if study.classifies
            else []
        ),
        Section("Where does it fail?", lambda progress: _groups(study, settings, progress)),
        Section("What drives the predictions?", lambda progress: _drivers(study, settings, progress)),
        *map(case_section, chosen_cases(study, review)),
        Section("Limitations", lambda _: _limitations(study, review)),
    ]


def slide(study: Study, review: Review, index: int, progress: Progress = silent) -> list[Row]:
    return sections(study, review)[index].build(progress)
