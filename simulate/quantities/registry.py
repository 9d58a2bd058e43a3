"""The quantities that formulas can name. Each of these modules lists its own as `OFFERED`."""

from importlib import import_module

from .quantity import Quantity

MODULES = (
    "rank",
    "spectrum",
    "choice",
    "weights",
    "fit",
)
QUANTITIES: dict[str, Quantity] = {
    quantity.name: quantity for module in MODULES for quantity in import_module(f".{module}", __package__).OFFERED
}
