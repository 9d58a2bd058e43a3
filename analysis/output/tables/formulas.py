"""A user's formulas, evaluated on the columns of a table."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from ....simulate.errors import InputError, unknown
from ....simulate.fields.registry import find_field
from ....simulate.formulas.formula import Formula, without_constants
from ....simulate.formulas.vectors import exact_if_constant, in_floats
from ....simulate.kernels import Array
from ....simulate.libraries import pd
from .columns import Role
from .table import Table


def numbers_in(table: Table) -> list[str]:
    """Return the names that a formula can read."""
    drawn = table.with_role(Role.DRAWN)
    names = [name for name in table if pd.api.types.is_numeric_dtype(table[name]) and name not in drawn]
    return [*table.variables, *names, *(["q"] if "field" in table else [])]


def column_of(name: str, table: Table) -> Array:
    """Return a column as floats. q is the size of the field, and k is p·n where a design takes no k."""
    if name in table.variables:
        column = table[table.variables[name]]
    elif name == "q" and "field" in table:
        column = table["field"].map(lambda field: find_field(field).size, na_action="ignore")
    elif name == "k" and "p" in table:
        column = table["k"].astype(float).fillna((table["p"].astype(float) * table["n"].astype(float)).round(9))
    elif name in table:
        column = table[name]
    else:
        raise unknown("name", name, numbers_in(table))
    return np.asarray(column.to_numpy(float, na_value=np.nan))


def names_read(formula: Formula, table: Table, besides: Sequence[str] = ()) -> list[str]:
    """Return the columns that a formula reads. Refuse any other name that is not among `besides`."""
    known = numbers_in(table)
    formula.require([*besides, *known])
    return [name for name in without_constants(formula.names, known) if name not in besides]


def evaluated(formula: Formula, scope: Mapping[str, Array], count: int) -> Array:
    """Return the values of a formula at `count` places, with NaN where it is undefined."""
    try:
        return np.broadcast_to(in_floats(formula, {name: exact_if_constant(x) for name, x in scope.items()}), count)
    except InputError:  # a sum's length must be a single number
        values = np.full(count, np.nan)
        for place in range(count):
            with suppress(InputError, ValueError, OverflowError):
                values[place] = in_floats(formula, {name: Fraction(float(x[place])) for name, x in scope.items()})
        if np.isnan(values).all():
            raise
        return values


def in_each_row(formula: Formula, table: Table) -> Array:
    return evaluated(formula, {name: column_of(name, table) for name in names_read(formula, table)}, len(table))
