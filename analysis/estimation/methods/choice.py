"""The one place where a mean gets its method."""

from ....simulate.registry import Registry
from ..variable import RandomVariable
from .method import Method, Purpose

# The first that is called for is taken. Plain trials always are, so they stand last.
METHODS: Registry[type[Method]] = Registry(
    "method",
    __package__,
    {
        "planted": "planted:PlantedFailures",
        "splitting": "splitting:Splitting",
        "plain": "plain:PlainTrials",
    },
)


def choose_method(variable: RandomVariable, purpose: Purpose) -> Method:
    methods = (method(variable) for method in METHODS.values())
    return next(method for method in methods if method.is_called_for(purpose)).suited_to(purpose)
