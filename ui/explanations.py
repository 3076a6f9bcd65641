"""Explanations laid out for a reader, on a page or in the report."""

from dataclasses import dataclass

from core import words
from core.loss.ranking import Selection
from core.settings import Settings
from core.shapley import cases, reasons
from core.shapley.cases import Question
from core.shapley.solve import Explanation
from core.shapley.waterfall import Waterfall, check_text, gap_sentence, method_text, sentence, waterfall
from core.study import Study
from core.work import Progress, in_parallel, part_of, silent
from ui import tables
from ui.blocks import Row, Text, answer
from ui.figures import waterfall as figures


@dataclass(frozen=True)
class View:
    """One model's explanation, with the words that go round it."""

    letter: str
    found: Explanation
    fall: Waterfall
    quantity: str  # such as "probability of default"
    method: str

    @property
    def sentence(self) -> str:
        return sentence(self.fall, f"{self.letter}'s {self.quantity}")


def quantity(study: Study, question: Question, unit: str) -> str:
    if question.scale == "loss":
        return unit
    return f"{unit} of {study.outcome(question.output)}"


def case_facts(study: Study, row: int) -> str:
    label = study.label_of(row)
    said = []
    for scorer in study.scored:
        assert scorer.response is not None
        value = scorer.response[study.labels[row] if study.classifies and label else study.positive, row]
        about = "that" if label else study.outcome(study.positive)
        said.append(
            f"{scorer.letter} gave {about} {words.probability(value)}"
            if study.classifies
            else f"{scorer.letter} predicted {words.number(value)}"
        )
    truth = f"The true {study.choices.target} is {label}." if label else "This row has no label."
    return f"{truth} {'; '.join(said)}." if said else truth


def values_of(study: Study, row: int, found: Explanation) -> dict[str, object]:
    return {name: study.table[name].iloc[row] for name in found.features if name in study.table}


def case_views(
    study: Study, question: Question, row: int, settings: Settings, most: int = 9, progress: Progress = silent
) -> list[View]:
    def view(index: int) -> View:
        scorer = study.explainable[index]
        found = cases.explain_case(study, scorer, question, row, progress=progress)
        method = (
            f"{method_text(found, settings.reference)}"
            f" {check_text(found, cases.own_output(study, scorer, question, row))}"
        )
        fall = waterfall(found, values_of(study, row, found), settings.names, most)
        return View(scorer.letter, found, fall, quantity(study, question, found.unit), method)

    return list(in_parallel(view, range(len(study.explainable))))


def side_by_side(views: list[View]) -> Row:
    falls = [view.fall for view in views] if len({view.fall.unit for view in views}) == 1 else []
    return [[figures.waterfall(view.fall, f"{view.letter}'s {view.quantity}", view.letter, falls)] for view in views]


def methods(views: list[View]) -> Row:
    unsettled = " A * marks features whose order is not settled."
    return [
        [Text(view.method + unsettled * any(not step.settled for step in view.fall.steps), "note")] for view in views
    ]


def reason_lists(study: Study, row: int, views: list[View], settings: Settings) -> Row:
    columns: Row = []
    for view in views:
        found = reasons.principal_reasons(study, row, view.found, settings.names)
        lines = [
            f"{place}. {reasons.reason_sentence(one, view.found.unit, 'it')}" for place, one in enumerate(found, 1)
        ]
        heading = f"What raises {view.letter}'s {view.quantity}, against {settings.reference}:"
        columns.append([Text("\n".join([heading, *(lines or ["Nothing does."])]))])
    return columns


def gap_rows(gap: Explanation, values: dict[str, object], settings: Settings, about: str) -> list[Row]:
    fall = waterfall(gap, values, settings.names)
    chart = figures.waterfall(fall, f"B minus A: {about}", ends=("Baseline gap", "Whole gap"))
    return [answer(gap_sentence(fall, f"B's {about} minus A's")), [[chart], [tables.waterfall_table(fall)]]]


def group_views(
    study: Study, question: Question, selection: Selection, settings: Settings, progress: Progress = silent
) -> list[View]:
    views = []
    for index, scorer in enumerate(study.explainable):
        step = part_of(progress, index, len(study.explainable))
        found = cases.explain_group(study, scorer, question, selection, settings.threshold, progress=step)
        fall, about = waterfall(found, {}, settings.names), f"mean {quantity(study, question, found.unit)}"
        views.append(View(scorer.letter, found, fall, about, method_text(found, settings.reference)))
    return views
