"""The fields by name."""

import re

from .. import limits
from ..errors import unknown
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


def find_field(name: str) -> Field:
    """Return a registered field, or Fq for a prime or a prime power q, in any letter case."""
    for known in FIELDS:
        if known.lower() == name.lower():
            return FIELDS[known]
    if not re.fullmatch(r"[Ff][1-9][0-9]{0,30}", name):
        raise unknown("field", name, [*FIELDS, "F3", "F4", "F256"])
    from .finite import finite_field  # here, so that --help does not load numba

    limits.require_at_most("the size of a field", int(name[1:]), limits.PRIME)
    return finite_field(int(name[1:]))
