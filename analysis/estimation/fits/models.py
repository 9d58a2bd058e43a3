"""`fit=`: which names of a typed law are its parameters, and which points each of its fits takes."""

import ast
import copy
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from ....conf.schema import KEYS
from ....simulate import limits
from ....simulate.engine.store import Store
from ....simulate.errors import InputError, prefix_errors
from ....simulate.formulas.arithmetic import CONSTANTS
from ....simulate.formulas.formula import Formula
from ....simulate.formulas.printing import as_float, show
from ....simulate.formulas.vectors import exact_if_constant, in_floats
from ....simulate.kernels import Array
from ...config.keys import DENSITIES, Keys
from ...config.point import in_each_series
from .correlations import correlations
from .datum import Datum, errors_to_weigh_by
from .least_squares import FittedLaw, Points, fit
from .problem import FitProblem
from .search import ParameterSearch, linear_parameters

NEAR_ONE, LEAST_FLOAT = 1e-9, 1e-307  # the least distance from 1 that a fit sees: of the values, and of 1 less them


@dataclass(frozen=True, eq=False)
class Place:
    """Where an estimate lies, and what it is of."""

    of: str
    typed: dict[str, str]  # its keys as they were typed, such as N = 2*n. They tell the series apart
    values: dict[str, Any]  # of the keys that a law can read
    labels: Any  # what a table says of it, which no fit reads


@dataclass(frozen=True)
class Model:
    """A law, and the places that share its parameters."""

    law: Formula
    parameters: list[str]
    places: list[Place]
    series: dict[str, str]  # the keys that the law does not use, as they were typed

    def scope(self, places: Sequence[Place]) -> dict[str, Array]:
        names = [name for name in self.law.names if self.places[0].values.get(name) is not None]
        return {name: np.array([as_float(place.values[name]) for place in places]) for name in names}

    def values_at(self, places: Sequence[Place]) -> Callable[[Array], Array]:
        """Return the function from rows of parameters to rows of the law's values at these places."""
        scope = {name: exact_if_constant(values) for name, values in self.scope(places).items()}

        def law(rows: Array) -> Array:
            parameters = {name: rows[:, [place]] for place, name in enumerate(self.parameters)}
            return np.broadcast_to(in_floats(self.law, scope | parameters), (len(rows), len(places)))

        return law

    def _parts_at(self, places: Sequence[Place]) -> list[Array]:
        """Evaluate the parts of the law that have no parameter, such as log(n) and 1e-12."""
        scope, parts = self.scope(places), []
        for part in (self.law.part(node) for node in ast.walk(self.law.node) if isinstance(node, ast.expr)):
            with suppress(InputError):  # it reads a parameter, or is no number
                parts.append(np.ravel(in_floats(part, scope)))
        return [part for part in parts if np.isfinite(part).all()]

    def _fit(self, places: Sequence[Place], data: Sequence[Datum], names: list[str], store: Store) -> FittedLaw:
        y, own, shared = np.array([(each.value, each.error, each.shared) for each in data], float).T
        is_spread, is_sampled = np.array([each.is_spread for each in data]), own > 0
        errors = np.hypot(own := errors_to_weigh_by(y, own), shared)
        own, common = own / errors, shared / errors
        together = np.outer(own, own) * correlations([each.sampled for each in data], store) + np.outer(common, common)
        in_logarithms = all(each.is_of_a_tail for each in data) and bool((y > 0).all())
        points = Points(names, together, is_sampled & is_spread, is_sampled & ~is_spread, in_logarithms)
        growth = np.array([each.growth for each in data])
        problem = FitProblem(self.values_at(places), len(self.parameters), y, errors, growth)
        search = ParameterSearch(problem, linear_parameters(self.law, self.parameters), self._parts_at(places))
        if in_logarithms:
            search = ParameterSearch(problem.in_logarithms(), np.zeros(problem.count, bool), [*search.parts, y])
        return fit(search, points, float(self.places[0].values["confidence"]))

    def fitted(self, data: dict[Place, Datum | None], store: Store) -> FittedLaw:
        """Fit the law. For one that reads 1 − x, fit x to 1 less the points, since floats near 1 have few digits."""
        valued = {place: datum for place in self.places if (datum := data[place])}
        rest = _taken_from_one(self.law) if any(datum.value > 0.5 for datum in valued.values()) else None
        known = {place: x for place, x in valued.items() if not x.is_taken_for_one(LEAST_FLOAT if rest else NEAR_ONE)}
        if known:
            model = replace(self, law=rest or self.law)
            points = [datum.complement() if rest else datum for datum in known.values()]
            found = model._fit(list(known), points, [show(datum.value) for datum in known.values()], store)
        else:
            found = FittedLaw.blank(len(self.parameters), "no point is left to fit")
        if left_out := len(self.places) - len(valued):
            found = found.with_remark(f"{left_out} of {len(self.places)} points have no value, and are left out")
        if left_out := len(valued) - len(known):
            remedy = "" if rest else ": write the law as 1 - …"
            found = found.with_remark(
                f"{left_out} of {len(self.places)} points are too near 1, and are left out{remedy}"
            )
        if doubtful := sum(datum.is_doubtful for datum in known.values()):
            found = found.with_remark(f"{doubtful} of {len(self.places)} points have a doubtful interval")
        return found


def _taken_from_one(law: Formula) -> Formula | None:
    """Return 1 less the law, without a subtraction from 1, if the law is a sum whose first term is 1."""
    whole = first = copy.deepcopy(law.node)
    while isinstance(first, ast.BinOp) and isinstance(first.op, ast.Add | ast.Sub):
        first = first.left
    if first is whole or not (isinstance(first, ast.Constant) and first.value == 1):
        return None
    first.value = Fraction(0)  # type: ignore[assignment]
    return law.part(ast.copy_location(ast.UnaryOp(ast.USub(), whole), whole))


def variables_in(laws: Sequence[Formula], keys: Keys) -> list[str]:
    return [name for law in laws for name in law.names if name in keys.variables]


def models(laws: Sequence[Formula], places: Sequence[Place], keys: Keys) -> list[Model]:
    """Make a model for each law and series, and raise their mistakes before any trial. `keys` are the study's."""
    found = []
    for law in laws:
        read = [name for name in law.names if _is_a_key(name, places, keys)]
        parameters = [name for name in law.names if name not in read and name not in CONSTANTS]
        with prefix_errors("fit"):
            law.require([*read, *parameters])
            limits.require_at_most("the number of parameters", len(parameters), limits.FIT_PARAMETERS)
            for (_, *series), group in _groups(read, places, keys).items():
                limits.require_at_most("the number of points", len(group), limits.FIT_POINTS)
                found.append(_checked(Model(law, parameters, group, dict(series)), read))
    return found


def _is_a_key(name: str, places: Sequence[Place], keys: Keys) -> bool:
    """Tell a key or variable from a parameter. A newer key that the run does not use, such as df, is a parameter."""
    is_idle = name not in keys.typed and all(place.values.get(name) is None for place in places)
    return name in keys.variables or (name in keys.numbers and not (is_idle and name in KEYS and KEYS[name].yields))


def _checked(model: Model, read: list[str]) -> Model:
    for name in read:
        if any(place.values.get(name) is None for place in model.places):
            raise InputError(f"in {model.law.text}: {name} is a key that has no value here, so it cannot be fitted")
    model.values_at(model.places)(np.ones((1, len(model.parameters))))
    return model


def _groups(read: list[str], places: Sequence[Place], keys: Keys) -> dict[tuple[Any, ...], list[Place]]:
    """Group the places into series. Each value of a key that the law does not use has a series of its own."""
    used = _used_keys(read, places, keys)
    groups: dict[tuple[Any, ...], list[Place]] = {}
    for place in places:
        for others in in_each_series({key: text for key, text in place.typed.items() if key not in used}):
            groups.setdefault((place.of, *others.items()), []).append(place)
    return groups


def _used_keys(read: list[str], places: Sequence[Place], keys: Keys) -> Collection[str]:
    """Find the keys that a law uses. One in N = 2*n uses n too, and one in p uses k, unless both are given."""
    used = set(read)
    if used & set(DENSITIES) and not all(keys.typed.get(key) for key in DENSITIES):
        used.update(DENSITIES)
    if "q" in used - keys.variables:
        used.add("field")
    is_single = {key: len({place.typed.get(key) for place in places}) == 1 for key in used}
    return used | keys.reached(key for key in used if is_single[key] and keys.schema(key).is_number)
