"""Bounds on a formula's value, from bounds on the quantities in it.

Arithmetic on spans forgets that two mentions of a quantity have the same value, so its bounds depend on the spelling:
for x in [0, 8], x − 2·floor(x/2) gets [−8, 8]. Where the quantities take few whole values, each is tried instead.
"""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from ..errors import InputError
from .discrete import Discrete
from .formula import Formula
from .spans import Span

MOST_CASES = 2048


def range_of(formula: Formula, values: Mapping[str, Any], whole: Collection[str]) -> Span:
    """Bound the formula. `values` has numbers and spans, and `whole` names the spans that hold only whole numbers."""
    needed = tuple((name, values[name]) for name in formula.names if name in values)
    return _range_of(formula, needed, frozenset(whole))


@lru_cache(maxsize=4096)
def _range_of(formula: Formula, values: tuple[tuple[str, Any], ...], whole: frozenset[str]) -> Span:
    scope = dict(values)
    counted = {name: span for name, span in values if name in whole}
    cases = math.prod(span.high - span.low + 1 for span in counted.values())
    if 0 < cases <= MOST_CASES and formula.text not in scope:
        grids = np.meshgrid(*(np.arange(math.ceil(x.low), math.floor(x.high) + 1) for x in counted.values()))
        each_case = {name: Discrete.measured(grid.ravel(), Span()) for name, grid in zip(counted, grids, strict=True)}
        with suppress(InputError):  # a case that no trial may ever reach can need too much precision
            return formula.evaluate(scope | each_case, lambda result, work: _around(result))
    return formula.evaluate(scope, lambda result, work: Span.of(result))


def _around(result: Any) -> Span:
    return Span.around([Span.of(value) for value in (result.values if isinstance(result, Discrete) else [result])])
