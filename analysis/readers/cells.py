"""Numbers, codes and names as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from ...simulate.errors import InputError

DIGITS = 100_000  # of an integer written out
EXPONENT = 400  # 1e999999999 would fill the memory
NOT_INTEGER = "is not an integer, and rounded entries have no exact rank: scale the matrix to integers"

TRUTHS = dict.fromkeys(["true", "yes", "wahr", "ja", "vrai", "oui", "verdadero", "sí"], 1)
TRUTHS |= dict.fromkeys(["false", "no", "falsch", "nein", "faux", "non", "falso"], 0)
LEVELS = TRUTHS | {"+": 1, "-": -1, "−": -1, "t": 1, "f": 0, "y": 1, "n": 0, "high": 1, "low": -1, "on": 1, "off": 0}
TICKS = (*"✓✔☑✅", "✔\ufe0f", "☑\ufe0f")
LEVELS |= dict.fromkeys(TICKS, 1) | dict.fromkeys("✗✘☐❌", 0)
MISSING = re.compile(r"|na|n/a|nan|none|null|[-?.]|#N/A|#[A-Z/0]+[!?]", re.I)
WORDS = re.compile(r"\w+|[+-]")

_NUMERAL = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,9})?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[.,' ])\d{3}((?P=group)\d{3})*(?!(?P=group))([.,]\d*)?", re.ASCII)
_TYPOGRAPHY = str.maketrans("−–’\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", "--'   ")


def number(text: str, decimal_marks: str = ".") -> Decimal | None:
    """Return the exact value of a numeral, or None. `decimal_marks` settles the doubtful 1,234 and 1.234.

    >>> number("1.234,5"), number("1,5"), number("1,234", "."), number("1,234", ",")
    (Decimal('1234.5'), Decimal('1.5'), Decimal('1234'), Decimal('1.234'))
    """
    text = text.translate(_TYPOGRAPHY)
    grouped = _GROUPED.fullmatch(text)
    if grouped and not (grouped["group"] in decimal_marks and _NUMERAL.fullmatch(text)):
        text = text.replace(grouped["group"], "")
    return Decimal(text.replace(",", ".")) if _NUMERAL.fullmatch(text) else None


def integer(text: str, decimal_marks: str = ".") -> int:
    """Read an integer that is written as 12, 12.0, 1.2e1 or true."""
    if text.casefold() in TRUTHS:
        return TRUTHS[text.casefold()]
    value = number(text, decimal_marks)
    if value is None:
        raise InputError(f"{quoted(text)} is not a number" if text else "the entry is missing")
    if len(text) > DIGITS or value.adjusted() > len(text) + EXPONENT:
        raise InputError(f"{quoted(text)} is past the limit of {DIGITS:,} digits and an exponent of {EXPONENT}")
    if value != value.to_integral_value():
        raise InputError(f"{quoted(text)} {NOT_INTEGER}")
    return int(value)


def decimal_marks(texts: Iterable[str], separator: str) -> tuple[str, set[str]]:
    """Return the decimal mark of these texts, and the numerals that stay ambiguous.

    A numeral such as 1,5 proves its mark. Without one, semicolons go with a comma and all else with a point.
    """
    numerals = [text for text in texts if ("." in text or "," in text) and number(text) is not None]
    open_to_doubt = {text for text in numerals if number(text, ".") != number(text, ",")}
    # The last mark of a numeral is decimal, unless it is repeated: 1,234,567 proves the point.
    marks = (re.findall("[.,]", text) for text in numerals if text not in open_to_doubt)
    proved = {last if last not in others else ".,".replace(last, "") for *others, last in marks}
    usual = "," if separator == ";" else "."
    if len(proved) == 1 and (usual in proved or not any(usual in text for text in open_to_doubt)):
        return proved.pop(), set()
    return usual, {text for text in open_to_doubt if proved or usual not in text}


def is_entry(text: str) -> bool:
    return text.casefold() in TRUTHS or number(text) is not None


def is_word(text: str) -> bool:
    return not (is_entry(text) or MISSING.fullmatch(text)) and any(map(str.isalpha, text))


def level(text: str) -> int | None:
    """Read a code as 1 for present, and 0 or −1 for absent. Return None for any other text."""
    value = LEVELS.get(text.casefold(), number(text))
    return int(value) if value is not None and value in (-1, 0, 1) else None


def is_count(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= 18


def counts_up(texts: list[str]) -> bool:
    """Tell whether the texts are 0, 1, 2, … or 1, 2, 3, …"""
    return any(all(text == str(count) for count, text in enumerate(texts, start)) for start in (0, 1))


def natural(name: str) -> list[tuple[int, str]]:
    """Return a key that sorts x2 before x10."""
    return [(len(part) if is_count(part) else 0, part) for part in re.split(r"(\d+)", name)]


def plain(name: str) -> str:
    """Give one spelling to names that differ only in their spaces, or in how an accent is stored."""
    return unicodedata.normalize("NFC", " ".join(name.split()))


def is_cut(name: str) -> bool:
    """Tell whether a name has unpaired brackets, as when a separator has split it."""
    return any(name.count(left) != name.count(right) for left, right in ("()", "[]", "{}"))


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:39] + "…")
