"""The estimate of arithmetic on measurements. Where each lies in its interval, the result lies in this one."""

import ast
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np

from ...simulate.engine.store import CHUNK, Store
from ...simulate.errors import InputError
from ...simulate.formulas.formula import Formula
from ...simulate.formulas.printing import Number, as_float
from ...simulate.formulas.spans import Span
from ...simulate.formulas.vectors import in_floats
from ...simulate.kernels import Array
from ...simulate.theory.reals import Rounded, WorkingPrecision
from ..config.point import Point
from .derived import Difference, Quantile, Variance
from .intervals import Estimate, Limits
from .language.combination import Combination
from .language.measurement import Measurement
from .look import NO_CONSTANTS, Constants, Look
from .methods.delta import delta_margin
from .methods.method import Method, Purpose
from .methods.plain import APPROXIMATE
from .statistic import Mean, Statistic

FINEST = Fraction(1, 2**4096)  # an end that is nearer than this to 0 or 1 may be a stand-in, and moves out


def statistic_at(combination: Combination, point: Point) -> Statistic:
    """Make the statistic that was typed, with plain trials as its method until another is chosen."""

    def of_term(term: tuple[Measurement, ...]) -> Statistic:
        first, *others = (Mean.at(measurement, point) for measurement in term)
        if others:
            return Difference(first, *others)
        if level := term[0].level:
            return Quantile(first.variable, level)
        return Variance(first.variable) if term[0].statistic == "Var" else first

    terms = {name: of_term(term) for name, term in combination.terms.items()}
    is_one_term = combination.text in terms
    return terms[combination.text] if is_one_term else Combined(combination.formula, point, terms)


@dataclass(frozen=True)
class Combined(Statistic):
    formula: Formula
    point: Point
    terms: dict[str, Statistic]
    may_linearise: bool = False  # whether it takes the delta method where that applies

    @property
    def methods(self) -> list[Method]:
        return [method for term in self.terms.values() for method in term.methods]

    def with_methods_for(self, purpose: Purpose) -> Self:
        terms = {name: term.with_methods_for(purpose) for name, term in self.terms.items()}
        return replace(self, terms=terms, may_linearise=not purpose.is_for_verdict)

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

    def estimate(self, look: Look) -> Estimate:
        """Each term takes its own exact value for a verdict, so nothing is left to check here."""
        return self.from_trials(look)

    def from_trials(self, look: Look) -> Estimate:
        # The terms share their trials, so nothing is assumed of how their errors go together (Bonferroni).
        at_each = replace(look, confidence=1 - (1 - look.confidence) / len(self.terms))
        found = {name: term.estimate(at_each) for name, term in self.terms.items()}
        cautious = self._combine(found, look.constants)
        return self._linearised(cautious, found, look) or cautious

    def _linearised(self, cautious: Estimate, found: dict[str, Estimate], look: Look) -> Estimate | None:
        """Narrow the interval by the delta method, if every term is an average over plain trials without a doubt."""
        terms = self.terms.values()
        are_averages = all(each.reads_plain_trials for each in self.methods) and not self.needs_all_values
        if not (self.may_linearise and len(terms) > 1 and are_averages) or cautious.doubt or cautious.value is None:
            return None
        if any(variable.rare_jump(look.store)[0] for variable in self.variables):  # the influences do not show it
            return None
        numbers = self.point.variables

        def formula(rows: Array) -> Array:
            return in_floats(self.formula, numbers | dict(zip(self.terms, rows, strict=True)))

        influences = np.array([term.influences(look.store, min(look.trials, CHUNK)) for term in terms])
        values = np.array([as_float(each.value) for each in found.values()])
        margin = delta_margin(formula, values, influences, look)
        if margin is None:
            return None
        low, high = cautious.value - Fraction(margin), cautious.value + Fraction(margin)
        return replace(cautious, low=max(low, cautious.low), high=min(high, cautious.high), evidence=APPROXIMATE)

    def influences(self, store: Store, trials: int) -> Array:
        """Add the influences on each term, times the formula's slope in that term."""
        values = {name: term.estimate(Look(store, trials, 0.5)).value for name, term in self.terms.items()}
        middle, total = self._value(values, NO_CONSTANTS), np.zeros(trials)
        for name, term in self.terms.items():
            influences = term.influences(store, trials)
            step = Fraction(float(np.linalg.norm(influences))) / 100
            moved = self._value(values | {name: (values[name] or 0) + step}, NO_CONSTANTS)
            if step and middle is not None and moved is not None:
                total += influences * (as_float((moved - middle) / step) or 0)
        return total

    def _combine(self, found: dict[str, Estimate], constants: Constants) -> Estimate:
        def ends(of: Callable[[Estimate], Limits]) -> Limits:
            return self._ends({name: of(estimate) for name, estimate in found.items()}, constants)

        terms, value = found.values(), self._value({name: each.value for name, each in found.items()}, constants)
        evidence = ", ".join(sorted({each.evidence for each in terms}))
        doubt = "; ".join(dict.fromkeys(each.doubt for each in terms if each.doubt))
        is_exact = evidence == "exact"
        low, high = (value, value) if is_exact and value is not None else ends(lambda each: (each.low, each.high))
        return Estimate(
            value,
            low,
            high,
            ends(lambda each: each.range),
            evidence,
            trials=min(each.trials for each in terms),
            doubt=doubt or ("it is undefined at the estimates" if value is None else ""),
            possible=ends(lambda each: each.possible_values) if value is None else None,
            unknown=max(each.unknown for each in terms),
            is_reliable=all(each.is_reliable for each in terms),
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
        """Bound the formula by interval arithmetic, given the ends of each term."""

        def as_span(result: Any, work: WorkingPrecision) -> Span:
            if isinstance(result, list):
                raise ValueError("a list cannot be measured")
            return Span.of(result)

        spans = {name: Span(_outward(low, -1), _outward(high, 1)) for name, (low, high) in ends.items()}
        span = self.formula.evaluate({**self.point.variables, **constants, **spans}, as_span)
        return span.low, span.high


def _outward(end: Number, direction: int) -> Number:
    """Return a fraction on this side of a rounded number, whose distance from 0 and from 1 has 200 good bits."""
    if not isinstance(end, Rounded):
        return end if isinstance(end, float) and math.isinf(end) else Fraction(end)
    nearest = min(abs(end), abs(1 - end))
    moved = end + direction * max(nearest / 2**100, FINEST)
    return min(max(moved, Fraction(0)), Fraction(1)) if 0 < end < 1 else moved
