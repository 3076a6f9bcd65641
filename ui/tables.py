"""Results as small tables of text, the same on a page, in the report and in the terminal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from core import words
from core.loss.calibration import Calibration, Residuals
from core.loss.comparison import Comparison
from core.loss.intervals import Z95, Interval
from core.loss.segments import Group, Segment, segment_subject
from core.loss.threshold import Decisions
from core.settings import Names

if TYPE_CHECKING:  # importing the kernels would slow the first verdict
    from core.shapley.drivers import Drivers, Importances
    from core.shapley.waterfall import Waterfall

Format = Callable[[float], str]


def span(interval: Interval, show: Format = words.number) -> str:
    return "too few rows" if np.isnan(interval.low) else f"{show(interval.low)} to {show(interval.high)}"


def with_span(interval: Interval | None, show: Format = words.number) -> str:
    if interval is None:
        return "–"
    return show(interval.value) if interval.low == interval.high else f"{show(interval.value)} ({span(interval, show)})"


def plain_name(found: Comparison) -> str:
    return "Accuracy" if found.classifies else "Average miss"


def loss_name(found: Comparison) -> str:
    return "Log loss" if found.classifies else "Squared error"


def scores_table(found: Comparison) -> pd.DataFrame:
    level = words.percent if found.classifies else words.number
    rows = [
        [
            f"{one.letter}: {one.title}" if one.letter else f"Always the {one.title}",
            level(one.plain),
            "–" if one.loss is None else words.number(one.loss, 4),
        ]
        for one in (*found.models, found.base)
    ]
    if found.plain_difference:
        plain = with_span(found.plain_difference, words.points if found.classifies else words.signed)
        plain = plain.replace(" points to", " to").replace(" points)", ")")
        rows.append(["B − A (95% interval)", plain, with_span(found.loss_difference, words.signed)])
    return pd.DataFrame(rows, columns=["Model", plain_name(found), loss_name(found)])


def _by_model(heading: str, columns: dict[str, dict[str, str]]) -> pd.DataFrame:
    return pd.DataFrame(columns).rename_axis(heading).reset_index()


def calibration_table(found: Sequence[Calibration], auc_gap: Interval | None) -> pd.DataFrame:
    columns = {
        f"Model {one.letter}": {
            "Log loss": words.number(one.loss),
            "=\u00a0Uncertainty": words.number(one.uncertainty),
            "−\u00a0Discrimination": words.number(one.discrimination),
            "+\u00a0Miscalibration": words.number(one.miscalibration),
            "Won back by recalibrating": with_span(one.recalibration_gain, lambda value: words.number(value, 2)),
            "Brier score": words.number(one.brier),
            "AUC": with_span(one.auc),
        }
        for one in found
    }
    if auc_gap:
        columns["Model A"]["AUC, B − A"], columns["Model B"]["AUC, B − A"] = (
            "",
            with_span(auc_gap, lambda value: words.signed(value, 2)),
        )
    return _by_model("Measure", columns)


def bias_table(found: Sequence[Residuals]) -> pd.DataFrame:
    return _by_model(
        "Measure",
        {
            f"Model {one.letter}": {"Predicted minus true, on average": with_span(one.bias, words.signed)}
            for one in found
        },
    )


def bands_table(found: Calibration | Residuals) -> pd.DataFrame:
    classifies = isinstance(found, Calibration)
    level, observed = (words.probability, words.percent) if classifies else (words.number, words.number)
    table = pd.DataFrame(
        {
            "Band": f"{level(band.low)} to {level(band.high)}",
            "Rows": f"{band.rows:,}",
            "Predicted": level(band.predicted),
            "Observed (95% interval)": with_span(band.observed, observed),
            "Jeffreys p": _p_value(band.p_value),
            "Prediction is": band.finding,
        }
        for band in found.bands
    )
    return table if classifies else table.drop(columns="Jeffreys p")


def _p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else "> 0.999" if value > 0.999 else f"{value:.3f}"


def decisions_table(found: Sequence[Decisions]) -> pd.DataFrame:
    columns = {}
    for one in found:
        column = columns[f"Model {one.letter}"] = {
            "Flagged (review queue)": words.amount(one.flagged),
            "False positives": words.amount(one.false_positives),
            "False negatives": words.amount(one.false_negatives),
            "Precision": words.percent(one.precision),
            "Recall": words.percent(one.recall),
            "F1": words.number(one.f1),
            "Cost of the errors": words.amount(one.cost),
            "Expected cost a row": words.number(one.cost / one.confusion.sum()),
        }
        if one.cheapest:
            column["Cheapest threshold (chosen on this data)"] = (
                f"{words.percent(one.cheapest[0])}, costing {words.amount(one.cheapest[1])}"
            )
        if one.for_capacity:
            column["Threshold for the capacity (chosen on this data)"] = (
                f"{words.percent(one.for_capacity[0])}, recall {words.percent(one.for_capacity[1])}"
            )
    return _by_model("Measure", columns).fillna("–")


def confusion_table(found: Decisions, classes: Sequence[str]) -> pd.DataFrame:
    rows = [[f"Truly {name}", *map(words.amount, counts)] for name, counts in zip(classes, found.confusion)]
    return pd.DataFrame(rows, columns=[f"Model {found.letter}", *(f"Says {name}" for name in classes)])


def groups_table(found: Sequence[Group], heading: str) -> pd.DataFrame:
    rows = [[group.name, f"{group.rows:,}", *(with_span(one) for one in group.losses.values())] for group in found]
    return pd.DataFrame(rows, columns=[f"Group by {heading}", "Rows", *(f"Loss, {key}" for key in found[0].losses)])


def segments_table(found: Sequence[Segment], names: Names) -> pd.DataFrame:
    rows = [
        [
            segment_subject(one),
            names.where(*one.conditions),
            f"{one.rows:,}",
            f"{one.confirming_rows:,}",
            with_span(one.inside),
            words.number(one.outside),
        ]
        for one in found
    ]
    return pd.DataFrame(rows, columns=["Finding", "Where", "Rows", "Confirmed on", "Loss or gap there", "Elsewhere"])


def waterfall_table(fall: Waterfall, title: str = "Step") -> pd.DataFrame:
    rows = [["Baseline", fall.level(fall.baseline)]]
    for step in fall.steps:
        error = (
            ""
            if fall.exact
            else f" ± {words.number(Z95 * step.stderr * (100 if fall.unit.startswith('probability') else 1), 1)}"
        )
        rows.append([step.marked_label, fall.change(step.amount).removesuffix(" points") + error])
    heading = "Points" if fall.unit.startswith("probability") else fall.unit.capitalize()
    return pd.DataFrame([*rows, ["Result", fall.level(fall.prediction)]], columns=[title, heading])


def importance_table(found: Drivers, others: Importances | None, names: Names) -> pd.DataFrame:
    def short(value: float) -> str:
        return words.signed(value, 2)

    rows = []
    for index in found.order:
        name = found.explanation.features[index]
        row = {"Feature": names.column(name), "Mean |Shapley|": with_span(found.mean_size[index])}
        if others and others.splits:
            row |= {
                "Splits": f"{others.splits.get(name, 0):,.0f}",
                "Gain": words.percent(others.gain_share.get(name, 0)),
            }
        if others:
            nothing = Interval(0, 0, 0)
            row["Loss change, averaged out"] = with_span(others.averaged_out.get(name, nothing), short)
            row["Loss change, shuffled"] = with_span(others.permutation.get(name, nothing), short)
        rows.append(row)
    return pd.DataFrame(rows)
