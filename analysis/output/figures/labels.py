"""A measurement as the label of an axis or of a series, in the symbols of its quantities."""

import ast
import re

from ....simulate.formulas.formula import Formula
from ...estimation.language.combination import Combination
from ...estimation.language.measurement import Measurement
from ..mathtext import mathtext
from . import style

LONGEST = 80  # letters
OPPOSITES = {ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Gt: ast.LtE, ast.GtE: ast.Lt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq}


def expression_label(measurement: Measurement) -> str:
    return _typeset(measurement, measurement.expression) or style.plain(measurement.expression.text)


def measured_label(measured: Combination, of_failure: bool = False, has_keys: bool = True) -> str | None:
    """Return a label such as Pr[σ_min(A) ≥ t], or the typed text if it has no symbols, or None if it is too long."""
    label = _measurement(measured.plain, of_failure, has_keys) if measured.plain else None
    label = label or ("1 − " if of_failure else "") + style.plain(measured.text)
    letters = re.sub(r"\\[a-zA-Z,]+|[${}^_]", "", label)
    return label if len(letters) <= LONGEST else None


def overrides_label(measurement: Measurement) -> str:
    texts = {
        key: axis.formulas[0].text
        if hasattr(axis, "formulas")
        else str(getattr(first := axis.only_value({}), "name", first))
        for key, axis in measurement.overrides.axes.items()
    }
    return style.describe(texts)


def _measurement(measurement: Measurement, of_failure: bool, has_keys: bool) -> str | None:
    inside = _typeset(measurement, measurement.expression, of_failure)
    given = _typeset(measurement, measurement.given) if measurement.given else ""
    if inside is None or given is None:
        return None
    is_probability = measurement.is_event(measurement.expression) and measurement.statistic in ("P", "E")
    statistic = "Pr" if is_probability else measurement.statistic
    inside = f"mean of {inside}" if measurement.pooled else inside
    if measurement.level:
        statistic = f"{style.formula(measurement.level)}-quantile"
    keys = f", {overrides_label(measurement)}" if has_keys and measurement.overrides else ""
    return f"{statistic}[{inside}{f' given {given}' if given else ''}]{keys}"


def _typeset(measurement: Measurement, formula: Formula, is_negated: bool = False) -> str | None:
    """Typeset a formula or its negation. A comparison is cut in two, so that a line can break before its sign."""
    parts = {name: mathtext(x.formula, arrays=x.arrays) for name, x in measurement.parts.items()}
    quantities = {name: x for name, x in measurement.quantities.items() if name not in {*measurement.paired, *parts}}
    match formula.node:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return _typeset(measurement, formula.part(operand), not is_negated)
        case ast.Name(id=name) if name in quantities:
            label = quantities[name].label
            return label if not is_negated else label.replace(" = ", " < ") if " = " in label else f"not: {label}"
        case ast.Compare(left=left, ops=[sign], comparators=right) if is_negated:
            return _typeset(measurement, formula.part(ast.Compare(left, [OPPOSITES[type(sign)]()], right)))
    symbols = {name: each.label[1:-1] for name, each in quantities.items() if re.fullmatch(r"\$[^$]+\$", each.label)}
    symbols |= {name: text for name, text in parts.items() if text and name not in measurement.paired}
    typeset = None if is_negated else mathtext(formula, symbols)
    for space in re.finditer(r" (?=(\\[lg]eq|[<>]) )", typeset or ""):
        before, after = space.string[: space.start()], space.string[space.end() :]
        if before.count("{") == before.count("}"):  # it is not in an exponent, or under a root
            return f"${before}$ ${after}$"
    return typeset and f"${typeset}$"
