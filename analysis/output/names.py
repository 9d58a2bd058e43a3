"""The names of built-in designs, optimizers, objectives and solvers, as a paper would print them."""

from collections.abc import Collection

from ...simulate.designs.registry import DESIGNS
from ...simulate.optimize.registry import OPTIMIZERS
from ...simulate.rnnsvd import SOLVERS
from ..config.objectives import BUILT_IN

BUILT_INS: dict[str, Collection[str]] = {"optimizer": OPTIMIZERS, "objective": BUILT_IN, "solver": SOLVERS}
SPELLINGS = {
    "balcan_harvey": "Balcan–Harvey",
    "nnls": "NNLS",
    "lbfgs": "L-BFGS",
    "pareto": "Pareto",
    "either_or": "either-or",
    "karate": "karate club",
    "southern_women": "Southern women",
    "les_miserables": "Les Misérables",
    "les_miserables_facilities": "Les Misérables facilities",
}


def spoken(key: str, name: str) -> str | None:
    """Return the printed form of a key's value, or None if that is no built-in name."""
    if key == "design":
        return DESIGNS[name].label if name in DESIGNS else None
    return SPELLINGS.get(name, name.replace("_", " ")) if name in BUILT_INS.get(key, ()) else None
