"""Numbers as people type them, taken exactly."""

import re
from decimal import Decimal

from ..errors import InputError

DIGITS = 100_000  # of an integer. 1e999999999 is short to type, and would fill the memory

TRUTHS = {"true": 1, "false": 0, "yes": 1, "no": 0}
_NUMERAL = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,9})?", re.ASCII)
_SIGNS = str.maketrans("−–", "--")


def number(text: str) -> Decimal | None:
    """The value of a numeral with a decimal point or comma, or None if the text is not one."""
    text = text.translate(_SIGNS)
    return Decimal(text.replace(",", ".")) if _NUMERAL.fullmatch(text) else None


def integer(text: str) -> int:
    """The value of 12, 12.0, 1.2e1 or true. Its InputError leaves it to the caller to say where the text stands."""
    if text.casefold() in TRUTHS:
        return TRUTHS[text.casefold()]
    value = number(text)
    if value is None:
        raise InputError(f"{quoted(text)} is not a number" if text else "the entry is missing")
    if value != value.to_integral_value():
        raise InputError(not_integer(quoted(text)))
    if value and value.adjusted() >= DIGITS:
        raise InputError(f"{quoted(text)} is past the limit of {DIGITS:,} digits")
    return int(value)


def not_integer(entry: str) -> str:
    return f"{entry} is not an integer, and rounded entries have no exact rank: scale the matrix to integers"


def is_count(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= 18


def quoted(text: str) -> str:
    """The text for a message of one short line."""
    return repr(text if len(text) <= 40 else text[:39] + "…")
