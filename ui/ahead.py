"""While the user reads the verdict, prepare what the other pages open with."""

import contextlib
import threading
import time
import weakref
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from core.errors import InputError
from core.loss import calibration, ranking, segments, threshold
from core.settings import Settings
from core.study import Study

if TYPE_CHECKING:
    from ui.loading import Loaded

_SECONDS_FOR_THE_VERDICT = 1.5


def work_ahead(loaded: "Loaded") -> None:
    """It stops at its next step once other files have taken the place of these."""
    current = weakref.ref(loaded)

    def steps() -> Iterator[object]:
        found = current()
        return _steps(found.study, found.settings) if found else iter(())

    def work() -> None:
        time.sleep(_SECONDS_FOR_THE_VERDICT)
        with contextlib.suppress(InputError):  # the page that needs the result will say so
            for _ in steps():
                if current() is None:
                    return

    threading.Thread(target=work, daemon=True).start()


def _steps(study: Study, settings: Settings) -> Iterator[object]:
    from core.shapley import cases, drivers
    from core.shapley.warm import warm_in_background

    warm_in_background()
    if not study.scored:
        return
    if study.classifies:
        yield threshold.decisions(study, settings)
        yield calibration.auc_difference(study, study.positive)
    yield calibration.score_bands(study, study.positive)
    yield segments.weak_segments(study)
    worst = int(ranking.order(study, ranking.sort_keys(study)[0])[0])
    # A black box is left until it is asked for: it would keep its worker busy for long.
    fast = [one for one in study.explainable if one.rows and not isinstance(one.rows.model.structure(), str)]
    for scorer in fast:
        yield cases.explain_case(study, scorer, cases.first_question(study, settings, worst), worst)
    fast = [one for one in fast if one.rows and not drivers.is_deep(one.rows.model)]
    group = replace(
        cases.Question.of(cases.scales(study)[0], study.positive, settings), precision=cases.GROUP_PRECISION
    )
    for scorer in set(fast) & set(study.explainable[:1]):
        yield drivers.drivers(study, scorer, cases.Question.of("raw", study.positive, settings))
    for scorer in fast:
        missed = ranking.Selection(outcome=ranking.missed(study))
        yield cases.explain_group(study, scorer, group, missed, settings.threshold)
    if len(fast) == 2:
        yield cases.explain_gap(study, settings, ranking.Selection(), cases.GROUP_PRECISION)
    for scorer in set(fast) & set(study.explainable[:1]):
        if scorer.response is not None:
            yield drivers.importances(study, scorer, cases.Question.of("loss", 0, settings))
