"""A row of a table while a study builds it: the keys of a point, and then `| {column: value}` for each result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from ....conf.schema import KEYS
from ....simulate.designs.registry import DESIGN_KEYS
from ....simulate.engine.experiment import name_of
from ...config.point import Point


@dataclass(frozen=True)
class Row:
    values: dict[str, Any]  # by their columns, in the order of the CSV file. None does not apply, or is not known
    typed: dict[str, str] = field(default_factory=dict)  # its keys as they were typed, such as {"N": "2*n"}
    variables: dict[str, Any] = field(default_factory=dict)  # the user's own, which may be named like a column
    doubts: dict[str, str] = field(default_factory=dict)  # the part of its remark that is about each column

    def __or__(self, later: Mapping[str, Any]) -> "Row":
        return Row({**self.values, **later}, self.typed, self.variables, self.doubts)

    def __ror__(self, earlier: Mapping[str, Any]) -> "Row":
        return Row({**earlier, **self.values}, self.typed, self.variables, self.doubts)

    def __getitem__(self, column: str) -> Any:
        return self.values[column]

    def typed_as(self, typed: dict[str, str]) -> "Row":
        return Row(self.values, typed, self.variables, self.doubts)

    def remarked(self, reasons: Mapping[str, str | None]) -> "Row":
        """Add a `remark` from the reasons to doubt some columns. Any other remark is on the first estimate."""
        doubts = {column: reason for column, reason in reasons.items() if reason}
        remark = "; ".join(dict.fromkeys(doubts.values())) or None
        return Row(self.values | {"remark": remark}, self.typed, self.variables, doubts)

    def without(self, *names: str) -> "Row":
        parts = self.values, self.typed, self.variables, self.doubts
        return Row(*({name: value for name, value in part.items() if name not in names} for part in parts))


def design_row(point: Point) -> Row:
    """Start a row with the point's design and variables."""
    return Row(point.design_columns, point.typed, point.variable_columns)


def cell_row(point: Point) -> Row:
    """Start a row with the point's design, its variables, and every other key that it uses and that can sweep."""
    others = [key for key in KEYS if key in point.axes and KEYS[key].many and key not in (*DESIGN_KEYS, *point.own)]
    values = {key: name_of(point.values[key]) for key in others}
    return design_row(point) | {key: float(x) if isinstance(x, Fraction) else x for key, x in values.items()}


def shared_row(rows: Sequence[Row]) -> Row:
    """Start a row that stands for several. A column in which they differ is empty."""

    def shared(parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
        return {key: x if all(each.get(key) == x for each in parts) else None for key, x in parts[0].items()}

    typed = {key: text for key, text in shared([row.typed for row in rows]).items() if text is not None}
    return Row(shared([row.values for row in rows]), typed, shared([row.variables for row in rows]))
