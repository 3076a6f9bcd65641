"""Finding the table in a text file or a sheet: its separator, and the header below any title."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from core.errors import InputError

Grid = Sequence[Sequence[str]]
HEAD_ROWS = 100
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|итого|всего):?", re.IGNORECASE)
_SEPARATORS = ("\t", ";", "|", ",")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?%?")


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    lines_above_data: int


def find_layout(lines: list[str]) -> Layout:
    """`lines` are the file's first ones, with their line ends."""
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0])  # Excel's own hint
    skipped = int(bool(declared))
    readings = {mark: _read(lines[skipped:], mark) for mark in ([declared[1]] if declared else _SEPARATORS)}
    separator = max(readings, key=lambda mark: _regularity(readings[mark][0]))
    rows, line_numbers = readings[separator]
    if not rows:
        raise InputError("The file is empty.")
    header = find_header(rows)
    names, below = list(rows[header]), rows[header + 1 :]
    if below and all(len(row) == len(names) + 1 for row in below):
        # Either each row ends in a separator, or it starts with a row name, as R writes them.
        names = ["", *names] if any(row[-1] for row in below) else [*names, ""]
    elif below and not names[-1] and _usual_width(below) == len(names) - 1:
        names.pop()
    return Layout(separator, names, skipped + line_numbers[header])


def _read(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line_numbers = [], []
    try:
        for row in islice((row for row in reader if "".join(row).strip()), HEAD_ROWS):
            rows.append([cell.strip() for cell in row])
            line_numbers.append(reader.line_num)
    except csv.Error:  # under a wrong separator, a whole line can be one overlong cell
        pass
    return rows, line_numbers


def _usual_width(rows: Grid) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width))


def _regularity(rows: Grid) -> tuple[bool, float, int]:
    width = _usual_width(rows) if rows else 0
    return width > 1, sum(len(row) == width for row in rows) / max(len(rows), 1), width


def find_header(rows: Grid) -> int:
    """The first row that names most columns. `rows` holds no empty row."""
    in_use = len({index for row in rows for index, cell in enumerate(row) if cell})
    width = min(in_use, _usual_width(rows))
    full = [index for index, row in enumerate(rows) if 2 * sum(map(bool, row)) > width]
    if not full:
        return 0
    # A title can be as wide as a narrow table. Then the header is the last row of words above the numbers.
    has_number = [any(_NUMBER.fullmatch(cell) for cell in row) for row in rows]
    first = full[0]
    for index in full[1:4]:
        numbers_below = has_number[index + 1 :]
        distinct_words = not has_number[index] and len(set(rows[index])) >= width and all(rows[index][1:width])
        if not (distinct_words and numbers_below and all(numbers_below) and len(rows[index]) >= len(rows[first])):
            break
        if len(rows[index]) == len(rows[first]) and all(rows[first]) and not has_number[first] and width > 2:
            break  # two full rows of words: the second is data, and its text is reported as such
        first = index
    return first


def is_total_row(cells: Sequence[object]) -> bool:
    """A word such as Total, then nothing but numbers and at least one gap."""
    texts = [str(cell).strip() for cell in cells if cell is not None and str(cell).strip()]
    return (
        0 < len(texts) < len(cells)
        and bool(_TOTAL.fullmatch(texts[0]))
        and not any(letter.isalpha() for text in texts[1:] if not _NUMBER.fullmatch(text) for letter in text)
    )
