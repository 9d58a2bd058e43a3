"""The fields by name."""

from typing import TYPE_CHECKING

from ..registry import Registry

if TYPE_CHECKING:
    from .field import Field

FIELDS: Registry["Field"] = Registry(
    "field",
    __package__,
    {
        "R": "real:R",
        "F2": "binary:F2",
    },
)
