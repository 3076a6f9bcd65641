"""Explanations laid out for a reader, on a page or in the report."""

from dataclasses import dataclass

from core import words
from core.settings import Settings
from core.shapley import cases, reasons
from core.shapley.cases import Question
from core.shapley.solve import Explanation
from core.shapley.waterfall import Waterfall, check_text, method_text, sentence, waterfall
from core.study import Study
from core.work import Progress, in_parallel, silent
from ui.blocks import Row, Text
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
    return f"{unit} of {study.classes[question.output] if study.classifies else study.choices.target}"


def case_facts(study: Study, row: int) -> str:
    label = study.label_of(row)
    said = []
    for scorer in study.scored:
        assert scorer.response is not None
        value = scorer.response[study.labels[row] if study.classifies and label else study.positive, row]
        about = "that" if label else study.classes[study.positive] if study.classifies else ""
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
        method = f"{method_text(found, settings.reference)} {check_text(found, cases.own_output(study, scorer, question, row))}"
        fall = waterfall(found, values_of(study, row, found), settings.names, most)
        return View(scorer.letter, found, fall, quantity(study, question, found.unit), method)

    return list(in_parallel(view, range(len(study.explainable))))


def side_by_side(views: list[View]) -> Row:
    comparable = len({view.fall.unit for view in views}) == 1
    axis_range = figures.shared_range([view.fall for view in views]) if comparable else None
    return [
        [figures.waterfall(view.fall, f"{view.letter}'s {view.quantity}", view.letter, axis_range)] for view in views
    ]


def methods(views: list[View]) -> Row:
    unsettled = " A ≈ marks features whose order is not settled."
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


def gap_row(gap: Explanation, values: dict[str, object], settings: Settings, about: str) -> tuple[Waterfall, Row]:
    fall = waterfall(gap, values, settings.names)
    return fall, [[figures.waterfall(fall, f"B minus A, in {about}", ends=("Gap of the baselines", "Whole gap"))]]
