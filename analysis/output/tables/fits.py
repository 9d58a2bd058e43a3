"""Fitted laws, as the table `fit` and as notes."""

from ...estimation.fits.least_squares import REJECTED, FittedLaw
from ...estimation.fits.models import Model
from ...estimation.intervals import Interval
from .columns import MAIN_ESTIMATE, QUESTION, REMARK, Column, Role, Schema
from .rows import shared_row
from .table import Table

FittedLaws = list[tuple[Model, FittedLaw]]
LAW = [Column("model", Role.KEY, "law", is_formula=True), Column("parameter", Role.KEY, is_formula=True)]
TEST = Column("p_value", label="$p$-value", is_essential=True)  # a parameter means little without it
FIT = Schema([*QUESTION, *LAW, MAIN_ESTIMATE, TEST], [REMARK], most_rows=60, sorts_keys=True, has_every_cell=False)


def fit_table(fits: FittedLaws) -> Table:
    """Give each parameter a row. A law with no parameter has one, for its test."""
    rows = (
        shared_row([place.labels for place in model.places])
        | {"of": model.places[0].of, "model": model.law.text, "parameter": name or None}
        | interval.columns("estimate", "ci")
        | {"p_value": fit.p_value, "remark": fit.remark or None}
        for model, fit in fits
        for name, interval in zip(model.parameters or [""], fit.parameters or [Interval()], strict=True)
    )
    return Table.of(FIT, rows)


def fit_notes(fits: FittedLaws) -> list[str]:
    notes = []
    for text in dict.fromkeys(model.law.text for model, _ in fits):
        tested = [fit.p_value for model, fit in fits if model.law.text == text and fit.p_value is not None]
        if rejected := sum(p_value < REJECTED for p_value in tested):
            where = f" in {rejected} of {len(tested)} fits" if len(tested) > 1 else ""
            notes.append(f"{text} does not fit{where}: the points are farther from it than their errors allow.")
    return notes
