"""A claim's rows in the tables, and what is said about it in words."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ....conf.schema import KEYS
from ....simulate.engine.runner import Counts
from ....simulate.engine.store import Store
from ...config.settings import command, defaults
from ...estimation.estimator import Estimate, Number
from ...estimation.verdicts import PointVerdict, overall
from ...formulas.arithmetic import log10, show
from ...formulas.formula import parse
from .check import PointCheck

ANY_CONSTANT = Fraction(2)


@dataclass(frozen=True)
class Answer:
    inquiry: PointCheck
    trials: int
    finding: PointVerdict
    constant: tuple[Number, Number, Number] | None  # the least value of `smallest`, and its interval

    @property
    def axes(self) -> dict[str, str]:
        """The point, less the keys that every side overrides, and the variables that are short names for formulas."""
        point, statement = self.inquiry.point, self.inquiry.claim.statement
        overridden = set.intersection(*(set(side.overrides) for side in statement.measurements)) - {*statement.names}
        used = {key: text for key, text in point.at.items() if key not in overridden}
        return {key: text for key, text in used.items() if key in KEYS or not _is_formula(text, point.cell)}

    @property
    def where(self) -> str:
        cell = self.inquiry.point.cell
        values = {key: text if isinstance(cell[key], str) else show(cell[key]) for key, text in self.axes.items()}
        usual = ("seed", "0"), ("noise", "0")
        return " ".join(f"{key}={text}" for key, text in values.items() if (key, text) not in usual)

    @property
    def is_about_failure(self) -> bool:
        """Whether it is a chance that is bounded near 1, so that its complement has the digits."""
        bound = self.finding.bound.value
        return self.finding.statement.measurements[0].is_probability and bound is not None and bound > 0.5


def _is_formula(text: str, cell: dict[str, Any]) -> bool:
    return any(name in cell for name in parse(text).names)


def answers(inquiries: list[PointCheck], store: Store, counts: Counts) -> list[Answer]:
    """With `smallest`, each point is judged at its own least constant, if it has one."""
    found = []
    for inquiry in inquiries:
        trials = counts[inquiry.request]
        constant = inquiry.least_constant(store, trials) if inquiry.claim.smallest else None
        finite = [value for value in constant or () if isinstance(value, Fraction)]
        found.append(
            Answer(inquiry, trials, inquiry.finding(store, trials, max(finite, default=ANY_CONSTANT)), constant)
        )
    return found


def verdict_of(answer: Answer) -> str:
    if answer.constant is None:
        return answer.finding.verdict
    _, low, high = answer.constant
    return "holds" if high < math.inf else "undecided" if low < math.inf else "refuted"


def claim_row(found: list[Answer]) -> dict[str, Any]:
    claim = found[0].inquiry.claim
    verdict = overall([verdict_of(answer) for answer in found])
    kinds = sorted({side.evidence for answer in found for side in answer.finding.sides} - {""})
    findings = [answer.finding for answer in found if answer.finding.slack is not None and not claim.smallest]
    slacks = [finding.slack or 0 for finding in [finding for finding in findings if not finding.is_unseen] or findings]
    row = {"claim": claim.name, "verdict": verdict, "evidence": ", ".join(kinds), "points": len(found)}
    row |= {"slack": real(min(slacks, default=None)), "witness": None, "largest_slack": real(max(slacks, default=None))}
    row |= {"remark": None, "check": claim.statement.text, "says": claim.says or None, "command": None}
    deciding = sorted((answer for answer in found if verdict_of(answer) == verdict), key=_size)
    if verdict == "refuted":
        constant = f" {claim.smallest}={ANY_CONSTANT}" if claim.smallest else ""
        row["witness"] = f"{deciding[0].where}{constant}: {_numbers(deciding[0].finding)}"
        row["command"] = _repeat(deciding[0])
    if verdict == "undecided":
        row["remark"] = _advice(deciding, len(found))
    elif claim.smallest:
        row["remark"] = _constant(found, claim.smallest)
    return row


def point_row(answer: Answer) -> dict[str, Any]:
    point, finding = answer.inquiry.point, answer.finding
    measured, bound = finding.measured, finding.bound
    row = {"claim": answer.inquiry.claim.name, "point": answer.where, **point.design.labels}
    row |= {"field": point.cell.get("field"), "N": point.cell.get("N"), "verdict": verdict_of(answer)}
    row |= {"evidence": measured.evidence, "trials": answer.trials}
    for names, side in (("estimate", "ci_low", "ci_high"), measured), (("bound", "bound_low", "bound_high"), bound):
        row |= zip(names, map(real, (side.value, side.low, side.high)), strict=True)
    row["slack"] = None if answer.constant else real(finding.slack)
    # A float rounds a chance near 1 to 1, and one below 1e-308 to 0.
    rare = [_rare_side(answer, side.value) for side in (measured, bound)]
    is_chance = finding.statement.measurements[0].is_probability
    row["rare_side"] = ("1 - P" if answer.is_about_failure else "P") if is_chance else None
    logs = (log10(value) if is_chance and isinstance(value, Fraction) and value >= 0 else None for value in rare)
    row |= zip(("log10_estimate", "log10_bound"), logs, strict=True)
    row |= zip(("smallest", "smallest_low", "smallest_high"), map(real, answer.constant or [None] * 3), strict=True)
    return row | {"seed": point.cell["seed"]}


def _rare_side(answer: Answer, value: Number | None) -> Number | None:
    return 1 - value if value is not None and answer.is_about_failure else value


def real(number: Number | None) -> float | None:
    if number is None:
        return None
    return float(number) if -1e308 < number < 1e308 else math.inf if number > 0 else -math.inf


def _size(answer: Answer) -> tuple[int, int]:
    cell = answer.inquiry.point.cell
    return cell["n"], cell.get("N") or 0


def _numbers(finding: PointVerdict) -> str:
    """Both numbers, with as many digits as it takes to tell them apart."""
    values = finding.measured.value, finding.bound.value
    digits = next((count for count in range(4, 17) if len({show(value or 0, count) for value in values}) == 2), 4)

    def told(side: Estimate) -> str:
        interval = f" [{show(side.low, digits)}, {show(side.high, digits)}]" if side.low != side.high else ""
        return ("unknown" if side.value is None else show(side.value, digits)) + interval

    tolerance = f" ± {show(finding.within)}" if finding.within else ""
    return f"{told(finding.measured)} against {told(finding.bound)}{tolerance}"


def _repeat(answer: Answer) -> str:
    claim, at = answer.inquiry.claim, answer.inquiry.point.at
    keys = {key: at.get(key, text) for key, text in claim.keys.items() if text is not None or key in at}
    keys = {key: text for key, text in keys.items() if text != defaults("claims").get(key) or claim.keys[key]}
    smallest = {"smallest": claim.smallest} if claim.smallest else {}
    return command({"study": "claims", "check": claim.statement.text} | keys | smallest)


def _advice(undecided: list[Answer], points: int) -> str:
    first = undecided[0]
    share, link = f"{len(undecided)} of {points} points are open", first.finding.deciding
    if doubt := link.small.doubt or link.large.doubt:
        return f"{share}. At {first.where}, {doubt}."
    if first.constant:
        return f"{share}. At {first.where}, no constant is shown to suffice: raise trials."
    if all(answer.finding.deciding.is_certainty and answer.finding.seems_true for answer in undecided):
        total = sum(answer.finding.measured.trials for answer in undecided)
        return f"no counterexample in {total:,} trials. Trials cannot show certainty: claim a chance, such as 0.999."
    if trials := link.trials_to_settle():
        about = f"1e{math.ceil(math.log10(max(trials, 2 * first.trials)))}"
        return f"{share}. At {first.where}, {_numbers(first.finding)}: about trials={about} would settle it."
    remedy = "widen within" if "==" in first.finding.statement.signs else "use == with within"
    return (
        f"{share}. At {first.where}, {_numbers(first.finding)}. Many more trials would settle a small gap, but none "
        f"can settle an equality: for that, {remedy}."
    )


def _constant(found: list[Answer], name: str) -> str:
    most = max(answer.constant[2] for answer in found if answer.constant)
    if most == math.inf:
        return f"no value of {name} suffices at some points."
    if most == -math.inf:
        return f"every value of {name} suffices."
    return f"{name} = {show(max(most * 2001, most * 1999) / 2000)} suffices on this grid."  # so that rounding goes up


def notes(row: dict[str, Any]) -> list[str]:
    lines = [f"{row['claim']} is refuted at {row['witness']}\n  {row['command']}"] if row["witness"] else []
    return lines + [f"{row['claim']}: {row['remark']}"] * bool(row["remark"])
