"""A claim's figure: the measurement beside its bound, or the least constant, along the key that varies most."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from ....simulate.formulas.formula import Formula
from ....simulate.formulas.printing import Number, as_float, log10
from ...estimation.intervals import Estimate, Interval
from ...estimation.language.combination import Combination
from ...estimation.language.statement import Statement
from ...output.figures import style
from ...output.figures.chart import TINY, Curves
from ...output.figures.curves import curves
from ...output.figures.facets import most_varied, spans_decades
from ...output.figures.labels import measured_label, overrides_label
from ...output.figures.plot import Plot
from ...output.tables.columns import CELLS
from ...output.tables.rows import Row
from ...output.tables.table import Table, frame_of
from .outcome import PointOutcome

LOG_Y_BELOW = 0.02
OWN_Y_BELOW = 1e-6  # below this, each panel has its own heights
Drawn = tuple[Row, dict[str, float | None]]  # the keys of a point in the figure, and the heights there


def claim_plot(outcomes: list[PointOutcome], verdict: str, name: str) -> Plot:
    claim = outcomes[0].claim
    drawn, chart = (_constants if claim.smallest else _sides)(outcomes, _layout(outcomes))
    says = f"{claim.says.rstrip('.')}. " if claim.says else ""
    told = "Each bar is the interval that gave a point its verdict: trials stop once that is clear."
    caption = f"{claim.name}: {verdict}. {says}Checked: {claim.statement.text}. {told}"
    table = Table.of(CELLS, (keys for keys, _ in drawn)).assign(frame_of([heights for _, heights in drawn]))
    return curves(name, caption, table, chart)


def _layout(outcomes: list[PointOutcome]) -> Curves:
    """Put the number that varies most on the axis, N if there is a tie. Names come first for the colours."""
    keys = outcomes[0].keys
    numbers = [key for key in keys if key != "seed" and key not in outcomes[0].names]
    candidates = sorted(numbers, key=lambda key: key != "N") or ["n"]
    x = most_varied(Table.of(CELLS, (Row({}, _typed(outcome)) for outcome in outcomes)), candidates)
    places = [(outcome.used.values | outcome.used.variables).get(x) or 0 for outcome in outcomes]
    colour = sorted((key for key in keys if key != x), key=lambda key: key not in style.KNOWN)
    xlabel = style.CHOICE_LABELS.get(x) if "objective" in keys else None
    chart = Curves(x, "height", "", colour, ("height_low", "height_high"), xlabel=xlabel, has_bars=True)
    return replace(chart, hollow=("refuted", "refuted"), log_x=spans_decades(places))


def _typed(outcome: PointOutcome) -> dict[str, str]:
    return {key: text for key, text in outcome.used.typed.items() if key in outcome.keys}


def _drawn(outcome: PointOutcome, heights: Interval, series: Mapping[str, str]) -> Drawn:
    keys = outcome.used.typed_as({**_typed(outcome), **series})
    return keys, heights.columns("height") | {"refuted": outcome.verdict == "refuted"}


def _constants(outcomes: list[PointOutcome], chart: Curves) -> tuple[list[Drawn], Curves]:
    drawn = [_drawn(outcome, (outcome.constant or Interval()).map(as_float), {}) for outcome in outcomes]
    return drawn, replace(chart, ylabel=f"least constant {style.name_label(str(outcomes[0].claim.smallest))}")


@dataclass(frozen=True)
class Heights:
    """How a claim's numbers become heights."""

    of_failure: bool  # whether 1 − P is drawn for P
    least: Number  # of the positive heights of a bounded probability, and else 1

    @staticmethod
    def of(outcomes: list[PointOutcome]) -> "Heights":
        statement = outcomes[0].claim.statement
        if statement.is_equality or not statement.measured.is_probability:
            return Heights(False, 1)
        heights = Heights(2 * sum(outcome.is_about_failure for outcome in outcomes) > len(outcomes), 1)
        values = [heights.turned(side).value for outcome in outcomes for side in outcome.judged.sides]
        return replace(heights, least=min((value for value in values if value and value > 0), default=1))

    def turned(self, side: Estimate) -> Estimate:
        return side.complement() if self.of_failure else side

    def __call__(self, value: Number | None) -> float | None:
        if self.least >= TINY:
            return as_float(value)
        return log10(value) if isinstance(value, Fraction | int) and value > 0 else None


def _sides(outcomes: list[PointOutcome], chart: Curves) -> tuple[list[Drawn], Curves]:
    statement, heights = outcomes[0].claim.statement, Heights.of(outcomes)
    ylabel, series = _labels(statement, heights.of_failure)
    side_key = "measured side" if "of" in outcomes[0].point.own else "of"  # a variable may be called `of`
    drawn = []
    for outcome in outcomes:
        for side, estimate in zip(statement.sides, outcome.judged.sides, strict=True):
            if isinstance(side, Combination):
                own = {side_key: style.Typeset(series[side.text])} if series else {}
                keys, measured = _drawn(outcome, heights.turned(estimate).interval.map(heights), own)
                drawn.append((keys, measured | _bounds(outcome, heights)))

    claimed = ("bound", "claimed value" if statement.is_equality else "claimed bound")
    lines = {f"bound{place}": claimed for place in range(len(statement.sides))}
    lines |= {"above": ("reference", "tolerance"), "below": ("reference", "tolerance")}
    return drawn, replace(
        chart,
        ylabel=ylabel if heights.least >= TINY else rf"$\log_{{10}}$ of {ylabel}",
        colour=[side_key] if series else chart.colour,
        theory={name: line for name, line in lines.items() if any(name in values for _, values in drawn)},
        log_y=TINY <= heights.least < LOG_Y_BELOW,
        is_probability=statement.measured.is_probability and heights.least >= TINY,
        share_y=heights.least > OWN_Y_BELOW,
    )


def _bounds(outcome: PointOutcome, heights: Heights) -> dict[str, float | None]:
    """Return the heights of the sides that are formulas, and of the tolerance around them."""
    found, within = {}, outcome.judged.within
    for place, (side, estimate) in enumerate(zip(outcome.claim.statement.sides, outcome.judged.sides, strict=True)):
        value = heights.turned(estimate).value
        if isinstance(side, Formula) and value is not None:
            found[f"bound{place}"] = heights(value)
            if within:
                found |= {"above": heights(value + within), "below": heights(value - within)}
    return found


def _labels(statement: Statement, of_failure: bool) -> tuple[str, dict[str, str]]:
    """Return the label of the axis, and of each side if several are measured. These may differ in keys alone."""
    sides = [side for side in statement.sides if isinstance(side, Combination)]
    kind = ("probability of failure" if of_failure else "probability") if sides[0].is_probability else "estimate"
    if len(sides) == 1:
        return measured_label(sides[0], of_failure) or kind, {}
    shared = {measured_label(side, of_failure, has_keys=False) for side in sides}
    if len(shared) == 1 and all(side.plain and side.plain.overrides for side in sides):
        return shared.pop() or kind, {side.text: overrides_label(side.measurements[0]) for side in sides}
    return kind, {side.text: measured_label(side, of_failure) or style.plain(side.text) for side in sides}


def file_names(claims: list[str]) -> list[str]:
    """Return a distinct and harmless file name for each claim."""
    names: dict[str, str] = {}
    for claim in claims:
        name = "claim_" + re.sub(r"\W+", "_", claim, flags=re.ASCII)[:80]
        while name.lower() in names:
            name = f"{name[:90]}_{len(names)}"
        names[name.lower()] = name
    return list(names.values())
