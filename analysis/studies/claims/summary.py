"""The tables `claims` and `points`."""

from fractions import Fraction
from typing import Any

from ....simulate.designs.registry import DESIGN_KEYS
from ....simulate.formulas.printing import Number, as_float, if_a_float, log10
from ...estimation.intervals import Estimate, Interval
from ...estimation.methods import splitting
from ...estimation.verdicts import PointVerdict, overall
from ...output.tables.columns import REMARK, TRIALS, Column, Role, Schema, estimate, grid_keys, logarithm, results
from ...output.tables.rows import Row
from .outcome import PointOutcome
from .remarks import advice, command_for, describe_witness, sufficient_constant

CLAIMS = Schema(
    [Column("claim", Role.KEY, is_kept=True), *results("verdict", "points", "slack", "largest_slack", "evidence")],
    [Column("witness"), REMARK, Column("check", is_formula=True), *results("says", "command")],
    most_rows=100,
    has_remarks_in_notes=True,
)
SMALLEST = estimate("smallest", label="least constant", interval="columns")
NUMBERS = [estimate("estimate", "ci"), estimate("bound"), SMALLEST, Column("slack")]
CELL = [*grid_keys(*DESIGN_KEYS, "seed"), Column("field", Role.KEY), Column("N", Role.KEY, is_formula=True)]
LOGARITHMS = [logarithm(name, Role.RESULT) for name in ("estimate", "bound", "smallest")]
POINTS = Schema(
    [Column("claim", Role.KEY), Column("point", Role.KEY), Column("verdict"), *NUMBERS, TRIALS],
    [*CELL, *results("evidence", "rare_side"), *LOGARITHMS],
    has_every_cell=False,
)


def claim_row(outcomes: list[PointOutcome]) -> Row:
    claim = outcomes[0].claim
    verdict = overall([outcome.verdict for outcome in outcomes])
    evidence = sorted({side.evidence for outcome in outcomes for side in outcome.judged.sides if side.evidence})
    slacks = [] if claim.smallest else _slacks([outcome.judged for outcome in outcomes])
    deciding = sorted((each for each in outcomes if each.verdict == verdict), key=lambda each: each.size)
    remark = sufficient_constant(outcomes) if claim.smallest else None
    if verdict == "undecided":
        remark = advice(deciding, len(outcomes))
    elif splitting.EVIDENCE in evidence:
        remark = splitting.CAVEAT
    values = {
        "claim": claim.name,
        "verdict": verdict,
        "evidence": ", ".join(evidence),
        "points": len(outcomes),
        "slack": as_float(min(slacks, default=None)),
        "witness": describe_witness(deciding[0]) if verdict == "refuted" else None,
        "largest_slack": as_float(max(slacks, default=None)),
        "remark": remark,
        "check": claim.statement.text,
        "says": claim.says or None,
        "command": command_for(deciding[0]) if verdict == "refuted" else None,
    }
    return Row(values)


def _slacks(points: list[PointVerdict]) -> list[Number]:
    """Return the points' slacks, without those that are only lower limits, unless there are no others."""
    seen = [point.slack for point in points if point.slack is not None and not point.is_unseen]
    return seen or [point.slack for point in points if point.slack is not None]


def point_row(outcome: PointOutcome) -> Row:
    point, measured, bound = outcome.point, outcome.judged.measured, outcome.judged.bound
    constant = outcome.constant or Interval()
    least, used = constant.value, outcome.used
    design = {key: value for key, value in used.values.items() if key in DESIGN_KEYS}
    return (
        {"claim": outcome.claim.name, "point": outcome.where}
        | Row(design, {}, used.variables)  # claims have unlike grids, so a pivot goes by values
        | {"field": used.values.get("field"), "N": used.values.get("N"), "verdict": outcome.verdict}
        | {"evidence": measured.evidence, "trials": outcome.trials}
        | measured.interval.map(_if_not_too_large).columns("estimate", "ci")
        | bound.interval.map(as_float).columns("bound")
        | {"slack": None if outcome.constant else as_float(outcome.judged.slack)}
        | _logarithms(outcome)
        | constant.map(if_a_float).columns("smallest")
        | {"seed": point["seed"], "log10_smallest": log10(least) if isinstance(least, Fraction) and least > 0 else None}
    )


def _if_not_too_large(number: Number | None) -> float | None:
    return None if isinstance(number, Fraction) and abs(number) > 1e308 else as_float(number)


def _logarithms(outcome: PointOutcome) -> dict[str, Any]:
    """Return logarithms of the rarer of P and 1 − P, since a float rounds P near 1 to 1, and below 1e-308 to 0."""
    if not outcome.claim.statement.is_of_probability:
        return dict.fromkeys(["rare_side", "log10_estimate", "log10_bound"])

    def logarithm(side: Estimate) -> float | None:
        rare = (side.complement() if outcome.is_about_failure else side).value
        return log10(rare) if isinstance(rare, Fraction) and rare >= 0 else None

    return {
        "rare_side": "1 - P" if outcome.is_about_failure else "P",
        "log10_estimate": logarithm(outcome.judged.measured),
        "log10_bound": logarithm(outcome.judged.bound),
    }
