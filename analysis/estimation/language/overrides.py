"""Other values of keys, for a measurement or for one quantity: P(full_rank, field=F3), ratio(optimizer=nnls)."""

import ast
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from ....simulate.designs.entry_kind import EntryKind
from ....simulate.designs.registry import DESIGN_KEYS, OWN_KEYS
from ....simulate.errors import InputError, unknown
from ....simulate.formulas.formula import Formula
from ...config.axes import LAWS, NAMED, Axis, NumberAxis, make_axis
from ...config.keys import DENSITIES, TESTING, Keys
from ...config.point import Point

OVERRIDABLE = {*DESIGN_KEYS, *NAMED, *TESTING, "N", "seed", "budget", "noise", "element"}


@dataclass(frozen=True)
class Overrides:
    axes: dict[str, Axis] = field(default_factory=dict)  # each has one value at a point

    @staticmethod
    def read(call: Formula, keywords: list[ast.keyword], keys: Keys) -> "Overrides":
        axes = {}
        for keyword in keywords:
            key, formula = str(keyword.arg), call.part(keyword.value)
            if key not in OVERRIDABLE and key not in keys.variables:
                raise unknown(f"keyword in {call.text}", key, ["given", *sorted({*OVERRIDABLE, *keys.variables})])
            if key in axes:
                raise InputError(f"in {call.text}: {key} is given twice")
            text = _name(key, formula.word, keys) if key in (*NAMED, *LAWS) else formula.text
            axis = make_axis(key, [text], {"format": keys["format"]}, keys.variables)
            axis.require(keys.numbers)
            axes[axis.key] = axis
        return Overrides(axes)

    def __bool__(self) -> bool:
        return bool(self.axes)

    def __contains__(self, key: str) -> bool:
        return key in self.axes

    @property
    def formulas(self) -> list[tuple[str, Formula]]:
        """List each overridden number with its formula."""
        return [(key, axis.formulas[0]) for key, axis in self.axes.items() if isinstance(axis, NumberAxis)]

    def reads(self, variables: Collection[str]) -> list[str]:
        entries = self.axes.get("entries")
        fields = ["field"] if entries and entries.only_value({}) == "uniform" else []
        return [*fields, *(name for axis in self.axes.values() for name in axis.reads(variables))]

    def moved(self, point: Point) -> Point:
        """Return the point with these values in place of its own. Other keys keep their values."""
        if not self:
            return point
        moved = point
        if self.axes.keys() & set(DENSITIES):  # then the point's own density no longer decides the design
            moved = replace(moved.with_implied("p", point["p"]).with_implied("k", point["k"]), has_usual_p=False)
        elif "design" in self and point.has_usual_p and not point.pattern.takes_a_density() and point.pattern.density:
            moved = replace(moved.with_axis("p", point.pattern.density), has_usual_p=False)
        for key, axis in self.axes.items():
            moved = moved.with_axis(key, axis.only_value(point.variables))
        if "objective" in self and moved.values["objective"].n:
            moved = moved.with_implied("n", moved.values["objective"].n)
        if moved.has_usual_p:
            moved = moved.with_usual_p()
        # Of p and k, the one that follows from the other may have changed with it, or with n.
        follows = {key: moved.pattern.parameters[key] for key in DENSITIES if key not in moved.axes}
        return replace(moved, values=moved.values | {key: value for key, value in follows.items() if value is not None})

    def require_effect(self, moved: Point, read: Collection[str], text: str) -> None:
        """Refuse an override that changes nothing, since the answer would be that of another question."""
        read = {*read, *moved.read_by(*DESIGN_KEYS, *read)}
        for key in self.axes:
            if key in moved.own:
                has_effect = key in read
            elif key == "field":  # whatever takes no field is real
                has_effect = (
                    bool({key, "q"} & read)
                    or moved.design.entry_kind is EntryKind.ELEMENTS
                    or moved[key].characteristic == 0
                )
            elif key in DENSITIES:
                are_both_given = all(density in self for density in DENSITIES)
                is_taken = moved.pattern.takes(key) if are_both_given else moved.pattern.takes_a_density()
                has_effect = key in read or is_taken
            elif key in OWN_KEYS:
                has_effect = key in read or moved.takes(key)
            elif key == "entries":
                has_effect = moved.entries is not None
            else:
                has_effect = key in (*DESIGN_KEYS, "seed", *read)
            if not has_effect:
                raise InputError(f"in {text}: {key} is given, but nothing that is measured there depends on it")


def _name(key: str, word: str, keys: Keys) -> str:
    """Look up a name. A function from Python goes by the name that it has among the run's keys."""
    listed = keys.texts.get(key)
    return next((name for name in listed if name == word), word) if isinstance(listed, list) else word
