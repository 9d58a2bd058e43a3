"""Fitted laws, as the table `fit` and as lines in a figure."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..config.point import in_each_series
from ..estimation.fits.least_squares import REJECTED, FittedLaw
from ..estimation.fits.models import Model, Place
from ..estimation.intervals import Interval
from .figures import style
from .figures.overlays import Overlay
from .result import QUESTION_KEYS, View, question_table, shared_labels

FittedLaws = list[tuple[Model, FittedLaw]]
FIT_VIEW = View(
    [*QUESTION_KEYS, "of", "model", "parameter", "estimate", "ci_low", "ci_high", "p_value"],
    ["remark"],
    most_rows=60,
    has_cells=False,
)


def fit_table(fits: FittedLaws) -> pd.DataFrame:
    """A law with no parameter has one row, for its test."""
    return question_table(
        shared_labels([place.labels for place in model.places])
        | {"model": model.law.text, "parameter": name or None}
        | interval.columns("estimate", "ci")
        | {"p_value": fit.p_value, "remark": fit.remark or None}
        for model, fit in fits
        for name, interval in zip(model.parameters or [""], fit.parameters or [Interval()], strict=True)
    )


def fit_notes(fits: FittedLaws) -> list[str]:
    notes = []
    for text in dict.fromkeys(model.law.text for model, _ in fits):
        tested = [fit.p_value for model, fit in fits if model.law.text == text and fit.p_value is not None]
        if rejected := sum(p_value < REJECTED for p_value in tested):
            where = f" in {rejected} of {len(tested)} fits" if len(tested) > 1 else ""
            notes.append(f"{text} does not fit{where}: the points are farther from it than their errors allow.")
    return notes


def fitted_lines(fits: FittedLaws) -> list[Overlay]:
    lines = {}
    for model, _ in fits:
        law, names = model.law, (*model.scope(model.places), *model.parameters)
        label = f"fit: {style.formula(law)}" if model.parameters else style.formula(law)
        lines[law.text] = Overlay(law, label, {name: _column(name, model) for name in names}, model.parameters)
    return list(lines.values())


def with_parameters(row: dict[str, Any], place: Place, fits: FittedLaws) -> Iterator[dict[str, Any]]:
    """A figure's row in each of its series, with the values that the lines of that series read."""
    own = [(model, fit) for model, fit in fits if place in model.places]
    for at in in_each_series(row["at"]):
        columns: dict[str, Any] = {}
        for model, fit in own:
            if model.series.items() <= at.items():
                values = dict.fromkeys(model.parameters) | dict(zip(model.parameters, fit.values, strict=False))
                values |= {name: column[0] for name, column in model.scope([place]).items()}
                columns |= {_column(name, model): value for name, value in values.items()}
        yield row | columns | {"at": at}


def _column(name: str, model: Model) -> str:
    return f"_{name} in {model.law.text}"
