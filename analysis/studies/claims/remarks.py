"""What is said of a claim in words."""

import math
from fractions import Fraction

from ....simulate.formulas.printing import as_float, show
from ....simulate.theory.reals import complement
from ...config.settings import Text, command, defaults
from ...estimation.intervals import Estimate
from ...estimation.methods import splitting
from ...estimation.verdicts import PointVerdict
from ...output.tables.digits import rounded
from .check import ANY_CONSTANT
from .outcome import PointOutcome

ROUND_UP = Fraction(1, 2000)  # added to a constant, relatively, so that its four digits are not below it


def describe_witness(outcome: PointOutcome) -> str:
    smallest = outcome.claim.smallest
    constant = f" {smallest}={ANY_CONSTANT}" if smallest else ""
    return f"{outcome.where}{constant}: {_numbers(outcome.judged)}"


def command_for(outcome: PointOutcome) -> str:
    """Return the command that checks this one point."""
    claim, usual = outcome.claim, defaults("claims")
    keys: dict[str, Text] = {"study": "claims", "check": claim.statement.text}
    for key, typed in claim.keys.items():
        is_plugged_in = key == "design" and claim.keys.get("matrix") and "matrix" not in outcome.point.own
        text = None if is_plugged_in else outcome.point.typed.get(key, typed)
        if text is not None and (typed or text != usual.get(key)):
            keys[key] = text
    if claim.smallest:
        keys["smallest"] = claim.smallest
    return command(keys)


def advice(undecided: list[PointOutcome], points: int) -> str:
    """Say what would settle the first of the open points."""
    first = undecided[0]
    comparison = first.judged.deciding
    opening = f"{len(undecided)} of {points} points are undecided. At {first.where}"
    if comparison.doubt:
        return f"{opening}, {comparison.doubt}."
    if first.judged.measured.evidence == splitting.EVIDENCE:
        return f"{opening}, {_numbers(first.judged)}: the gap is too small for splitting. study=tail can measure it."
    if first.constant:
        return f"{opening}, no constant is shown to suffice: raise trials."
    if all(outcome.judged.deciding.is_certainty and outcome.judged.seems_true for outcome in undecided):
        total = sum(outcome.judged.measured.trials for outcome in undecided)
        remedy = "Trials cannot show certainty: claim a probability, such as 0.999."
        return f"no counterexample in {total:,} trials. {remedy}"
    if trials := comparison.trials_to_settle():
        exponent = math.ceil(math.log10(max(trials, 2 * first.trials)))
        return f"{opening}, {_numbers(first.judged)}: about trials=1e{exponent} would settle it."
    remedy = "widen within" if first.claim.statement.is_equality else "use == with within"
    return (
        f"{opening}, {_numbers(first.judged)}. Many more trials would settle a small gap, but none can settle an "
        f"equality: for that, {remedy}."
    )


def sufficient_constant(outcomes: list[PointOutcome]) -> str:
    name = outcomes[0].claim.smallest
    most = max(outcome.constant.high for outcome in outcomes if outcome.constant)
    if most == math.inf:
        return f"no value of {name} suffices at some points."
    if most == -math.inf:
        return f"every value of {name} suffices."
    return f"{name} = {show(most + abs(most) * ROUND_UP)} suffices on this grid."


def _with_interval(side: Estimate, value: str) -> str:
    """Write an estimate as tables do. One near 1 is written by its distance from 1, and one past floats as `value`."""
    if side.value is not None and Fraction(999, 1000) < side.low and side.high <= 1:
        return f"1 - ({_with_interval(side.complement(), show(complement(side.value)))})"
    if all(each is None or not each or abs(each) == math.inf or 1e-300 < abs(each) < 1e300 for each in side.interval):
        estimate, low, high = rounded(*side.interval.map(as_float)).texts
        return f"{estimate or value} [{low}, {high}]"
    return f"{value} [{show(side.low)}, {show(side.high)}]"


def _numbers(judged: PointVerdict) -> str:
    """Write both sides, with as many digits as it takes to tell them apart."""
    measured, bound = judged.measured.value or 0, judged.bound.value or 0
    digits = next((count for count in range(4, 17) if show(measured, count) != show(bound, count)), 4)

    def told(side: Estimate) -> str:
        value = "unknown" if side.value is None else show(side.value, digits)
        return value if side.low == side.high else _with_interval(side, value)

    tolerance = f" ± {show(judged.within)}" if judged.within else ""
    return f"{told(judged.measured)} against {told(judged.bound)}{tolerance}"
