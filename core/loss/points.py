"""Rows as points of a chart: few enough for a browser, with every outlier among them."""

from dataclasses import dataclass

import numpy as np

from core.data.values import text_of
from core.study import Scorer, Study
from core.work import remembered

_CELLS = 40


@dataclass(frozen=True)
class Points:
    x: np.ndarray
    y: np.ndarray
    counts: np.ndarray  # how many rows each stands for
    rows: np.ndarray
    ids: np.ndarray

    def where(self, keep: np.ndarray) -> "Points":
        return Points(*(values[keep] for values in vars(self).values()))


def _thinned(study: Study, x: np.ndarray, y: np.ndarray) -> Points:
    """One real row for each occupied cell of a grid."""
    across, up = (((each - each.min()) * (_CELLS / (np.ptp(each) or 1))).astype(int) for each in (x, y))
    cell = across * (_CELLS + 1) + up
    counts, chosen = np.bincount(cell), np.zeros((_CELLS + 1) ** 2, int)
    chosen[cell] = np.arange(len(cell))
    for extreme in (x.argmax(), y.argmax()):
        chosen[cell[extreme]] = extreme
    occupied = np.flatnonzero(counts)
    kept = chosen[occupied]
    rows = study.labelled[kept]
    return Points(x[kept], y[kept], counts[occupied], rows, np.array([text_of(one) for one in study.ids.take(rows)]))


@remembered()
def on_loss_curve(study: Study, scorer: Scorer) -> Points:
    x = study.true_class_probability(scorer) if study.classifies else study.response(scorer)[0] - study.truth
    return _thinned(study, x, study.losses(scorer))


@remembered()
def paired(study: Study) -> Points:
    return _thinned(study, *map(study.losses, study.scored))
