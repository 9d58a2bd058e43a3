"""The fields by name."""

from ..registry import Registry
from .field import Field

FIELDS: Registry[Field] = Registry(
    "field",
    __package__,
    {
        "R": "real:R",
        "F2": "binary:F2",
    },
)
