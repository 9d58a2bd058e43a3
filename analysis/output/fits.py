"""Fitted laws, as the table `fit` and as lines in a figure."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..estimation.fits import Model, Place
from ..estimation.intervals import Interval
from ..estimation.least_squares import REJECTED, Fit
from . import style
from .curves import Overlay
from .result import QUESTION_KEYS, View, question_table, shared_labels

Fits = list[tuple[Model, Fit]]
FIT_VIEW = View([*QUESTION_KEYS, "of", "model", "parameter", "estimate", "ci_low", "ci_high", "p_value"], most_rows=60)


def fit_table(fits: Fits) -> pd.DataFrame:
    """A law with no parameter has one row, for its test."""
    return question_table(
        shared_labels([place.labels for place in model.places])
        | {"model": model.law.text, "parameter": name or None}
        | interval.columns("estimate", "ci")
        | {"p_value": fit.p_value, "remark": fit.remark or None}
        for model, fit in fits
        for name, interval in zip(model.parameters or [""], fit.parameters or [Interval()], strict=True)
    )


def fit_notes(fits: Fits) -> list[str]:
    notes = []
    for text in dict.fromkeys(model.law.text for model, _ in fits):
        tested = [fit.p_value for model, fit in fits if model.law.text == text and fit.p_value is not None]
        if rejected := sum(p_value < REJECTED for p_value in tested):
            where = f" in {rejected} of {len(tested)} fits" if len(tested) > 1 else ""
            notes.append(f"{text} does not fit{where}: the points are farther from it than their errors allow.")
    return notes


def fitted_lines(fits: Fits, places: Sequence[Place]) -> tuple[list[dict[str, Any]], list[Overlay]]:
    """The further columns of each place's row, which hold the values that the laws read, and the lines."""
    columns: dict[Place, dict[str, Any]] = {place: {} for place in places}
    lines: dict[str, Overlay] = {}
    for model, fit in fits:
        text, scope = model.law.text, model.scope(model.places)
        names = {name: f"{name} in {text}" for name in (*scope, *model.parameters)}
        label = f"fit: {style.formula(model.law)}" if model.parameters else style.formula(model.law)
        lines[text] = Overlay(model.law, label, names, fixed=model.parameters)
        found = dict(zip(model.parameters, fit.values, strict=False))
        for row, place in enumerate(model.places):
            values = dict.fromkeys(names) | found | {name: column[row] for name, column in scope.items()}
            columns[place] |= {names[name]: value for name, value in values.items()}
    return list(columns.values()), list(lines.values())
