"""What the columns of a study's table mean: its keys, its estimates with their intervals, and formulas in them."""

import itertools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pandas as pd

from ....conf.schema import KEYS
from ....simulate.errors import InputError, unknown
from ....simulate.fields.registry import find_field
from ....simulate.formulas.arithmetic import CONSTANTS
from ....simulate.formulas.formula import Formula
from ....simulate.formulas.vectors import exact_if_constant, in_floats
from ....simulate.kernels import Array

ROW_NAMES = "check", "vary", "point", "model", "parameter", "column"  # they tell rows apart, as keys do


def variables_of(table: pd.DataFrame) -> dict[str, str]:
    """The user's own, and their columns."""
    return dict(table.attrs.get("variables", {}))


def key_columns(table: pd.DataFrame) -> list[str]:
    """Those that say what a row is about. They stand before its results, except for the seed."""
    variables = variables_of(table).values()

    def is_key(name: str) -> bool:
        return name in (*variables, *ROW_NAMES) or (name in KEYS and KEYS[name].many)

    leading = itertools.takewhile(is_key, (name for name in table if name not in ("at", "trials")))
    return list(dict.fromkeys([*leading, *(name for name in (*variables, "seed") if name in table)]))


def intervals_of(table: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """The ends of each estimate. They are named after it, or else follow it."""
    names, found = list(table), {}
    for before, low, high in zip(names, names[1:], names[2:], strict=False):
        stem = low.removesuffix("_low")
        if stem != low and high == f"{stem}_high" and low not in variables_of(table).values():
            found[stem if stem in table and stem not in variables_of(table).values() else before] = low, high
    return found


def with_ends(*names: str) -> list[str]:
    return [name + ending for name in names for ending in ("", "_low", "_high")]


def numbers_in(table: pd.DataFrame) -> list[str]:
    """The names that a formula can read."""
    names = [name for name in table if pd.api.types.is_numeric_dtype(table[name]) and not name.startswith("_")]
    return [*variables_of(table), *names, *(["q"] if "field" in table else [])]


def column_of(name: str, table: pd.DataFrame) -> Array:
    """As floats. q is the size of the field, and k is p·n where a design takes no k."""
    if name in variables_of(table):
        column = table[variables_of(table)[name]]
    elif name == "q" and "field" in table:
        column = table["field"].map(lambda field: find_field(field).size, na_action="ignore")
    elif name == "k" and "p" in table:
        column = table["k"].astype(float).fillna((table["p"].astype(float) * table["n"].astype(float)).round(9))
    elif name in table:
        column = table[name]
    else:
        raise unknown("name", name, numbers_in(table))
    return np.asarray(column.to_numpy(float, na_value=np.nan))


def names_read(formula: Formula, table: pd.DataFrame, besides: Sequence[str] = ()) -> list[str]:
    known = numbers_in(table)
    formula.require([*besides, *known])
    return [name for name in formula.names if name not in besides and (name in known or name not in CONSTANTS)]


def evaluated(formula: Formula, scope: Mapping[str, Array], count: int) -> Array:
    """At each of so many places. NaN where it is undefined."""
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


def in_each_row(formula: Formula, table: pd.DataFrame) -> Array:
    return evaluated(formula, {name: column_of(name, table) for name in names_read(formula, table)}, len(table))
