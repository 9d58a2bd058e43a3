"""A measurement as the label of an axis."""

from ..estimation.combination import Combination
from ..estimation.measurement import Measurement
from . import style

LONGEST_LABEL = 36


def expression_label(measurement: Measurement) -> str:
    quantity = None if measurement.is_negated else measurement.plain_quantity
    return quantity.label if quantity else style.plain(measurement.expression.text)


def measured_label(measured: Combination) -> str | None:
    """In a quantity's own symbols where it is one alone, and else as it was typed. None if that is too long."""
    plain = measured.plain
    if plain and plain.plain_quantity and not (plain.is_negated or plain.given or plain.overrides or plain.level):
        statistic = "Pr" if plain.is_event(plain.expression) and plain.statistic != "Var" else plain.statistic
        return f"{statistic}[{plain.plain_quantity.label}]"
    return style.plain(measured.text) if len(measured.text) <= LONGEST_LABEL else None
