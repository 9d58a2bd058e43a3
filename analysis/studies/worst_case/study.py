"""Which programs study=worst_case solves, and its result."""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from ....simulate.designs.registry import DESIGN_KEYS
from ....simulate.engine.runner import Counts, TrialRequest
from ....simulate.engine.store import Store
from ....simulate.formulas.formula import parse
from ....simulate.worst_case.experiment import WorstCase, worst_cases
from ...config.grid import Grid, make_grid
from ...config.point import Point
from ...config.settings import Settings
from ...output.figures.chart import Curves
from ...output.figures.curves import curves
from ...output.figures.facets import most_varied
from ...output.figures.overlays import Overlay
from ...output.figures.plot import Plot
from ...output.figures.style import CHOICE_LABELS
from ...output.outline import CURVES, Outline
from ...output.result import Result
from ...output.tables.columns import REMARK, Column, Role, Schema, grid_keys
from ...output.tables.rows import Row, cell_row, design_row
from ...output.tables.table import Table
from ...plan import Plan
from .function import WorstFunction

AGREEMENT = 1e-3  # relative. Ends that lie farther apart leave the ratio empty
DESCRIBED = 3  # functions, in the terminal
ENDS = [Column("low", Role.LOWER_BOUND), Column("high", Role.UPPER_BOUND)]
FOUND = [Column("ratio", Role.EXACT), *ENDS, Column("objective")]
WORST_CASE = Schema([*grid_keys(*DESIGN_KEYS, "budget", "curvature", "margin"), *FOUND], [REMARK], most_rows=60)


@dataclass(frozen=True)
class WorstRatio:
    """The least ratio at a point lies between a proved bound, `low`, and the ratio of a function, `high`."""

    point: Point
    low: float
    function: WorstFunction | None
    high: float  # infinite where no function was found

    @staticmethod
    def of(point: Point, store: Store) -> "WorstRatio":
        found = {case: {name: column[0] for name, column in store.read(case, 1).items()} for case in _cases(point)}
        worst = min(found, key=lambda case: found[case]["high"])
        values = np.array(found[worst]["values"].split(), np.int64)
        function = WorstFunction(worst.program, values) if len(values) else None
        return WorstRatio(point, min(1.0, *(each["low"] for each in found.values())), function, found[worst]["high"])

    @property
    def is_settled(self) -> bool:
        return self.function is not None and self.high - self.low <= AGREEMENT * self.high

    @property
    def path(self) -> str:
        return f"objectives/worst_{_cases(self.point)[0].identity[:10]}.yaml"

    @property
    def heading(self) -> str:
        point = self.point
        keys = " ".join(f"{key}={float(point[key]):g}" for key in ("budget", "curvature", "margin"))
        found = "" if self.is_settled else "that was found "
        return f"The worst function {found}for {point.design.description} {keys}"

    @property
    def row(self) -> Row:
        point, ratio, remark = self.point, None, None
        if self.function is None:
            remark = "no function was found that has this margin"
        elif not self.is_settled:
            remark = "the ratio is only known to lie between low and high"
        else:
            ratio = _shortest_between(self.low, self.high)
        return (
            design_row(point).typed_as(point.typed_with_plain_k)
            | {"budget": point["budget"], "curvature": float(point["curvature"]), "margin": float(point["margin"])}
            | {"ratio": ratio, "low": self.low, "high": self.high if self.function else None}
            | {"objective": self.path if self.function else None, "remark": remark}
        )


def plan(settings: Settings) -> Plan:
    grid = make_grid(settings)
    cases = [case for point in grid.points for case in _cases(point)]
    cases.sort(key=lambda case: -case.size)  # so that no long one is left for the end
    outline = Outline({"worst_case": WORST_CASE}, {"worst_case": CURVES}, lambda: map(cell_row, grid.points))
    return Plan([TrialRequest((case,), (1,)) for case in cases], partial(_summarise, grid), outline)


def _cases(point: Point) -> list[WorstCase]:
    return worst_cases(point.design, point["budget"], Fraction(point["curvature"]), Fraction(point["margin"]))


def _shortest_between(low: float, high: float) -> float:
    """Return the number with the fewest digits that lies between the ends."""
    roundings = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    return next((number for number in roundings if low <= number <= high), high)


def _summarise(grid: Grid, store: Store, counts: Counts) -> Result:
    outcomes = [WorstRatio.of(point, store) for point in grid.points]
    table = Table.of(WORST_CASE, (outcome.row for outcome in outcomes))
    functions = [(outcome, outcome.function) for outcome in outcomes if outcome.function]
    files = {outcome.path: function.as_yaml(f"{outcome.heading}.").encode() for outcome, function in functions}
    notes = ["\n  ".join([f"{outcome.heading}:", *function.description]) for outcome, function in functions]
    if len(notes) > DESCRIBED:
        notes = ["Each objective file starts with a description of its function."]
    return Result({"worst_case": table}, [_plot(table)], grid.notes + notes, files=files)


def _plot(table: Table) -> Plot:
    lines = [
        Overlay(parse("(1 - c)/(1 + c - c**2)"), "Balkanski et al.: $(1 - c)/(1 + c - c^2)$", {"c": "curvature"}),
        Overlay(parse("1/sqrt(n + 1)"), r"the draft's $1/\sqrt{n + 1}$", {"n": "n"}),
    ]
    x = most_varied(table, ("n", "k", "p", "curvature", "budget", "margin"))
    highs = table["high"].dropna()
    chart = Curves(
        x,
        "high",
        "worst ratio",
        ("curvature", "k", "p", "budget", "design", "n", "margin"),
        ("low", "high"),
        xlabel=(CHOICE_LABELS | {"curvature": "curvature $c$"}).get(x),
        log_y=bool(len(highs)) and 0 < 30 * highs.min() < highs.max(),
        share_y=False,
        hollow=("is_open", "only an upper bound"),
        measured="worst case",
        overlays=lines if table["curvature"].min() < 1 else lines[1:],
    )
    caption = "The least ratio of ranking by average weight, with endless samples, on any monotone submodular function."
    is_open = table["ratio"].isna() & table["high"].notna()
    return curves("worst_case", caption, table.assign({"is_open": is_open}), chart)
