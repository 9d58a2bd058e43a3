"""One point of a grid."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

from ...conf.schema import KEYS, VARIABLE
from ...simulate.designs.design import Design
from ...simulate.designs.registry import DESIGN_KEYS, OWN_KEYS, make_design
from ...simulate.engine.experiment import Labels, name_of
from ..formulas.formula import Formula
from ..formulas.printing import format_exact

DENSITIES = "p", "k"


@dataclass(frozen=True, eq=False)
class Point:
    """`values` has every key: a whole number as an int, a real one as a Fraction, and a field or objective as such.

    `axes` has the keys that were given their values here. It lacks those that follow from others, as k may from p.
    Where a value came from a formula in other keys, such as N = 2*n, `axes` has that formula.
    """

    values: dict[str, Any]
    axes: dict[str, Formula | None]

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def get(self, key: str) -> Any:
        return self.values.get(key)

    @cached_property
    def design(self) -> Design:
        given = {key: self[key] for key in (*DENSITIES, *OWN_KEYS) if key in self.axes}
        return make_design(self["design"], self["n"], **given)

    @property
    def variables(self) -> dict[str, Any]:
        """What formulas see."""
        return self.values

    @property
    def idle_keys(self) -> set[str]:
        """The keys that make no difference here, since the design does not take them."""
        used = {key for key in (*DENSITIES, *OWN_KEYS) if self.design.takes(key)}
        given = [key for key in DENSITIES if key in self.axes]
        if len(given) == 1 and used & set(DENSITIES):  # the density that it takes follows from that one
            used.update(given)
        return {*DENSITIES, *OWN_KEYS} - used

    @property
    def identity(self) -> tuple[Any, ...]:
        """Equal for points that ask the same. Two densities may give one design, as p = 0.29 and 0.3 give one k."""
        return self.design, *(name_of(self[key]) for key in self.axes if key not in DESIGN_KEYS)

    def with_axis(self, key: str, value: Any, formula: Formula | None = None) -> Self:
        return self._with(key, value, self.axes | {key: formula})

    def with_implied(self, key: str, value: Any) -> Self:
        return self._with(key, value, {axis: self.axes[axis] for axis in self.axes if axis != key})

    def _with(self, key: str, value: Any, axes: dict[str, Formula | None]) -> Self:
        point = type(self)(self.values | {key: value}, axes)
        if key not in DESIGN_KEYS and "design" in vars(self):  # making it again would read a plug-in's files again
            vars(point)["design"] = self.design
        return point

    @cached_property
    def at(self) -> dict[str, str]:
        """The axes as text, such as {"n": "32", "N": "2*n"}, for titles and legends."""
        idle = self.idle_keys
        return {key: self._text(key) for key in self.axes if KEYS.get(key, VARIABLE).many and key not in idle}

    def _text(self, key: str) -> str:
        if formula := self.axes[key]:
            return formula.text
        return format_exact(self[key]) if isinstance(self[key], int | Fraction) else str(name_of(self[key]))

    @property
    def columns(self) -> Labels:
        """The design's columns of a table."""
        return {key: None for key in DESIGN_KEYS if self.get(key) is not None} | self.design.labels

    @property
    def labels(self) -> dict[str, Any]:
        """The start of a table's row. `at` is for the figures, and is left out of the files."""
        return {"at": self.at, **self.columns}


class QuestionPoint(Point):
    """A point of a question that a user types. For a design that takes no p, formulas see its true density as p.

    They may read p and k whatever the design takes, so points that differ in either stay apart.
    """

    @property
    def variables(self) -> dict[str, Any]:
        return self.values if self.design.takes("p") else self.values | {"p": self.design.density}

    @property
    def idle_keys(self) -> set[str]:
        return set()

    @property
    def identity(self) -> tuple[Any, ...]:
        return tuple(name_of(self[key]) for key in self.axes)
