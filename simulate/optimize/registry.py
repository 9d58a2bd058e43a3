"""The optimizers by name. Their order is that of their colours."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..errors import InputError, unknown
from ..plugins.plugin import Plugin, is_plugin, load_plugin
from ..registry import Registry

if TYPE_CHECKING:
    from .optimizers import Problem, Selection

NAMES = (
    *("average_weight", "inversion", "coverage_fit", "mean_difference", "ridge", "nnls", "inversion_squared"),
    *("balcan_harvey", "random", "best_sample", "centred_average"),
)
OPTIMIZERS: Registry[Callable[["Problem"], "Selection"]] = Registry(
    "optimizer", __package__, {name: f"optimizers:{name}" for name in NAMES}
)


def load_optimizer(name: str) -> str | Plugin:
    if is_plugin(name):
        return load_plugin(name, "optimizer")
    if name.endswith(".py"):
        raise InputError(f"name the plug-in's function too, as in optimizer={name}:pick")
    if name.lower() not in OPTIMIZERS:
        raise unknown("optimizer", name, OPTIMIZERS)
    return name.lower()
