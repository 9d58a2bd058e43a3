"""A claim's figure: the measurement beside its bound, or the least constant, along the key that varies most."""

import re
from dataclasses import replace
from fractions import Fraction
from typing import Any

from ....conf.schema import KEYS
from ...estimation.estimator import Estimate, Number
from ...estimation.statement import Measurement
from ...formulas.arithmetic import log10
from ...output import style
from ...output.curves import Curves, curves, sweep
from ...plan import Plot, make_table
from .summary import Answer, real, verdict_of

BAND = "y", "ci_low", "ci_high"
TINY = Fraction(1, 10**300)  # below this a log axis gives way to logarithms on a plain one


def claim_plot(found: list[Answer], verdict: str, name: str) -> Plot:
    claim = found[0].inquiry.claim
    numeric = [key for key in found[0].axes if key != "seed" and (key not in KEYS or KEYS[key].kind != "name")]
    x = sweep(make_table({"at": answer.axes} for answer in found), sorted(numeric, key=lambda key: key != "N") or ["n"])
    places = [answer.inquiry.point.cell[x] for answer in found]
    others = [key for key in found[0].axes if key != x]
    colour = sorted(others, key=lambda key: key not in style.KNOWN)
    log_x = 0 < 16 * min(places) <= max(places)
    chart = Curves(x, "y", "", colour, hollow=("refuted", "refuted"), position="x", log_x=log_x)
    rows, chart = _constants(found, chart) if claim.smallest else _sides(found, chart)
    caption = f"{claim.name}: {verdict}. {claim.says and claim.says.rstrip('.') + '. '}Checked: {claim.statement.text}"
    return curves(name, caption, make_table(rows), chart)


def _row(answer: Answer, x: str) -> dict[str, Any]:
    point = answer.inquiry.point
    return point.labels | {"at": answer.axes, "x": real(point.cell[x]), "refuted": verdict_of(answer) == "refuted"}


def _constants(found: list[Answer], chart: Curves) -> tuple[list[dict[str, Any]], Curves]:
    rows = [_row(answer, chart.x) | dict(zip(BAND, map(real, answer.constant or ()), strict=True)) for answer in found]
    return rows, replace(chart, ylabel=f"least {style.plain(found[0].inquiry.claim.smallest)}")


def _sides(found: list[Answer], chart: Curves) -> tuple[list[dict[str, Any]], Curves]:
    statement = found[0].finding.statement
    subject: Any = statement.sides[statement.subject]
    one_sided_chance = subject.is_probability and "==" not in statement.signs
    flipped = one_sided_chance and 2 * sum(answer.is_about_failure for answer in found) > len(found)

    def ends(side: Estimate) -> list[Number | None]:
        value, low, high = side.value, side.low, side.high
        return [None if value is None else 1 - value, 1 - high, 1 - low] if flipped else [value, low, high]

    sizes = [value for answer in found for side in answer.finding.sides if (value := ends(side)[0]) and value > 0]
    smallest = min(sizes, default=1) if one_sided_chance else 1

    def drawn(value: Number | None) -> float | None:
        return real(value) if smallest >= TINY else log10(Fraction(value)) if value and value > 0 else None

    rows, several = [], len(statement.measurements) > 1
    for answer in found:
        bounds, sides = {}, list(zip(statement.sides, answer.finding.sides, strict=True))
        for place, (side, estimate) in enumerate(sides):
            if not isinstance(side, Measurement) and estimate.value is not None:
                value, within = ends(estimate)[0] or 0, answer.finding.within
                bounds[f"bound{place}"] = drawn(value)
                bounds |= {"above": drawn(value + within), "below": drawn(value - within)} if within else {}
        for side, estimate in sides:
            if isinstance(side, Measurement):
                row = _row(answer, chart.x) | dict(zip(BAND, map(drawn, ends(estimate)), strict=True)) | bounds
                rows.append(row | {"at": answer.axes | {"side": side.text}} if several else row)

    claimed = "claimed value" if "==" in statement.signs else "bound"
    lines = dict.fromkeys(("bound0", "bound1", "bound2"), ("bound", claimed))
    lines |= dict.fromkeys(("above", "below"), ("reference", "tolerance"))
    name = subject.text if not several and len(subject.text) <= 28 else ""
    unnamed = ("probability of failure" if flipped else "probability") if subject.is_probability else "expectation"
    name = style.plain(f"1 − {name}" if flipped else name) if name else unnamed
    return rows, replace(
        chart,
        ylabel=name if smallest >= TINY else rf"$\log_{{10}}$ of {name}",
        colour=["side"] if several else chart.colour,
        theory={name: line for name, line in lines.items() if any(name in row for row in rows)},
        log_y=TINY <= smallest < 0.02,
        share_y=smallest > 1e-6,
    )


def file_names(claims: list[str]) -> list[str]:
    """A distinct and harmless file name for each claim."""
    names: dict[str, str] = {}
    for claim in claims:
        name = "claim_" + re.sub(r"\W+", "_", claim, flags=re.ASCII)[:80]
        while name.lower() in names:
            name = f"{name[:90]}_{len(names)}"
        names[name.lower()] = name
    return list(names.values())
