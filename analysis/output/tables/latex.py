"""Text and numbers as LaTeX that needs no package. A user's text stays text."""

import math
import re
import unicodedata
from contextlib import suppress
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple

import pandas as pd

from .text import readable

# A letter whose command matches this is written as its code point.
NEEDS_A_PACKAGE = re.compile(r"(?i)\\(cyr|guil|quot|ding|math(bb|scr|frak)|nicefrac|(k|dh|th|dj|ng)\b)")
SYMBOLS = {
    **{"‖": r"\Vert", "√": r"\surd", "∖": r"\setminus", "∏": r"\prod", "∑": r"\sum", "·": r"\cdot", "−": "-"},
    **{"<": "<", ">": ">", "|": "|", "ℝ": r"\mathbf{R}", "𝔽": r"\mathbf{F}"},
}
SCRIPTS = {"<super>": "^", "<sub>": "_"}
EXACTLY = Context(prec=700)
# The widths of letters in points, in Computer Modern at 10 pt. They err on the wide side.
WIDTHS = {**dict.fromkeys("ijl.,:;!|[]' ", 3.4), **dict.fromkeys("frst()I", 4.3), **dict.fromkeys("0123456789/", 5.0)}
WIDTHS |= {**dict.fromkeys("mMW", 10.3), **dict.fromkeys("=<>+", 13.4), "-": 7.8, "w": 7.3}


def text(words: str) -> str:
    one_line = unicodedata.normalize("NFC", " ".join(words.split()))
    pieces = re.findall(rf"(?s)[A-Za-z]?[{_script_letters()}]+|.", one_line)  # a letter with its scripts, or alone
    escaped = "".join(_scripted(piece) if _script(piece[-1]) else _letter(piece) for piece in pieces)
    escaped = re.sub(r"-(?=-)", "-{}", escaped)  # TeX would join two hyphens into a dash
    return f"{{{escaped}}}" if escaped.startswith(("[", "*")) else escaped  # these would be arguments of \\


def _script(character: str) -> str:
    """Return ^ for a superscript, _ for a subscript, and else nothing."""
    is_simple = re.fullmatch(r"[A-Za-z0-9+−=()]", unicodedata.normalize("NFKC", character))
    return SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "") if is_simple else ""


@cache
def _script_letters() -> str:
    candidates = [*range(0xB2, 0xBA), *range(0x2B0, 0x2E4), *range(0x1D2C, 0x209D), 0x2C7C]  # where Unicode has them
    return "".join(filter(_script, map(chr, candidates)))


def _scripted(piece: str) -> str:
    """Write a letter with its scripts as mathematics, such as Aᵀ as $A^{T}$."""
    base = "" if _script(piece[0]) else piece[0]
    scripts = {sign: "".join(each for each in piece if _script(each) == sign) for sign in "_^"}
    plain = {sign: unicodedata.normalize("NFKC", letters).replace("−", "-") for sign, letters in scripts.items()}
    return f"${base}" + "".join(f"{sign}{{{letters}}}" for sign, letters in plain.items() if letters) + "$"


@cache
def _letter(character: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    if character in SYMBOLS:
        return rf"\ensuremath{{{SYMBOLS[character]}}}"
    with suppress(ValueError):
        command = str(unicode_to_latex(character, unknown_char_policy="fail", unknown_char_warning=False))
        if not NEEDS_A_PACKAGE.search(command):
            return command
    return f"(U+{ord(character):04X})"


def number(digits: str) -> str:
    """Write a number such as 3e-08 as mathematics, without the dollar signs."""
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", digits).replace("inf", r"\infty")


class Digits(NamedTuple):
    """An estimate and its ends as mathematics, without the dollar signs. What is not known is empty."""

    value: str
    low: str
    high: str
    power: str = ""  # of ten, which multiplies all three

    @property
    def with_interval(self) -> str:
        if not self.low or not self.high:
            return rf"\geq {self.low}" if self.low else rf"\leq {self.high}" if self.high else self.value
        if self.low == self.value == self.high:
            return self.value + self.power
        return rf"{self.value}\;[{self.low}, {self.high}]{self.power}".removeprefix(r"\;")


def rounded(value: Any, low: Any, high: Any) -> Digits:
    """Round an estimate to the digits that its interval supports, and the ends outward.

    The last digit is the first of the distance to the nearer end, or the second if that starts with 1 or 2.

    >>> print(rounded(0.28878, 0.2799, 0.2977).with_interval)
    0.289\\;[0.279, 0.298]
    """
    known = [None if pd.isna(each) else each for each in (value, low, high)]
    if any(end is None or not math.isfinite(end) for end in known[1:]) or not low < high:
        return Digits(*(number(readable(each)) for each in known))
    is_whole = all(each is None or isinstance(each, Integral) for each in known)
    has_value = known[0] is not None and math.isfinite(value)
    middle = value if has_value else (low + high) / 2
    nearer_end = min(gap for gap in (middle - low, high - middle, high - low) if gap > 0)
    reach = max(nearer_end, (high - low) / 10)  # an estimate beside one end must not get endless digits
    place = math.floor(math.log10(reach) - math.log10(3))  # the last digit counts units of 10^place
    size = math.floor(math.log10(max(abs(low), abs(high))))
    place = max(place, 0 if is_whole else size - 16)  # a float has no more digits
    exponent = size if not -4 < size < 7 else 0

    def digits(x: Any, rounding: str) -> str:
        exact = Decimal(int(x)) if isinstance(x, Integral) else Decimal(repr(float(x)))
        return f"{exact.quantize(Decimal(1).scaleb(place), rounding, EXACTLY).scaleb(-exponent, EXACTLY) + 0:f}"

    estimate = digits(value, ROUND_HALF_EVEN) if has_value else ""
    power = rf" \times 10^{{{exponent}}}" if exponent else ""
    return Digits(estimate, digits(low, ROUND_FLOOR), digits(high, ROUND_CEILING), power)


def width(latex: str) -> float:
    """Estimate the width of a typeset text, in points."""
    plain = re.sub(r"\\(math..|text..|ensuremath|allowbreak)\b|[${}^]", "", latex)  # these take no room
    plain = re.sub(r"\\(times|geq|leq|neq)\b", "=", plain)
    plain = re.sub(r"\\(log|exp|max|min)\b", r"\1", plain).replace(r"\;", " ").replace(r"\,", " ")
    return sum(WIDTHS.get(each, 7.9 if each.isupper() else 5.6) for each in re.sub(r"\\[A-Za-z]+|\\\S", "X", plain))
