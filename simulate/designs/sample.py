"""The public function `sample`."""

import numbers
from collections.abc import Callable, Collection, Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from .. import limits
from ..errors import InputError, unknown
from ..fields.registry import find_field
from ..kernels import Array
from ..plugins.functions import name_function
from ..plugins.plugin import is_plugin, load_plugin
from .density import as_meant
from .design import Parameter
from .entries import ENTRIES, keys_of, usual_p
from .registry import design_class, make_design
from .sizes import Sizes

VARIABLE = Parameter("real", "a variable of a plug-in", None, -1e308, 1e308)


def sample(
    design: str | Callable[..., Any],
    n: int,
    N: int,
    *,
    p: float | None = None,
    k: int | None = None,
    seed: int = 0,
    trial: int = 0,
    entries: str = "binary",
    field: str | None = None,
    **own: Any,
) -> Array:
    """Return the matrix that every study sees in one trial.

    Args:
        design: The name of a design, or a plug-in of rows: a function, or "file.py:function".
        n, N: The numbers of columns and of rows.
        p, k: The density, or the size of a row. Give one and the other follows. With neither, p = 1/2.
        seed, trial: As in the studies. Trials count from 0.
        entries, field: "signs", "gaussian", "student", or "uniform" with a finite field. Unless it is given, p is 1 for
            real entries, and 1 − 1/q for uniform ones.
        **own: The design's own keys, `df`, or a plug-in's variables. `sizes` is a list of n + 1 weights, or a function
            of j.

    Returns an N × n array of float64.
    Raises a ValueError if no such matrix exists, or it is too large.

    >>> sample("fixed_size", n=8, N=3, k=2).sum(axis=1)
    array([2., 2., 2.])
    """
    n, N = _whole("n", n, 1, limits.COLUMNS), _whole("N", N, 1, limits.ROWS)
    seed, trial = _whole("seed", seed, 0, 2**63 - 1), _whole("trial", trial, 0, limits.TRIALS)
    if not isinstance(p, numbers.Real | None):
        raise InputError(f"p must be a number, not {p!r}")
    if k is not None:
        k = _whole("k", k, 1, limits.COLUMNS)
    if entries not in ENTRIES:
        raise unknown("entries", entries, ENTRIES)
    over = None if field is None else find_field(field)
    density = usual_p(entries, over) if p is None and k is None else p
    of_entries = {key: _checked(key, own[key], about, n) for key, about in keys_of(entries).items() if key in own}

    name = name_function(design, []) if callable(design) else str(design)
    if is_plugin(name):
        plugin = load_plugin(name, "design")
        _require_known(name, own, [*plugin.reads(own), *of_entries])
        values = {key: _checked(key, own[key], VARIABLE, n) if key in own else None for key in plugin.reads(own)}
        ones = make_design(plugin.bound(values), n, density, k)
    else:
        parameters = design_class(name).own_keys
        _require_known(name, own, [*parameters, *of_entries])
        values = {key: _checked(key, own[key], parameters[key], n) for key in own if key in parameters}
        ones = make_design(name, n, density, k, N=N, **values)
    if (p is not None or k is not None) and not ones.takes_a_density():
        raise InputError(f"{name} takes neither p nor k")
    ones.check_dense(N)
    return ENTRIES[entries](ones, over, **of_entries).matrix(seed, trial, N).astype(float)


def _require_known(design: str, given: Iterable[str], known: Collection[str]) -> None:
    for key in given:
        if key not in known:
            raise unknown(f"key of {design}", key, ["p", "k", "seed", "trial", "entries", "field", *known])


def _checked(name: str, value: Any, parameter: Parameter, n: int) -> Any:
    if parameter.kind == "law":
        weights = [value(j) for j in range(n + 1)] if callable(value) else value
        if np.shape(weights) != (n + 1,):
            raise InputError(f"{name} must be a list of n + 1 weights, or a function of j, not {value!r}")
        return Sizes.of("the list", [_checked(name, weight, VARIABLE, n) for weight in weights])
    if parameter.kind == "flag":
        if value not in (True, False):
            raise InputError(f"{name} must be True or False, not {value!r}")
        return bool(value)
    if parameter.kind == "whole":
        return _whole(name, value, parameter.least, parameter.most)
    if not (isinstance(value, numbers.Real) and parameter.least <= float(value) <= parameter.most):
        raise InputError(f"{name} must be a number from {parameter.least} to {parameter.most}, not {value!r}")
    return (
        Fraction(value) if isinstance(value, int) else as_meant(value if isinstance(value, Fraction) else float(value))
    )


def _whole(name: str, value: Any, least: float, most: float) -> int:
    is_number = isinstance(value, numbers.Real)
    if not (is_number and least <= value <= most and value == int(value)):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
    return int(value)
