"""Recognises the event that a matrix has full rank, however it is spelt.

Several quantities tell whether the rank is full: `corank > 0`, `rank < n`, `det == 0` and `sigma_min == 0` all say that
it is not. Each is known to lie in one range where the rank is full, and in another where it is not. An expression that
interval arithmetic finds to be 1 in the one case and 0 in the other is `full_rank`, or its negation.
"""

import math
from dataclasses import replace
from fractions import Fraction

from ....simulate.designs.entry_kind import BITS
from ....simulate.errors import InputError
from ....simulate.fields.real import R
from ....simulate.formulas.formula import parse
from ....simulate.formulas.ranges import range_of
from ....simulate.formulas.spans import Span
from ....simulate.quantities.quantity import Quantity
from ....simulate.quantities.rank import FULL_RANK
from ....simulate.quantities.registry import QUANTITIES
from ...config.point import Point
from ..intervals import Limits
from ..language.overrides import Overrides
from ..look import NO_CONSTANTS
from ..variable import RandomVariable
from .closed_forms import rank_expression

SUCCESS, FAILURE = parse(FULL_RANK.name), parse(f"not {FULL_RANK.name}")


def as_full_rank(variable: RandomVariable) -> RandomVariable | None:
    """Rewrite a random variable as `full_rank` or `not full_rank`, if it is one of these in every trial."""
    if variable.quantity is FULL_RANK:
        return variable
    if variable.measurement.given or (variable.quantity and not variable.is_event):
        return None
    of_rows = rank_expression(variable, NO_CONSTANTS)
    if of_rows and (found := of_rows.as_full_rank):  # it may be about another N, as `rows_needed <= n + 1` is
        N, is_success = found
        return _event(variable, variable.point.with_implied("N", N), is_success)

    cells = [cell if cell.get("field") else cell.with_implied("field", R) for _, _, cell in variable.terms]
    matrices = [(cell.design, cell["field"], cell.get("N"), cell["seed"]) for cell in cells]
    if matrices.count(matrices[0]) < len(cells) or not cells[0].get("N"):
        return None
    ranges = {name: _ranges(quantity, cells[0]) for name, quantity, _ in variable.terms}
    if not all(ranges.values()):
        return None
    values = (_value(variable, {name: ranges[name][case] for name in ranges}) for case in range(3))
    if_deficient = next(values)
    if if_deficient is None or if_deficient not in (0, 1) or any(if_full != 1 - if_deficient for if_full in values):
        return None
    return _event(variable, cells[0], is_success=if_deficient == 0)


def _event(variable: RandomVariable, point: Point, is_success: bool) -> RandomVariable:
    overrides = variable.measurement.overrides or next(iter(variable.measurement.paired.values()), Overrides())
    spelt = replace(variable.measurement, expression=SUCCESS if is_success else FAILURE, overrides=overrides, paired={})
    return RandomVariable(replace(spelt, quantities={FULL_RANK.name: FULL_RANK}), point)


def _ranges(quantity: Quantity, cell: Point) -> list[Limits]:
    """Bound a quantity where the rank is deficient, and twice where it is full: for each sign of the determinant."""
    N, n, inf = cell["N"], cell["n"], math.inf
    deficient_and_full: dict[str, tuple[Limits, Limits]] = {
        "full_rank": ((0, 0), (1, 1)),
        "rows_needed": ((N + 1, inf), (min(n, N), N)),
        "rank": ((0, n - 1), (n, n)),
        "corank": ((1, n), (0, 0)),
    }
    if n == N:
        deficient_and_full["independent_rows"] = (0, 0), (1, 1)
    if cell["field"].characteristic == 0 and cell.design.entry_kind in BITS:
        deficient_and_full |= {"det": ((0, 0), (1, inf)), "log_det": ((-inf, -inf), (0, inf))}
        if quantity.name == "sigma_min":  # det(AᵀA) ≥ 1 is the product of n squared values, none of them above N·n
            deficient_and_full["sigma_min"] = (0, 0), (Fraction(1, (N * n) ** (n // 2)), inf)
    if quantity is not QUANTITIES.get(quantity.name) or quantity.name not in deficient_and_full:
        return []
    deficient, full = deficient_and_full[quantity.name]
    return [deficient, full, (-inf, -1) if quantity.name == "det" else full]


def _value(variable: RandomVariable, ranges: dict[str, Limits]) -> Fraction | float | None:
    """Return the one value that the expression has while its quantities lie in these ranges, if there is just one."""
    spans = {name: Span.between(*ends) for name, ends in ranges.items()}
    try:
        span = range_of(variable.measurement.expression, variable.point.variables | spans, whole=())
    except InputError:  # it reads an unknown constant, or is undefined there
        return None
    return span.low if span.low == span.high else None
