"""The public function `sample`."""

import numbers
from fractions import Fraction
from typing import Any

from .. import limits
from ..errors import InputError, unknown
from ..kernels import Array
from ..kernels.bits import unpack
from .density import as_meant
from .design import Parameter
from .registry import design_class, make_design


def sample(
    design: str,
    n: int,
    N: int,
    *,
    p: float | None = None,
    k: int | None = None,
    seed: int = 0,
    trial: int = 0,
    **own: Any,
) -> Array:
    """The matrix that every study sees in one trial.

    Args:
        design: The name of a design, or a plug-in as "file.py:function".
        n, N: The numbers of columns and of rows.
        p, k: The density, or the size of a row. Give one and the other follows. With neither, p = 1/2.
        seed, trial: As in the studies. Trials count from 0.
        **own: The design's own keys, if it has any.

    Returns an N × n array of float64 zeros and ones.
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
    parameters = design_class(str(design)).own_keys
    for key, value in own.items():
        if key not in parameters:
            raise unknown(f"key of {design}", key, ["p", "k", "seed", "trial", *parameters])
        own[key] = _checked(key, value, parameters[key])
    chosen = make_design(str(design), n, p, k, **own)
    chosen.check_dense(N)
    return unpack(chosen.draw(seed, trial, N), n)


def _checked(name: str, value: Any, parameter: Parameter) -> int | Fraction:
    if parameter.kind == "whole":
        return _whole(name, value, parameter.least, parameter.most)
    if not (isinstance(value, numbers.Real) and parameter.least <= float(value) <= parameter.most):
        raise InputError(f"{name} must be a number from {parameter.least} to {parameter.most}, not {value!r}")
    return as_meant(value if isinstance(value, Fraction) else float(value))


def _whole(name: str, value: Any, least: float, most: float) -> int:
    is_number = isinstance(value, numbers.Real)
    if not (is_number and least <= value <= most and value == int(value)):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
    return int(value)
