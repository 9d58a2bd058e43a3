"""The designs by name. `--help` imports them, so a design imports numba's kernels only inside its methods."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any

from .. import limits
from ..errors import EmptyDesignError, InputError
from ..kernels import Array
from ..plugins.plugin import Plugin
from ..registry import Registry
from .density import as_meant
from .design import Design
from .entries import StudentEntries
from .plugged_in import PluggedInMatrix, PluggedInRows

DESIGNS: Registry[type[Design]] = Registry(
    "design",
    __package__,
    {
        "bernoulli": "bernoulli:Bernoulli",
        "fixed_size": "fixed_size:FixedSize",
        "at_most_k": "at_most_k:AtMostK",
        "regular_graph": "regular_graph:RegularGraph",
        "regular_digraph": "regular_digraph:RegularDigraph",
        "size_law": "size_law:SizeLaw",
        "fixed_column": "fixed_column:FixedColumn",
        "symmetric": "symmetric:Symmetric",
        "sphere": "sphere:Sphere",
    },
)
OWN_KEYS = {key: parameter for design in DESIGNS.values() for key, parameter in design.own_keys.items()}
OWN_KEYS |= StudentEntries.own_keys
if any(OWN_KEYS[key] != parameter for design in DESIGNS.values() for key, parameter in design.own_keys.items()):
    raise TypeError("designs that share a key must give it the same meaning, default and range")
OWN_NUMBERS = [key for key, parameter in OWN_KEYS.items() if parameter.kind in ("whole", "real")]
DESIGN_KEYS = "design", "n", "p", "k", *OWN_KEYS, "entries"  # all that can decide a design, in the order of tables


def design_class(design: str | Plugin) -> type[Design]:
    if isinstance(design, Plugin):
        return PluggedInMatrix if design.role == "matrix" else PluggedInRows
    return DESIGNS.find(design)


def make_design(
    design: str | Plugin, n: int, p: float | Fraction | None = None, k: int | None = None, **keys: Any
) -> Design:
    """Return a design, which keeps those keys that it takes. Of p and k, one follows from the other."""
    family: Any = design_class(design)
    taken = {key: keys.get(key, parameter.default) for key, parameter in family.own_keys.items()}
    taken |= {key: value for key, value in (("N", keys.get("N")), ("plugin", design)) if family.takes(key)}
    if family.takes_a_density():
        taken |= {key: value for key, value in _densities(family.takes("k"), n, p, k).items() if family.takes(key)}
    if not 2 <= taken.get("k", 0) <= limits.SPARSE_ROW:
        limits.require_columns(n)
    for key in family.own_keys:
        if taken[key] is None:
            raise InputError(f"design={design} needs {key}=")
    plain = {key: Fraction(value) if isinstance(value, Fraction) else value for key, value in taken.items()}
    made: Design = family(n, **plain) if family.is_user_code else _shared(family, n, **plain)
    return made


@lru_cache(maxsize=4096)
def _shared(family: Any, n: int, **parameters: Any) -> Design:
    """The points of a grid share a design, and what it has computed."""
    design: Design = family(n, **parameters)
    return design


@lru_cache(maxsize=4096)
def _densities(takes_k: bool, n: int, p: float | Fraction | None, k: int | None) -> dict[str, Any]:
    if p is not None and not 0 <= p <= 1:
        raise InputError(f"p must be between 0 and 1, not {float(p)}")
    if k is not None and k > n and (takes_k or p is None):
        raise EmptyDesignError(f"k = {k} is larger than n = {n}")
    if p is None:
        p = Fraction(1, 2) if k is None else Fraction(k, n)
    p = Fraction(as_meant(p))
    return {"p": p, "k": max(1, math.floor(p * n + Fraction(1, 2))) if k is None else k}


def design_for(n: int, sizes: Array) -> Design:
    """Return the design nearest to observed sets of these sizes."""
    if sizes.min() == sizes.max():
        return make_design("fixed_size", n, k=int(sizes[0]))
    return make_design("bernoulli", n, Fraction(int(sizes.sum()), len(sizes) * n))
