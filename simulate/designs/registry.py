"""The designs by name. `--help` imports them, so a design imports numba's kernels only inside its methods."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any

from ..errors import EmptyDesignError, InputError
from ..kernels import Array
from ..plugins import is_plugin, load_plugin
from ..registry import Registry
from .density import as_meant
from .design import Design
from .plugged_in import PluggedInRows

DESIGNS: Registry[type[Design]] = Registry(
    "design",
    __package__,
    {
        "bernoulli": "bernoulli:Bernoulli",
        "fixed_size": "fixed_size:FixedSize",
        "at_most_k": "at_most_k:AtMostK",
        "regular_graph": "regular_graph:RegularGraph",
        "regular_digraph": "regular_digraph:RegularDigraph",
    },
)
OWN_KEYS = {key: parameter for design in DESIGNS.values() for key, parameter in design.own_keys.items()}
if any(OWN_KEYS[key] != parameter for design in DESIGNS.values() for key, parameter in design.own_keys.items()):
    raise TypeError("designs that share a key must give it the same meaning, default and range")
DESIGN_KEYS = "design", "n", "p", "k", *OWN_KEYS  # all that can decide a design, in the order of tables


def design_class(name: str) -> type[Design]:
    return PluggedInRows if is_plugin(name) else DESIGNS.find(name)


def make_design(name: str, n: int, p: float | Fraction | None = None, k: int | None = None, **own: Any) -> Design:
    """Give one of p and k, and the other follows. The design keeps what it takes of them, and of the other keys."""
    if is_plugin(name):
        return PluggedInRows(n, *_densities(PluggedInRows, n, p, k), load_plugin(name))
    return _built_in(name, n, p, k, **own)


@lru_cache(maxsize=4096)  # the points of a grid then share a design, and what it has computed
def _built_in(name: str, n: int, p: float | Fraction | None, k: int | None, **own: Any) -> Design:
    family = DESIGNS.find(name)
    p, k = _densities(family, n, p, k)
    defaults = {key: parameter.default for key, parameter in family.own_keys.items()}
    plain = {key: Fraction(value) if isinstance(value, Fraction) else value for key, value in own.items()}
    values: dict[str, Any] = {"p": p, "k": k} | defaults | plain
    return family(n, **{key: value for key, value in values.items() if family.takes(key)})


def _densities(family: type[Design], n: int, p: float | Fraction | None, k: int | None) -> tuple[Fraction, int]:
    if p is not None and not 0 <= p <= 1:
        raise InputError(f"p must be between 0 and 1, not {float(p)}")
    if k is not None and k > n and (family.takes("k") or p is None):
        raise EmptyDesignError(f"k = {k} is larger than n = {n}")
    if p is None:
        p = Fraction(1, 2) if k is None else Fraction(k, n)
    p = Fraction(as_meant(p))
    return p, max(1, math.floor(p * n + Fraction(1, 2))) if k is None else k


def design_for(n: int, sizes: Array) -> Design:
    """The design nearest to observed sets of these sizes."""
    if sizes.min() == sizes.max():
        return make_design("fixed_size", n, k=int(sizes[0]))
    return make_design("bernoulli", n, Fraction(int(sizes.sum()), len(sizes) * n))
