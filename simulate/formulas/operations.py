"""The one table of the operators and functions of formulas. Each row has all four forms of an operation.

exact    on rationals and balls
span     on a number known only to lie between two ends. It must hold every value that the exact form can give there
floats   on a trial's floats, each with a bound on its rounding error
array    on plain floats, for fits and drawn lines. It may fill in between whole numbers, as `factorial` does
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from flint import arb, fmpq

from ..libraries import special
from ..theory.reals import WorkingPrecision
from . import arithmetic as exact
from . import floats, spans
from .operand import COMPARISONS, Operation, apply
from .spans import Span, monotone

EULER_FACTORS = np.arange(1, 4000)  # enough up to 0.99


def _special(name: str, *arguments: Any) -> Any:
    return getattr(special, name)(*arguments)  # looked up at the call, or the table below would load scipy


def _computed(name: str, work: WorkingPrecision, *arguments: Any) -> Any:
    return apply(work, OPERATIONS[name], *arguments)


def _span_of_floor_division(work: WorkingPrecision, _: Operation, x: Span, y: Span) -> Any:
    return _computed("floor", work, _computed("/", work, x, y))


def _span_of_remainder(work: WorkingPrecision, _: Operation, x: Span, y: Span) -> Span:
    """A remainder is x − y·⌊x/y⌋, and also lies between 0 and y."""
    if y.low <= 0 <= y.high:
        return Span()
    spelt_out = _computed("-", work, x, _computed("*", work, y, _computed("//", work, x, y)))
    return Span.between(max(spelt_out.low, min(0, y.low)), min(spelt_out.high, max(0, y.high)))


def _span_of_log(work: WorkingPrecision, log: Operation, x: Span, base: Span | None = None) -> Any:
    if base is None:
        return monotone(np.log)(work, log, x)
    return _computed("/", work, apply(work, log, x), apply(work, log, base))


def _comparison(name: str, array: Callable[..., Any]) -> Operation:
    signs = COMPARISONS[name]
    on_spans, on_floats = partial(spans.compare, signs), partial(floats.compare, signs)
    return Operation(name, (2,), lambda work, x, y: work.sign(x - y) in signs, on_spans, on_floats, array)


def _log_of_arrays(x: Any, base: Any = np.e) -> Any:
    return np.log(x) / np.log(base)


def _only_at_infinity(x: float) -> float:
    """Return the limit of a function that grows without bound. Where a finite argument failed, nothing is known."""
    return x if x == math.inf else math.nan


def _is_gamma_monotone(x: Span) -> bool:
    """Γ falls from its pole at 0 to its least value at 1.4616…, and rises from there."""
    return x.low == x.high or x.low > 1.462 or (x.low > 0 and x.high < 1.461)


# fmt: off
_TABLE = (
    Operation("+", (2,), lambda work, x, y: x + y, monotone(np.add), floats.add, np.add),
    Operation("-", (2,), lambda work, x, y: x - y, monotone(np.subtract), floats.subtract, np.subtract),
    Operation("*", (2,), lambda work, x, y: x * y, monotone(lambda x, y: x * y if x and y else 0),
              floats.multiply, np.multiply),
    Operation("/", (2,), exact.divide, monotone(np.divide, where=lambda x, y: y.low >= 0 or y.high < 0),
              floats.divide, np.divide),
    Operation("//", (2,), exact.floor_divide, _span_of_floor_division, floats.floor_divide, np.floor_divide),
    Operation("%", (2,), lambda work, x, y: x - y * exact.floor_divide(work, x, y), _span_of_remainder,
              floats.remainder, np.mod),
    Operation("**", (2,), exact.power, spans.power, floats.power, np.power),
    Operation("if", (3,), lambda work, truth, x, y: x if truth == 1 else y, spans.choose, floats.choose, np.where),
    _comparison("<", np.less), _comparison("<=", np.less_equal), _comparison("==", np.equal),
    _comparison(">", np.greater), _comparison(">=", np.greater_equal), _comparison("!=", np.not_equal),

    Operation("abs", (1,), lambda work, x: abs(x), lambda work, _, x: abs(x), floats.absolute, np.abs),
    Operation("ceil", (1,), lambda work, x: fmpq(-work.floor(-x)), monotone(np.ceil), floats.ceil, np.ceil),
    Operation("comb", (2,), exact.comb, spans.comb, None, partial(_special, "comb")),
    Operation("euler_phi", (1,), exact.euler_phi, monotone(lambda x: math.nan, where=lambda x: x.low >= 0),
              None, lambda x: np.prod(1 - np.power.outer(np.where(abs(x) <= 0.99, x, np.nan), EULER_FACTORS), axis=-1)),
    Operation("exp", (1,), lambda work, x: fmpq(1) if x == 0 else arb(x).exp(), monotone(np.exp), floats.exp, np.exp),
    Operation("factorial", (1,), exact.factorial, monotone(_only_at_infinity),
              None, lambda x: _special("gamma", x + 1)),
    Operation("floor", (1,), lambda work, x: fmpq(work.floor(x)), monotone(np.floor), floats.floor, np.floor),
    Operation("gamma", (1,), exact.gamma, monotone(_only_at_infinity, where=_is_gamma_monotone),
              partial(floats.of_scipy, "gamma"), partial(_special, "gamma")),
    Operation("harmonic", (1,), exact.harmonic, monotone(_only_at_infinity, where=lambda x: x.low > -1),
              None, lambda x: _special("digamma", x + 1) + np.euler_gamma),
    Operation("log", (1, 2), exact.log, _span_of_log, partial(floats.smooth, _log_of_arrays), _log_of_arrays),
    Operation("log10", (1,), partial(exact.log, base=fmpq(10)), monotone(np.log),
              partial(floats.smooth, np.log10), np.log10),
    Operation("log2", (1,), partial(exact.log, base=fmpq(2)), monotone(np.log),
              partial(floats.smooth, np.log2), np.log2),
    Operation("max", (2,), partial(exact.extreme, 1), partial(spans.extreme, max),
              partial(floats.extreme, 1), np.maximum),
    Operation("min", (2,), partial(exact.extreme, -1), partial(spans.extreme, min),
              partial(floats.extreme, -1), np.minimum),
    Operation("normal_cdf", (1,), lambda work, x: fmpq(1, 2) if x == 0 else (-arb(x) / arb(2).sqrt()).erfc() / 2,
              monotone(lambda x: x > 0), floats.normal_cdf, partial(_special, "ndtr")),
    Operation("normal_quantile", (1,), exact.normal_quantile, monotone(partial(_special, "ndtri")),
              partial(floats.of_scipy, "ndtri"), partial(_special, "ndtri")),
    Operation("round", (1,), lambda work, x: fmpq(work.floor(x + fmpq(1, 2))), monotone(np.round),
              floats.rounded, lambda x: np.floor(x + 0.5)),
    Operation("sqrt", (1,), lambda work, x: exact.power(work, x, fmpq(1, 2)) if work.sign(x) >= 0 else arb.nan(),
              monotone(np.sqrt), partial(floats.smooth, np.sqrt), np.sqrt),
)
# fmt: on
OPERATIONS = {operation.name: operation for operation in _TABLE}
FUNCTIONS = [name for name in OPERATIONS if name.isidentifier() and name != "if"]
