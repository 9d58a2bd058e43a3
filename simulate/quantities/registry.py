"""The quantities that formulas can name. Each of these modules lists its own as `OFFERED`."""

from importlib import import_module

from .formula import ArraySource, TrialMatrix
from .learning import FreshValues
from .quantity import Quantity

RESERVING = "rank", "spectrum", "choice", "weights", "fit"
MODULES = (
    *RESERVING,
    "corank",
    "zeros",
    "determinant",
    "singular",
    "learning",
    "curvature",
)


def _offered(modules: tuple[str, ...]) -> dict[str, Quantity]:
    return {each.name: each for module in modules for each in import_module(f".{module}", __package__).OFFERED}


QUANTITIES = _offered(MODULES)
SOURCES: tuple[ArraySource, ...] = TrialMatrix(), FreshValues()  # of the arrays that formulas can name
# No variable may have one of these names. It hides any other quantity, so that a new one never breaks a user's claim.
RESERVED = set(_offered(RESERVING))
