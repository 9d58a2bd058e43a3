"""How a table is to be drawn as curves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from ....simulate.formulas.formula import Formula
from .overlays import Overlay

EXACT, EULER = ("exact", "exact"), ("reference", "Euler bound")
LOWER, UPPER = ("bound", "lower bound"), ("upper", "upper bound")
SPREAD = "middle 90% of trials"
SHARES = -0.03, 1.03  # the limits of an axis from 0 to 1, with room for markers
TINY = Fraction(1, 10**300)  # below this a log axis gives way to logarithms on a plain one


@dataclass(frozen=True)
class Curves:
    """What a figure of curves shows. Its data are named by the columns of a table."""

    x: str  # the key that runs along a curve
    y: str
    ylabel: str
    colour: Sequence[str] = ()  # the first of these keys that varies gets the colours
    band: tuple[str, str] | None = ("ci_low", "ci_high")
    theory: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # column: (kind of line, label)
    xlabel: str | None = None
    position: Formula | None = None  # along the axis, where that is a function of x such as N/n
    log_x: bool = False
    log_y: bool = False  # a zero is then drawn as an upper limit, at the top of its band
    limits: tuple[float | None, float | None] = (None, None)
    hollow: tuple[str, str] | None = None  # (column, label): points to mark, such as unreliable ones
    measured: str = "measured"  # the legend's name for the points, where no key has the colours
    band_label: str | None = None  # the legend's name for a band that is not a confidence interval
    is_probability: bool = False  # the axis then stays between 0 and 1, wherever a bound goes
    share_y: bool = True
    has_bars: bool = False  # in place of a band, where the intervals of neighbours are not alike
    overlays: Sequence[Overlay] = ()  # the study's own, and then the user's
    fits: Sequence[Overlay] = ()
    upward: "Curves | None" = None  # of a heat map: its `x`, and all that goes with that, give the vertical axis
    ticks: Sequence[str] = ()  # the names at 0, 1, …, where the axis is of names
