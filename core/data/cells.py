"""From columns of text to typed columns, without losing what a model may need as text."""

import re
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.work import in_parallel

MISSING_WORDS = ("na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "nat", "?", "-", ".", "\\n")
_SAMPLE = 2000
_FEW_LEVELS = 200
_GAPS = "[ \u00a0\u202f']"
_SPELLINGS = {
    mark: rf"^[-+−]?((\d*|[1-9]\d{{0,2}}(([{other}]|{_GAPS})\d{{3}})+)([{mark}]\d*)?([eE][-+]?\d+)?|(?i:inf(inity)?))$"
    for mark, other in (".,", ",.")
}
_EITHER_WAY = r"^[-+−]?(\d{1,3}|[1-9]\d{0,2}[.,]\d{3})$"
_KEPT_AS_TEXT = r"^(0\d+|\d{16,})$"  # a code with its zeros, or an id too long for a float


def typed_frame(columns: dict[str, Any], separator: str, decimal: str | None) -> pd.DataFrame:
    """Type the Arrow columns, which are given up one by one to save memory. Typed ones pass as they are."""
    text = [column for column in columns.values() if pa.types.is_string(column.type)]
    shown = {mark for column in text for mark in _only_mark(column[:_SAMPLE])}
    del text
    file_mark = decimal or (shown.pop() if len(shown) == 1 else "." if separator == "," else None)
    names = list(columns)
    typed = list(in_parallel(lambda name: _typed(columns.pop(name), file_mark, separator), names))
    frame = pd.DataFrame({name: values for name, (values, _) in zip(names, typed)}, copy=False)
    # Among numbers, "NA" reads as a gap, but a model may know it as a category.
    if words := {name: word for name, (_, word) in zip(names, typed) if word}:
        frame.attrs["missing_words"] = words
    return frame


def _all_match(column: Any, pattern: str) -> bool:
    return pc.all(pc.match_substring_regex(column, pattern)).as_py() is not False


def _is_missing_word(column: Any) -> Any:
    return pc.is_in(pc.utf8_lower(column), pa.array(MISSING_WORDS))


def _marks(column: Any) -> list[str]:
    """The decimal marks under which every cell is a number."""
    cells = pc.utf8_trim_whitespace(column)
    cells = cells.filter(pc.invert(_is_missing_word(cells)))
    return [mark for mark, pattern in _SPELLINGS.items() if _all_match(cells, pattern)]


def _only_mark(column: Any) -> list[str]:
    marks = _marks(column)
    return marks if len(marks) == 1 else []


def _typed(column: Any, file_mark: str | None, separator: str) -> tuple[pd.Series, str | None]:
    if not pa.types.is_string(column.type):
        return column.to_pandas(), None
    if (file_mark == "." or _only_mark(column[:_SAMPLE]) == ["."]) and (plain := _plain_numbers(column)) is not None:
        return plain, None
    column = pc.utf8_trim_whitespace(column)
    column = pc.if_else(pc.equal(column, ""), None, column)
    if _marks(column[:_SAMPLE]):
        worded = _is_missing_word(column)
        words = pc.unique(column.filter(worded)).to_pylist()
        numbers = _spelt_numbers(pc.if_else(worded, None, column), file_mark, separator)
        one_kind_of_gap = len(words) + bool(column.null_count) <= 1
        if numbers is not None and (one_kind_of_gap or not _may_be_codes(numbers)):
            return numbers, words[0] if words and one_kind_of_gap else None
    if not column.null_count and _all_match(column, "^(?i:true|false)$"):
        return pc.equal(pc.utf8_lower(column), "true").to_pandas(), None
    return column.to_pandas(), None


def _may_be_codes(numbers: pd.Series) -> bool:
    known = numbers.dropna()
    return bool((known % 1 == 0).all()) and 0 < known.nunique() <= _FEW_LEVELS


def _plain_numbers(column: Any) -> pd.Series | None:
    try:
        column[:_SAMPLE].cast(pa.float64())  # a cast goes through the whole column before it fails
        numbers = column.cast(pa.float64()).to_pandas()
    except pa.ArrowInvalid:
        return None
    values = numbers.to_numpy()
    if numbers.isna().sum() != column.null_count:  # spelt "nan"
        return None
    if not all(((part.round() == part) | (part != part)).all() for part in (values[:_SAMPLE], values)):
        return numbers
    if pc.any(pc.match_substring_regex(pc.unique(column), _KEPT_AS_TEXT)).as_py():
        return None
    whole = not column.null_count and abs(values).max(initial=0) < 2**53 and _all_match(column[:_SAMPLE], r"^[-+]?\d+$")
    return numbers.astype("int64") if whole else numbers


def _spelt_numbers(column: Any, file_mark: str | None, separator: str) -> pd.Series | None:
    marks = [mark for mark, pattern in _SPELLINGS.items() if _all_match(column, pattern)]
    if not marks:
        return None
    mark = marks[0]
    if len(marks) == 2:  # 1,234 and 1.234 can each be read in two ways
        has = {each: pc.any(pc.match_substring(column, each)).as_py() for each in marks}
        usual = "," if has[","] and separator == ";" else "." if not has[","] and separator != ";" else None
        if not (file_mark or usual) and any(has.values()):
            return None
        mark = file_mark or usual or "."
    digits = pc.replace_substring_regex(column, f"[{'.' if mark == ',' else ','}]|{_GAPS}", "")
    return _plain_numbers(pc.replace_substring(pc.replace_substring(digits, mark, "."), "−", "-"))


def reads_two_ways(text: str) -> bool:
    return bool(re.match(_EITHER_WAY, text)) and not text.lstrip("-+−").isdigit()


def amounts(texts: list[str]) -> pd.Series | None:
    """The numbers in cells that all carry the same currency sign, or None."""
    for sign in "$£¥€₽":
        if texts and all(text.count(sign) == 1 and sign in (text.lstrip("-")[0], text[-1]) for text in texts):
            bare = pa.array([text.replace(sign, "").strip() for text in texts])
            return _spelt_numbers(bare, "." if sign in "$£¥" else None, "")
    return None
