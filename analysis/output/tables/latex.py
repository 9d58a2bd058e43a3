"""Text and numbers as LaTeX that needs no package. A user's text stays text."""

import re
import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path

from .digits import Digits

COMMANDS = frozenset(Path(__file__).with_name("latex_commands.txt").read_text().partition("\n")[2].split())
# LaTeX knows these names, but without a package they only raise an error.
NEED_A_PACKAGE = re.compile(r"(?i)guil.*|quot.*|k|dh|th|dj|ng|mho|Join|Box|Diamond|leadsto|sqsu[bp]set|(un)?[lr]hd")
SYMBOLS = {
    **{"‖": r"\Vert", "√": r"\surd", "∖": r"\setminus", "∏": r"\prod", "∑": r"\sum", "·": r"\cdot", "−": "-"},
    **{"<": "<", ">": ">", "|": "|", "ℝ": r"\mathbf{R}", "𝔽": r"\mathbf{F}"},
    **{"∅": r"\emptyset", "≲": r"\stackrel{<}{\sim}", "≳": r"\stackrel{>}{\sim}", "⁄": "/"},
    **{
        "ɛ": r"\varepsilon",
        "ΐ": r"\acute{\ddot{\iota}}",
        "ϒ": r"\Upsilon",
        "♭": r"\flat",
        "♮": r"\natural",
        "♯": r"\sharp",
    },
}
SCRIPTS = {"<super>": "^", "<sub>": "_"}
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
    if unicodedata.decomposition(character).startswith("<fraction>"):
        return r"\," + text(unicodedata.normalize("NFKC", character))  # the space keeps 1⅓ from reading as 11/3
    with suppress(ValueError):
        command = str(unicode_to_latex(character, unknown_char_policy="fail", unknown_char_warning=False))
        names = re.findall(r"\\([A-Za-z]+)", command)
        if COMMANDS.issuperset(names) and not any(map(NEED_A_PACKAGE.fullmatch, names)):
            return command
    return f"(U+{ord(character):04X})"


def number(digits: str) -> str:
    """Write a number such as 3e-08 as mathematics, without the dollar signs."""
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", digits).replace("inf", r"\infty")


def with_interval(digits: Digits) -> str:
    """Write an estimate and its interval as mathematics, without the dollar signs."""
    value, low, high, power = map(number, (digits.value, digits.low, digits.high, digits.power))
    if digits.is_exact or digits.low == "inf":
        return value
    if digits.value == "inf":
        high = value
    if not low or not high:
        return rf"\geq {low}" if low else rf"\leq {high}" if high else value
    return rf"{value}\;[{low}, {high}]{power}".removeprefix(r"\;")


def on_two_lines(cell: str) -> str:
    """Put the interval that `with_interval` wrote in a cell below its estimate. Each gets their power of ten."""
    estimate_and_interval = r"\$(.+)\\;(\[.*\])((?: \\times 10\^\{-?\d+\})?)(.*)\$"
    return re.sub(estimate_and_interval, r"\\begin{tabular}[t]{@{}r@{}}$\1\3\4$\\\\$\2\3$\\end{tabular}", cell)


def width(latex: str) -> float:
    """Estimate the width of a typeset text, in points."""
    if lines := re.fullmatch(r"\\begin\{tabular\}.*?(\$.*)\\\\(.*)\\end\{tabular\}", latex):
        return max(map(width, lines.groups()))
    plain = re.sub(r"\\(math..|text..|ensuremath|allowbreak)\b|[${}^]", "", latex)  # these take no room
    plain = re.sub(r"\\(times|geq|leq|neq)\b", "=", plain)
    plain = re.sub(r"\\(log|exp|max|min)\b", r"\1", plain).replace(r"\;", " ").replace(r"\,", " ")
    return sum(WIDTHS.get(each, 7.9 if each.isupper() else 5.6) for each in re.sub(r"\\[A-Za-z]+|\\\S", "X", plain))
