"""Loss by class and by column, and the search for segments where it is high."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import stdtr

from core import words
from core.data.groups import Bins, Condition, bins_of
from core.loss.intervals import Interval, mean_and_error, mean_interval, positions_by_code
from core.loss.ranking import DIFFERENCES, Selection, cost, sort_keys
from core.settings import Names
from core.study import Study
from core.work import Progress, in_parallel, remembered, silent

LEAST_ROWS = 30
_SEARCH_ROWS, _PAIRED_COLUMNS, _TRIED, _FALSE_ALARMS = 40_000, 24, 5, 0.002
_SECOND_CONDITION_MUST_ADD = 1.1


@dataclass(frozen=True)
class Group:
    name: str
    selection: Selection
    rows: int
    losses: dict[str, Interval]  # by sort key


@dataclass(frozen=True)
class Segment:
    """Its loss and the rest's are measured only on rows that the search did not see."""

    key: str
    conditions: tuple[Condition, ...]
    rows: int
    confirming_rows: int
    inside: Interval
    outside: float


@remembered(16)
def groups(study: Study, column: str | None, names: Names) -> list[Group]:
    """By a column's values or, without one, by the true class or value."""
    if column is None and study.classifies:
        codes, named = study.truth, [(name, Selection(label=index)) for index, name in enumerate(study.classes)]
    else:
        bins = bins_of(study.table[column or study.choices.target], 60)
        codes, named = (
            bins.codes[study.labelled],
            [(names.range(each), Selection(conditions=(each,))) for each in bins.conditions],
        )
    costs = {key: cost(study, key) for key in sort_keys(study)[:3]}
    found = []
    for (name, selection), rows in zip(named, positions_by_code(codes, len(named))):
        if len(rows):
            losses = {key: mean_interval(values[rows], study.shares[rows]) for key, values in costs.items()}
            found.append(
                Group(
                    name,
                    selection,
                    len(rows),
                    {key: one if key in DIFFERENCES else _from_zero(one) for key, one in losses.items()},
                )
            )
    return found


def _from_zero(interval: Interval) -> Interval:
    return Interval(interval.value, float(np.maximum(interval.low, 0)), interval.high)


@dataclass(frozen=True)
class _Column:
    codes: np.ndarray
    conditions: list[Condition]
    covers: np.ndarray  # conditions × bins


def _candidates(bins: Bins) -> _Column:
    """Each bin, and for numbers everything under and over each edge."""
    count, ordered, name = len(bins.conditions), len(bins.edges) + 1, bins.conditions[0].column
    conditions, covers, index = list(bins.conditions), list(np.eye(count, dtype=bool)), np.arange(count)
    for cut, edge in enumerate(bins.edges.tolist(), 1):
        conditions += [Condition(name, high=edge), Condition(name, low=edge)]
        covers += [index < cut, (index >= cut) & (index < ordered)]
    return _Column(bins.codes.astype(np.intp), conditions, np.array(covers, float))


def _strength(columns: list[_Column], parts: np.ndarray) -> np.ndarray:
    """How far each condition, or each pair of them, stands out. `parts` is each row's weighted excess loss."""
    first, last = columns[0], columns[-1]
    shape = first.covers.shape[1], last.covers.shape[1]
    cells = first.codes * shape[1] + last.codes
    sums, sizes = (
        first.covers @ np.bincount(cells, each, shape[0] * shape[1]).reshape(shape) @ last.covers.T
        for each in (parts, None)
    )
    if len(columns) == 1:
        sums, sizes = sums.diagonal(), sizes.diagonal()
    fits = (sizes >= LEAST_ROWS) & (sizes <= len(parts) / 2)
    return np.where(fits, sums / np.sqrt(np.maximum(sizes * (1 - sizes / len(parts)), 1)), 0)


def _search(columns: list[_Column], parts: np.ndarray) -> list[tuple[Condition, ...]]:
    def best(chosen: list[_Column]) -> tuple[float, list[tuple[_Column, int]]]:
        strength = _strength(chosen, parts) / _SECOND_CONDITION_MUST_ADD ** (len(chosen) - 1)
        return float(strength.max()), list(zip(chosen, map(int, np.unravel_index(strength.argmax(), strength.shape))))

    singles = sorted((best([column]) for column in columns), key=lambda found: -found[0])
    pairs = combinations([picks[0][0] for _, picks in singles[:_PAIRED_COLUMNS]], 2)
    found, covered = list[tuple[Condition, ...]](), np.zeros(len(parts), bool)
    for strength, picks in sorted([*singles, *(best(list(pair)) for pair in pairs)], key=lambda found: -found[0])[:200]:
        inside = np.logical_and.reduce([column.covers[index].astype(bool)[column.codes] for column, index in picks])
        # A segment has to stand out without the rows of the ones before it.
        if strength > 0 and len(found) < _TRIED and parts[inside & ~covered].sum() > parts[inside].sum() / 2:
            found.append(tuple(column.conditions[index] for column, index in picks))
            covered |= inside
    return found


@remembered(1)
def weak_segments(study: Study, progress: Progress = silent) -> list[Segment]:
    """Searched for on one part of the rows, and kept only if the other part confirms them."""
    shuffled = np.random.default_rng(0).permutation(len(study.truth))
    searched, held = np.split(shuffled, [min(len(shuffled) // 2, _SEARCH_ROWS)])
    keys = sort_keys(study)
    if len(searched) < 2 * LEAST_ROWS or not study.shares[searched].any():
        return []
    part = study.table[study.features].take(study.labelled[searched])
    columns = [_candidates(bins_of(part[name])) for name in study.features]
    is_held = np.zeros(len(shuffled), bool)
    is_held[held] = True

    def confirmed(key: str) -> list[Segment]:
        values, shares, found = cost(study, key), study.shares, []
        excess = values[searched] - np.average(values[searched], weights=shares[searched])
        for conditions in _search(columns, excess * shares[searched]):
            inside = np.logical_and.reduce([each.holds(study.table) for each in conditions])[study.labelled]
            ours, rest = inside & is_held, ~inside & is_held
            (mean, error, freedom), (other, other_error, _) = (
                mean_and_error(values[side], shares[side]) for side in (ours, rest)
            )
            lead = min(mean - other, mean) if key in DIFFERENCES else mean - other
            chance = stdtr(freedom, -lead / max(float(np.hypot(error, other_error)), 1e-9 * abs(mean), 1e-300))
            if ours.sum() >= LEAST_ROWS and chance < _FALSE_ALARMS / (_TRIED * len(keys)):
                found.append(
                    Segment(
                        key,
                        conditions,
                        int(inside.sum()),
                        int(ours.sum()),
                        mean_interval(values[ours], shares[ours]),
                        other,
                    )
                )
        return found

    return [segment for found in in_parallel(confirmed, keys, progress) for segment in found]


def segment_subject(segment: Segment) -> str:
    return (
        f"{segment.key[0]} is worse than {segment.key[-1]}" if segment.key in DIFFERENCES else f"{segment.key} is weak"
    )


def segments_answer(study: Study, found: list[Segment], names: Names) -> str:
    if len(study.truth) < 4 * LEAST_ROWS:
        return f"With {words.counted(len(study.truth), 'row')}, there are too few to search for weak segments."
    if not found:
        return "No weak segment was confirmed: none stood out again on rows that the search had not seen."
    top, sentences = found[0], []
    if top.key not in DIFFERENCES:
        sentences.append(
            f"{segment_subject(top)} where {names.where(*top.conditions)}: its {study.loss_name} is"
            f" {words.number(top.inside.value)} there and {words.number(top.outside)} elsewhere."
        )
    if gap := next((each for each in found if each.key in DIFFERENCES), None):
        sentences.append(f"{segment_subject(gap)} above all where {names.where(*gap.conditions)}.")
    return " ".join(sentences)
