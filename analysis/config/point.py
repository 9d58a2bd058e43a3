"""One point of a grid."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

from ...conf.schema import KEYS
from ...simulate.designs.design import Design
from ...simulate.designs.entries import ENTRIES, keys_of, usual_p
from ...simulate.designs.registry import DESIGN_KEYS, OWN_KEYS, design_class, make_design
from ...simulate.engine.experiment import Labels, name_of
from ...simulate.formulas.formula import Formula, parse
from ...simulate.formulas.printing import as_float, format_exact
from .axes import names_read
from .keys import DENSITIES, SMALL_K

UNIFORM_P = parse("1-1/q")


class Repeated(str):
    """The text of a value that several items of a list gave. Its point belongs to the series of each."""

    texts: list[str]


def in_each_series(typed: Mapping[str, str], apart_from: Collection[str] = ()) -> list[dict[str, str]]:
    """Return the typed keys once for each choice among their repeated texts. A key set apart keeps its first."""
    choices = (x.texts if isinstance(x, Repeated) and key not in apart_from else [x] for key, x in typed.items())
    return [dict(zip(typed, texts, strict=True)) for texts in itertools.product(*choices)]


@dataclass(frozen=True, eq=False)
class Point:
    """A value for every key.

    `values` has them all: a whole number as an int, a real one as a Fraction, and a field or objective as such.
    `axes` has the keys that were given their values here. It lacks those that follow from others, as k may from p.
    Where a value came from a formula in other keys, such as N = 2*n, `axes` has that formula.
    """

    values: dict[str, Any]
    axes: dict[str, Formula | None]
    own: frozenset[str] = frozenset()  # the names of the user's variables
    has_usual_p: bool = False  # whether no density was given
    repeats: dict[str, Sequence[Formula | None]] = field(default_factory=dict)  # as `axes`, for a value given again

    def __getitem__(self, key: str) -> Any:
        """Return a key's value. An objective or a plug-in comes bound to the values that it reads."""
        value = self.values[key]
        if not hasattr(value, "reads"):
            return value
        if key not in self._bound:
            self._bound[key] = self._with_values(value, self.values if key in DESIGN_KEYS else self.variables)
        return self._bound[key]

    def get(self, key: str) -> Any:
        """Return the value of a study's key, or None if it has none, or if a variable has its name."""
        return self[key] if key in self.values and key not in self.own else None

    @cached_property
    def _bound(self) -> dict[str, Any]:
        return {}

    def bound(self, varying: Any) -> Any:
        return self._with_values(varying, self.variables)

    def _with_values(self, varying: Any, values: dict[str, Any]) -> Any:
        return varying.bound({name: values.get(name) for name in varying.reads(self.own)})

    def read_by(self, *keys: str) -> set[str]:
        """Return the names that the plug-ins, objectives and laws under these keys read."""
        return {name for key in keys for name in names_read(self.values.get(key), self.own)}

    @cached_property
    def pattern(self) -> Design:
        """The design of zeros and ones."""
        taken = design_class(self.values["design"]).own_keys
        given = {key: self[key] for key in (*DENSITIES, *taken) if key in self.axes}
        return make_design(self["design"], self["n"], N=self.get("N"), **given)

    @cached_property
    def design(self) -> Design:
        own = {key: self[key] for key in keys_of(self.entries) if self.get(key) is not None}
        return ENTRIES[self.entries or "binary"](self.pattern, self.get("field"), **own)

    @property
    def entries(self) -> str | None:
        return self.get("entries") if design_class(self.values["design"]).takes_entries() else None

    def takes(self, key: str) -> bool:
        """Tell whether the design or its entries take this key."""
        return self.pattern.takes(key) or key in keys_of(self.entries)

    @cached_property
    def variables(self) -> dict[str, Any]:
        """The values that formulas read."""
        density = self.pattern.density if self._p_is_the_density else None
        return self.values if density is None else self.values | {"p": density}

    @property
    def _p_is_the_density(self) -> bool:
        return not self.pattern.takes_a_density() and "p" not in self.axes

    @property
    def idle_keys(self) -> set[str]:
        """The keys that make no difference here, since the design does not take them."""
        used = {key for key in (*DENSITIES, *OWN_KEYS) if self.takes(key)} | self.read_by(*DESIGN_KEYS)
        given = [key for key in DENSITIES if key in self.axes]
        if len(given) == 1 and used & set(DENSITIES):  # the density that it takes follows from that one
            used.update(given)
        return {*DENSITIES, *OWN_KEYS} - used - self.own

    @property
    def identity(self) -> tuple[Any, ...]:
        """A tuple that is equal for points that ask the same, as p = 0.29 and 0.3 do if they give one k."""
        others = (key for key in self.axes if key not in DESIGN_KEYS or key in self.own)
        return (
            self.pattern,
            self.entries,
            *map(self.get, keys_of(self.entries)),
            *(name_of(self.values[key]) for key in others),
        )

    def with_axis(
        self, key: str, value: Any, formula: Formula | None = None, repeats: Sequence[Formula | None] = ()
    ) -> Self:
        size = {"q": value.size} if key == "field" and "q" not in self.own else {}
        values, axes = self.values | {key: value} | size, self.axes | {key: formula}
        all_repeats = self.repeats | {key: repeats} if repeats or key in self.repeats else self.repeats
        return type(self)(values, axes, self.own, self.has_usual_p, all_repeats)

    def with_implied(self, key: str, value: Any) -> Self:
        axes = {axis: formula for axis, formula in self.axes.items() if axis != key}
        return replace(self, values=self.values | {key: value}, axes=axes)

    def with_usual_p(self) -> Self:
        """Set p to 1/2, or to what makes entries=uniform a uniform matrix, or to None if the design takes none."""
        point, entries = replace(self, has_usual_p=True), self.get("entries")
        if not design_class(self.values["design"]).takes_a_density():
            return point.with_implied("p", None)
        return point.with_axis("p", usual_p(entries, self.get("field")), UNIFORM_P if entries == "uniform" else None)

    def can_sweep(self, key: str) -> bool:
        return key in self.own or KEYS[key].many

    @cached_property
    def typed(self) -> dict[str, str]:
        """The axes as they were typed, such as {"n": "32", "N": "2*n"}, for titles and legends."""
        idle = self.idle_keys
        return {key: self._text(key) for key in self.axes if self.can_sweep(key) and key not in idle}

    @property
    def typed_with_plain_k(self) -> dict[str, str]:
        """The typed axes, with the value of the default k in place of its formula."""
        return self.typed | {"k": str(self["k"])} if self.typed.get("k") == SMALL_K else self.typed

    def _text(self, key: str) -> str:
        texts = list(dict.fromkeys(self._as_given(key, each) for each in (self.axes[key], *self.repeats.get(key, ()))))
        if len(texts) == 1:
            return texts[0]
        repeated = Repeated(texts[0])
        repeated.texts = texts
        return repeated

    def _as_given(self, key: str, formula: Formula | None) -> str:
        value = self.values[key]
        if formula:
            return formula.text
        if isinstance(value, bool):
            return str(value).lower()
        return format_exact(value) if isinstance(value, int | Fraction) else str(name_of(value))

    @property
    def _densities_beside_the_design(self) -> list[str]:
        """The densities that a plug-in or a law reads. A table shows them as given, whatever the design takes."""
        return [key for key in DENSITIES if key in self.read_by(*DESIGN_KEYS)]

    @property
    def design_columns(self) -> Labels:
        keys = [key for key in DESIGN_KEYS if key in ("design", "n", *DENSITIES) or self.values.get(key) is not None]
        columns = {key: None for key in keys if key not in self.own} | self.pattern.labels
        columns |= {key: _in_a_table(self[key]) for key in self._densities_beside_the_design}
        if self.entries:
            columns |= {key: self.design.labels[key] for key in keys_of(self.entries)} | {"entries": self.entries}
        return columns

    @property
    def variable_columns(self) -> Labels:
        return {key: _in_a_table(self[key]) for key in self.axes if key in self.own}


def _in_a_table(number: int | Fraction) -> int | float | None:
    return int(number) if number.denominator == 1 and -(2**63) < number < 2**63 else as_float(Fraction(number))


class QuestionPoint(Point):
    """A point of a question that a user types. For a design that takes k, formulas see its true density as p.

    They may read p and k whatever the design takes, so points that differ in either stay apart.
    """

    @property
    def _p_is_the_density(self) -> bool:
        return not self.pattern.takes("p") and (self.pattern.takes("k") or "p" not in self.axes)

    @property
    def _densities_beside_the_design(self) -> list[str]:
        given = [] if self.pattern.takes_a_density() else [key for key in DENSITIES if key in self.axes]
        return [*super()._densities_beside_the_design, *given]

    @property
    def idle_keys(self) -> set[str]:
        return set()

    @property
    def identity(self) -> tuple[Any, ...]:
        return tuple(name_of(self.values[key]) for key in self.axes)
