"""Checking a report: it is written again from its inputs, and what a reader sees in the two is compared."""

import json
import math
from difflib import SequenceMatcher
from html.parser import HTMLParser
from typing import Any

from core import words
from core.errors import InputError
from core.files import File
from core.review.document import Review, from_json
from core.study import Study
from core.work import Progress
from ui.report.writing import FORMAT_VERSION, Made, write_report

_MOST_LISTED = 10


class _Content(HTMLParser):
    """Each line of text and each chart, with the heading that it stands under."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self.lines: list[tuple[str, str]] = []
        self.charts: list[tuple[str, str]] = []
        self.record = self._heading = self._line = self._inside = ""
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag in ("script", "style"):
            self._inside = given.get("id") or tag
        if figure := given.get("data-figure"):
            self.charts.append((self._heading, figure))

    def handle_data(self, data: str) -> None:
        if self._inside == "record":
            self.record += data
        elif not self._inside:
            self._line += data

    def handle_endtag(self, tag: str) -> None:
        self._inside, text = "", " ".join(self._line.split())
        if tag in ("td", "th"):
            self._line += " | "
        elif tag in ("p", "tr", "h1", "h2", "title", "div", "html") and text:
            self._heading, self._line = text if tag == "h2" else self._heading, ""
            self.lines.append((self._heading, text.rstrip(" |")))


def read_report(file: File) -> tuple[str, Review, Made]:
    page = file.content.decode(errors="replace").replace("\r\n", "\n")
    try:
        record = json.loads(_Content(page).record)
        if record["version"] != FORMAT_VERSION:
            raise InputError(f"{file.name} is a report of version {record['version']}, which needs a newer Lossfall.")
        return (
            page,
            from_json(json.dumps(record["review"]).encode(), file.name),
            Made(record["date"], dict(record["versions"])),
        )
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file.name} is not a Lossfall report, or it is cut short.") from error


def _first_difference(theirs: Any, ours: Any) -> tuple[Any, Any] | None:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return _first_difference(sorted(theirs.items()), sorted(ours.items()))
    if isinstance(theirs, list | tuple) and isinstance(ours, list | tuple) and len(theirs) == len(ours):
        return next(filter(None, map(_first_difference, theirs, ours)), None)
    numbers = isinstance(theirs, int | float) and isinstance(ours, int | float)
    return (
        None
        if (math.isclose(theirs, ours, rel_tol=1e-6, abs_tol=1e-12) if numbers else theirs == ours)
        else (theirs, ours)
    )


def _quoted(lines: list[tuple[str, str]]) -> str:
    return f"“{words.shortened(' '.join(text for _, text in lines), 400)}”" if lines else "nothing"


def report_differences(page: str, study: Study, review: Review, made: Made, progress: Progress) -> list[str]:
    if any(not 0 <= pin.row < len(study.table) for pin in review.pins):
        return ["The report pins a row that the table does not have."]
    again = write_report(study, review, progress, made)
    theirs, ours, found = _Content(page), _Content(again), []
    for change, start, stop, our_start, our_stop in SequenceMatcher(
        None, theirs.lines, ours.lines, autojunk=False
    ).get_opcodes():
        if change != "equal":
            said, computed = theirs.lines[start:stop], ours.lines[our_start:our_stop]
            found.append(
                f"Under “{(said or computed)[0][0]}”, the report says {_quoted(said)}, but the inputs give"
                f" {_quoted(computed)}."
            )
    if len(theirs.charts) != len(ours.charts):
        found.append(f"The report has {len(theirs.charts)} charts, but the inputs give {len(ours.charts)}.")
    for (heading, drawn), (_, computed_chart) in zip(theirs.charts, ours.charts):
        try:
            pair = _first_difference(json.loads(drawn), json.loads(computed_chart))
        except ValueError:
            pair = ("damaged content", "a chart")
        if pair:
            found.append(
                f"Under “{heading}”, a chart has {str(pair[0])[:80]}, but the inputs give {str(pair[1])[:80]}."
            )
    # Styles and scripts could change what a reader sees, but other library versions write other ones.
    same_versions = made.versions == Made.now(study).versions
    if not found and same_versions and _frame(page) != _frame(again):
        found.append("The figures match, but the report's layout or scripts have been changed.")
    if len(found) > _MOST_LISTED:
        found[_MOST_LISTED:] = [f"There are {len(found) - _MOST_LISTED} more differences."]
    if found and not same_versions:
        found.append("The report was made with other versions, which its section “Method and inputs” lists.")
    return found


def _frame(page: str) -> list[str]:
    """All but the charts' numbers, whose last digits depend on the processor."""
    first, *rest = page.replace("\r\n", "\n").split('data-figure="')
    return [first, *(part.partition('"')[2] for part in rest)]
