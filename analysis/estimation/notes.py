"""What a user is told about a measurement, beside its number."""

from collections.abc import Sequence

from ...simulate.designs.entry_kind import EntryKind
from ...simulate.quantities.rank import FULL_RANK
from .variable import RandomVariable


def notes_on(variable: RandomVariable) -> list[str]:
    """Say what its overrides read from files, and warn of a question that may not be the one that was meant."""
    cells = [cell for _, _, cell in variable.terms]
    inputs = [*(cell.get("objective") for cell in cells), *(cell.pattern for cell in cells)]
    notes = [note for each in inputs if each for note in each.notes]
    if any(quantity is FULL_RANK and cell["N"] < cell["n"] for _, quantity, cell in variable.terms):
        notes.append("full_rank means rank n, which fewer than n rows never have. For rank N, ask independent_rows.")
    if variable.measurement.paired and len({cell.design.key(cell["seed"]).tobytes() for cell in cells}) > 1:
        notes.append(f"In {variable.measurement.text} the matrices are independent, not one and the same.")
    drawing = sorted({quantity.name for _, quantity, _ in variable.terms if quantity.draws_from_rng})
    if len(drawing) > 1:
        names = " and ".join(drawing)
        notes.append(f"In {variable.measurement.text}, {names} each have their own rng, and so draw independently.")
    return notes


def why_unknown(variables: Sequence[RandomVariable], count: int) -> str:
    """Explain why `count` trials have no finite value."""
    if not count:
        return ""
    if any(map(_may_be_cut_off, variables)):
        remedy = "raise max_rows"
    elif any(map(_may_be_lost_in_rounding, variables)):
        remedy = "it may be undefined there, or lost in rounding. Bound it, allow a tolerance, or use given="
    else:
        remedy = "it may be undefined there, or past 1e140. Bound it, or use given="
    return f"{count:,} trials leave it unknown or infinite: {remedy}"


def why_too_few(variables: Sequence[RandomVariable]) -> str:
    is_conditioned = any(variable.measurement.given for variable in variables)
    return "too few trials meet given=" if is_conditioned else "it needs more trials"


def _may_be_lost_in_rounding(variable: RandomVariable) -> bool:
    kinds = (cell.design.entry_kind for _, quantity, cell in variable.terms if quantity.kind == "float")
    return variable.measurement.has_wide_errors or any(EntryKind.REALS in kind for kind in kinds)


def _may_be_cut_off(variable: RandomVariable) -> bool:
    cells = (cell for _, quantity, cell in variable.terms if "max_rows" in quantity.keys)
    return any(not cell.design.rows and not cell.design.why_never_full_rank(cell["field"]) for cell in cells)
