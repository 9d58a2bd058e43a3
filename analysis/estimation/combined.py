"""The estimate of arithmetic on measurements. Where each lies in its interval, the result lies in this one."""

import ast
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from ...simulate.engine.store import Store
from ...simulate.errors import InputError
from ...simulate.formulas.formula import Formula
from ...simulate.formulas.printing import Number, as_float
from ...simulate.formulas.spans import Span
from ...simulate.kernels import Array
from ...simulate.theory.reals import Rounded, WorkingPrecision
from ..config.point import Point
from .derived import Difference, Quantile, Variance
from .estimator import Estimator
from .intervals import Estimate
from .language.combination import Combination
from .language.measurement import Measurement
from .statistic import NO_CONSTANTS, Constants, Limits, Statistic

FINEST = Fraction(1, 2**4096)  # an end that is nearer than this to 0 or 1 may be a stand-in, and moves out


def statistic_at(combination: Combination, point: Point, method: Callable[[Estimator], Estimator]) -> Statistic:
    """`method` may put another estimator in the place of one that stands for a mean by itself."""

    def of_term(term: tuple[Measurement, ...]) -> Statistic:
        first, *others = (Estimator.at(measurement, point) for measurement in term)
        measurement = first.measurement
        if others:
            return Difference(first, *others)
        if measurement.level:
            return Quantile(first, measurement.level)
        return Variance(first) if measurement.statistic == "Var" else method(first)

    terms = {name: of_term(term) for name, term in combination.terms.items()}
    is_one_term = combination.text in terms
    return terms[combination.text] if is_one_term else Combined(combination.formula, point, terms)


@dataclass(frozen=True)
class Combined(Statistic):
    formula: Formula
    point: Point
    terms: dict[str, Statistic]

    @property
    def parts(self) -> list[Estimator]:
        return [part for term in self.terms.values() for part in term.parts]

    @property
    def needs_all_values(self) -> bool:
        return any(term.needs_all_values for term in self.terms.values())

    def is_bounded(self, constants: Constants) -> bool:
        return all(term.is_bounded(constants) for term in self.terms.values())

    def check(self, constants: Constants) -> None:
        for term in self.terms.values():
            term.check(constants)
        if isinstance(self.formula.node, ast.Compare | ast.BoolOp):
            raise InputError(f"{self.formula.text} is true or false, not a number: study=claims gives a verdict on it")
        self.limits(None, constants)

    def exact(self, constants: Constants) -> Number | None:
        return self._value({name: term.exact(constants) for name, term in self.terms.items()}, constants)

    def limits(self, store: Store | None, constants: Constants = NO_CONSTANTS) -> Limits:
        return self._ends({name: term.limits(store, constants) for name, term in self.terms.items()}, constants)

    def estimate(self, store: Store, trials: int, confidence: float) -> Estimate:
        each = self._for_each(confidence)
        return self._of({name: term.estimate(store, trials, each) for name, term in self.terms.items()}, NO_CONSTANTS)

    def for_verdict(self, store: Store, trials: int, confidence: float, constants: Constants) -> Estimate:
        each = self._for_each(confidence)
        found = {name: term.for_verdict(store, trials, each, constants) for name, term in self.terms.items()}
        return self._of(found, constants)

    def influences(self, store: Store, trials: int) -> Array:
        """Those of each term, times the formula's slope in that term."""
        values = {name: term.estimate(store, trials, 0.5).value for name, term in self.terms.items()}
        middle, total = self._value(values, NO_CONSTANTS), np.zeros(trials)
        for name, term in self.terms.items():
            influences = term.influences(store, trials)
            step = Fraction(float(np.linalg.norm(influences))) / 100
            moved = self._value(values | {name: (values[name] or 0) + step}, NO_CONSTANTS)
            if step and middle is not None and moved is not None:
                total += influences * (as_float((moved - middle) / step) or 0)
        return total

    def _for_each(self, confidence: float) -> float:
        """Bonferroni's: the terms share their trials, so nothing is assumed of how their errors go together."""
        return 1 - (1 - confidence) / len(self.terms)

    def _of(self, found: dict[str, Estimate], constants: Constants) -> Estimate:
        def ends(of: Callable[[Estimate], Limits]) -> Limits:
            return self._ends({name: of(estimate) for name, estimate in found.items()}, constants)

        estimates, value = found.values(), self._value({name: each.value for name, each in found.items()}, constants)
        evidence = ", ".join(sorted({each.evidence for each in estimates}))
        doubt = "; ".join(dict.fromkeys(each.doubt for each in estimates if each.doubt))
        low, high = (
            (value, value) if evidence == "exact" and value is not None else ends(lambda each: (each.low, each.high))
        )
        combined = Estimate(value, low, high, ends(lambda each: each.range), evidence, doubt=doubt)
        combined = replace(
            combined, trials=min(each.trials for each in estimates), unknown=max(each.unknown for each in estimates)
        )
        if value is not None:
            return combined
        return replace(
            combined,
            possible=ends(lambda each: each.possible_values),
            doubt=doubt or "it is undefined at the estimates",
        )

    def _value(self, values: Mapping[str, Number | None], constants: Constants) -> Fraction | None:
        if not all(isinstance(value, Fraction) for value in values.values()):
            return None
        try:
            value = self.formula({**self.point.variables, **constants, **values})
        except InputError:  # it divides by an estimate of 0, or the like
            return None
        return Fraction(value) if isinstance(value, bool) else value

    def _ends(self, ends: Mapping[str, Limits], constants: Constants) -> Limits:
        def as_span(result: Any, work: WorkingPrecision) -> Span:
            if isinstance(result, list):
                raise ValueError("a list cannot be measured")
            return Span.of(result)

        spans = {name: Span(_outward(low, -1), _outward(high, 1)) for name, (low, high) in ends.items()}
        span = self.formula.evaluate({**self.point.variables, **constants, **spans}, as_span)
        return span.low, span.high


def _outward(end: Number, direction: int) -> Number:
    """A fraction on this side of a rounded number, whose distance from 0 and from 1 has 200 good bits."""
    if not isinstance(end, Rounded):
        return end if isinstance(end, float) and math.isinf(end) else Fraction(end)
    nearest = min(abs(end), abs(1 - end))
    moved = end + direction * max(nearest / 2**100, FINEST)
    return min(max(moved, Fraction(0)), Fraction(1)) if 0 < end < 1 else moved
