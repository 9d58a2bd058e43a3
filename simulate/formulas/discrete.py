"""Formulas on integers and events. Trials repeat few values, so each distinct one is computed once, and exactly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq

from ..kernels import Array
from ..theory.reals import WorkingPrecision
from .operand import Operand, Operation, apply
from .spans import Span


@dataclass(frozen=True)
class Discrete(Operand):
    rank = 2

    values: list[Any]  # numbers, truth values, or a `Span` where a trial leaves the value open
    codes: Array  # for each trial, its place among them

    @staticmethod
    def measured(values: Array, unknown: Span) -> "Discrete":
        """Wrap a whole number for each trial. NaN stands for some value within `unknown`."""

        def exact(value: float) -> Any:
            if isinstance(value, int) or math.isfinite(value):
                return fmpq(int(value))
            return unknown if math.isnan(value) else Span(value, value)

        distinct = np.unique(values)
        return Discrete([exact(value) for value in distinct.tolist()], np.searchsorted(distinct, values))

    @staticmethod
    def apply(work: WorkingPrecision, operation: Operation, arguments: Sequence[Any]) -> "Discrete":
        cases: list[list[Any]] = [[]]  # the distinct lists of arguments, and below each trial's place among them
        codes: Any = 0
        for argument in arguments:
            if not isinstance(argument, Discrete):
                cases = [[*case, argument] for case in cases]
                continue
            count = len(argument.values)
            pair_codes = codes * count + argument.codes  # of the case so far, and this argument's value
            pairs, codes = _renumbered(pair_codes, len(cases) * count)
            cases = [[*cases[pair // count], argument.values[pair % count]] for pair in pairs]
        return Discrete([_in_one_case(work, operation, case) for case in cases], codes)


def _renumbered(codes: Array, bound: int) -> tuple[list[int], Array]:
    """Return the codes that occur, and each trial's place among them. All codes are below `bound`."""
    if bound > len(codes):
        occurring, places = np.unique(codes, return_inverse=True)
        return occurring.tolist(), places
    occurs = np.bincount(codes, minlength=bound) > 0
    return np.flatnonzero(occurs).tolist(), (np.cumsum(occurs) - 1)[codes]


def _in_one_case(work: WorkingPrecision, operation: Operation, arguments: list[Any]) -> Any:
    try:
        return apply(work, operation, *arguments)
    except (ArithmeticError, ValueError):
        return Span.apply(work, operation, arguments)  # 1/0 and log(0) are infinite, and what is undefined is unknown
