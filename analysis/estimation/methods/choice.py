"""The one place where a mean gets its method."""

from ....simulate.registry import Registry
from ..variable import RandomVariable
from .method import Method, Purpose

# The methods that may take the place of plain trials.
METHODS: Registry[type[Method]] = Registry(
    "method",
    __package__,
    {
        "planted": "planted:PlantedFailures",
        "splitting": "splitting:Splitting",
    },
)


def choose_method(variable: RandomVariable, purpose: Purpose) -> Method | None:
    """Return the first method that is called for, or None if plain trials serve best."""
    methods = (method(variable) for method in METHODS.values())
    return next((method.suited_to(purpose) for method in methods if method.is_called_for(purpose)), None)
