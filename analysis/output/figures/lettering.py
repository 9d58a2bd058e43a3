"""The texts of a figure, in a form that matplotlib or LaTeX can set, and what to say where they cannot."""

import re
import warnings

from matplotlib import font_manager, rcParams
from matplotlib.figure import Figure
from matplotlib.text import Text

from ..tables import latex

MATHEMATICS = re.compile(r"(?<!\\)\$(?:\\.|[^$\\])*\$")
# Commands that authors are used to, and that matplotlib knows only by another name.
SYNONYMS = {
    **{"le": r"\leq", "ge": r"\geq", "lt": "<", "gt": ">", "land": r"\wedge", "lor": r"\vee", "lnot": r"\neg"},
    **{"lvert": "|", "rvert": "|", "lVert": r"\Vert", "rVert": r"\Vert", "gets": r"\leftarrow", "tfrac": r"\frac"},
    **{"implies": r"\Longrightarrow", "iff": r"\Longleftrightarrow", "bm": r"\boldsymbol", "bmod": r"\;\mathrm{mod}\;"},
    **{"textrm": r"\text", "mbox": r"\text", "textbf": r"\mathbf", "textit": r"\mathit", "displaystyle": ""},
    **{size + side: "" for size in ("big", "Big") for side in ("", "l", "r")},
}


def in_mathtext(typed: str) -> str:
    """Rewrite the mathematics in a user's text with the commands that matplotlib knows, unless LaTeX will set it."""

    def rewritten(formula: re.Match[str]) -> str:
        return re.sub(r"\\([A-Za-z]+)", lambda command: SYNONYMS.get(command[1], command[0]), formula[0])

    return typed if rcParams["text.usetex"] else MATHEMATICS.sub(rewritten, typed)


def for_latex(label: str) -> str:
    """Escape the words of one of our own labels if the style has LaTeX set it, where a % would end it."""

    def escaped(piece: re.Match[str]) -> str:
        return latex.text(piece[1].replace(r"\$", "$")) if piece[1] else piece[0]

    return re.sub(rf"{MATHEMATICS.pattern}|((?:\\\$|[^\s$])+|\$)", escaped, label) if rcParams["text.usetex"] else label


def cause_of(error: Exception) -> str:
    """Pick the line of an error that says why a text cannot be drawn."""
    lines = str(error).strip().splitlines()
    if not isinstance(error, RuntimeError):
        return lines[-1]
    cause = next((line for line in lines if line.startswith("!")), lines[0])
    return f"text.usetex has LaTeX set all text, and that failed: {cause}"


def warn_of_missing_letters(figure: Figure, name: str) -> None:
    letters = {letter: None for text in figure.findobj(Text) for letter in text.get_text() if not letter.isascii()}
    for family in rcParams["font.family"] if letters else ():
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        letters = {letter: None for letter in letters if not font.get_char_index(ord(letter))}
    if letters and not rcParams["text.usetex"]:
        remedy = "name a font.family that has them in a file for figure.style"
        warnings.warn(
            f"the figure {name} shows boxes for {''.join(letters)[:20]}, which its font lacks: {remedy}", stacklevel=1
        )
