"""The tables as a workbook, with numbers as numbers."""

import pandas as pd

from core.data.export import workbook_bytes
from core.loss import calibration, comparison, ranking, segments, threshold
from core.loss.intervals import Interval
from core.review.document import Review
from core.study import Study

_MOST_CELLS = 200_000


def _ends(name: str, interval: Interval | None) -> dict[str, float]:
    return {name: interval.value, f"{name} low": interval.low, f"{name} high": interval.high} if interval else {}


def workbook(study: Study, review: Review) -> bytes:
    settings = review.settings
    found = comparison.as_json(comparison.compare(study, settings.threshold))
    gaps = [{"measure": name, **ends} for name, ends in (found["difference"] or {}).items() if ends]
    sheets = {
        "Scores": pd.DataFrame([*found["models"], {"name": "base rate", **found["base"]}]),
        "B minus A": pd.DataFrame(gaps),
    }
    if study.classifies:
        measures = ("flagged", "false_positives", "false_negatives", "precision", "recall", "f1", "cost")
        sheets["Threshold"] = pd.DataFrame(
            {"model": one.letter, **{name: getattr(one, name) for name in measures}}
            for one in threshold.decisions(study, settings)
        )
    if study.scored:
        checked = calibration.score_bands(study, study.positive)
        sheets["Calibration"] = pd.DataFrame(
            {
                "model": one.letter,
                "from": band.low,
                "to": band.high,
                "rows": band.rows,
                "predicted": band.predicted,
                **_ends("observed", band.observed),
                "Jeffreys p": band.p_value,
            }
            for one in checked
            for band in one.bands
        )
        sheets["Groups"] = pd.DataFrame(
            {
                "column": column or study.choices.target,
                "group": group.name,
                "rows": group.rows,
                "model": key,
                **_ends("loss", loss),
            }
            for column in dict.fromkeys([None, settings.group_column])
            for group in segments.groups(study, column, settings.names)
            for key, loss in group.losses.items()
        )
        sheets["Weak segments"] = pd.DataFrame(
            {
                "finding": segments.segment_subject(one),
                "where": settings.names.where(*one.conditions),
                "rows": one.rows,
                **_ends("there", one.inside),
                "elsewhere": one.outside,
            }
            for one in segments.weak_segments(study)
        )
        ranked = ranking.rank(study, ranking.sort_keys(study)[0], ranking.Selection(), None)
        top = slice(min(1000, max(20, _MOST_CELLS // study.table.shape[1])))
        sheets[f"Largest {len(ranked.rows[top])} losses"] = ranking.with_features(
            study, ranking.loss_table(study, ranked, top), ranked.rows[top]
        )
    sheets["Pinned cases"] = pd.DataFrame(
        {"id": study.id_of(pin.row), "cause": pin.cause, "note": pin.note} for pin in review.pins
    )
    return workbook_bytes({name: table for name, table in sheets.items() if len(table)})
