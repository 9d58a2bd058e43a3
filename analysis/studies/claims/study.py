"""study=claims: a verdict for each inequality, from the best evidence at each point of its grid."""

from functools import partial

from ....simulate import limits
from ....simulate.engine.runner import Counts
from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ...config.settings import Settings
from ...plan import Plan, Result, make_table
from . import summary
from .check import PointCheck
from .figure import claim_plot, file_names
from .ledger import Claim, read_claims

FALSE_VERDICT = 0.001  # the chance of any in a run
SHARES = 1000  # up to this many measurements get the same share of it, so that no verdict depends on the others


def plan(settings: Settings) -> Plan:
    claims = read_claims(settings)
    measurements = sum(len(claim.grid.points) * len(claim.statement.measurements) for claim in claims)
    limits.require_at_most("the number of measurements", measurements, limits.GRID_POINTS)
    inquiries = [_inquiries(claim, FALSE_VERDICT / max(SHARES, measurements)) for claim in claims]
    requests = [request for some in inquiries for inquiry in some for request in inquiry.requests]
    return Plan(requests, partial(_summarise, claims, inquiries))


def _inquiries(claim: Claim, alpha: float) -> list[PointCheck]:
    try:
        return [PointCheck.at(claim, point, alpha) for point in claim.grid.points]
    except InputError as error:
        raise InputError(str(error) if claim.name == "check" else f"claim {claim.name}: {error}") from None


def _summarise(claims: list[Claim], inquiries: list[list[PointCheck]], store: Store, counts: Counts) -> Result:
    answers = [summary.answers(some, store, counts) for some in inquiries]
    rows = [summary.claim_row(found) for found in answers]
    points = [summary.point_row(answer) for found in answers for answer in found]
    names = file_names([claim.name for claim in claims])
    plots = [claim_plot(found, row["verdict"], name) for found, row, name in zip(answers, rows, names, strict=True)]
    notes = [f"{claim.name}: {note}" for claim in claims for note in claim.grid.notes]
    notes += [note for row in rows for note in summary.notes(row)]
    shown = {"claims": ["claim", "verdict", "points", "slack", "largest_slack", "evidence"]}
    if len(claims) == 1:
        numbers = (
            ["smallest", "smallest_low", "smallest_high"] if claims[0].smallest else ["estimate", "bound", "slack"]
        )
        shown = {"points": ["point", "verdict", "trials", *numbers]} | shown
    return Result({"claims": make_table(rows), "points": make_table(points)}, plots, notes, shown)
