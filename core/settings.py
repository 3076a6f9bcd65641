"""What the analyst has set that changes the figures or their wording."""

from dataclasses import dataclass
from typing import Any

from core import words
from core.data.groups import Condition
from core.data.values import key_of

REFERENCE_KINDS = ("all", "unflagged", "near", "condition", "file")


@dataclass(frozen=True)
class Reference:
    """The rows that a case is compared with."""

    kind: str = "all"
    condition: Condition | None = None
    file_sha256: str | None = None

    def __post_init__(self) -> None:
        if self.kind not in REFERENCE_KINDS or (self.kind == "condition") != (self.condition is not None):
            raise ValueError(f"there is no reference of the kind {self.kind}")

    def __str__(self) -> str:
        return {
            "all": "all rows",
            "unflagged": "the rows that model A does not flag",
            "near": "the tenth of the rows nearest to the threshold",
            "condition": f"the rows where {self.condition}",
            "file": "the rows of a second file",
        }[self.kind]


@dataclass(frozen=True)
class Names:
    """The user's own words for columns and for coded values."""

    columns: tuple[tuple[str, str], ...] = ()
    codes: tuple[tuple[str, str, str], ...] = ()

    def column(self, name: str) -> str:
        return dict(self.columns).get(name, name)

    def value(self, column: str, value: Any) -> str:
        named = (shown for name, code, shown in self.codes if name == column and key_of(code) == key_of(value))
        return next(named, None) or words.cell(value)

    def range(self, condition: Condition) -> str:
        return condition.range_text(lambda code: self.value(condition.column, code))

    def where(self, *conditions: Condition) -> str:
        return " and ".join(f"{self.column(each.column)} is {self.range(each)}" for each in conditions)


@dataclass(frozen=True)
class Settings:
    threshold: float | None = None  # None leaves each model its own rule
    false_positive_cost: float = 1.0
    false_negative_cost: float = 5.0
    capacity: float | None = None
    reference: Reference = Reference()
    merged: tuple[tuple[str, tuple[str, ...]], ...] = ()
    names: Names = Names()
    group_column: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        amounts = (self.false_positive_cost, self.false_negative_cost, self.capacity or 0, self.seed)
        if not (0 <= (self.threshold or 0) <= 1 and all(0 <= each < 1e18 for each in amounts)):
            raise ValueError("the threshold must be from 0 to 1, and costs, capacity and seed must not be negative")
