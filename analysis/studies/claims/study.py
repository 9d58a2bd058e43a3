"""Which trials study=claims runs, and its result."""

from functools import partial

from ....simulate import limits
from ....simulate.engine.runner import Counts
from ....simulate.engine.store import Store
from ...config.settings import Settings
from ...estimation.sampling import reference_requests
from ...output.outline import CURVES, Outline
from ...output.result import Lead, Result
from ...output.tables.overridden import row_as_used
from ...output.tables.rows import Row, cell_row
from ...output.tables.table import Table
from ...output.trials import CellTrials
from ...plan import Plan
from .check import PointCheck
from .figure import claim_plot, file_names
from .ledger import Claim, errors_of_claim, read_claims
from .outcome import PointOutcome
from .summary import CLAIMS, POINTS, claim_row, point_row

FALSE_VERDICT = 0.001  # the probability of any in a run
SHARES = 1000  # up to this many measurements get the same share of it, so that no verdict depends on the others
LEAD = ["claim", "verdict", "evidence", "slack", "says", "witness"]


def plan(settings: Settings) -> Plan:
    claims = read_claims(settings)
    what, least = "the number of measurements", (each.question.least_size * each.measurements for each in claims)
    limits.require_at_most(what, sum(least), limits.GRID_POINTS)
    measurements = sum(len(claim.grid.points) * claim.measurements for claim in claims)
    limits.require_at_most(what, measurements, limits.GRID_POINTS)
    checks = [_checks(claim, FALSE_VERDICT / max(SHARES, measurements)) for claim in claims]
    every = [check for some in checks for check in some]
    statistics = (statistic for check in every for statistic in check.statistics)
    requests = reference_requests(statistics, everywhere=True) + [check.request for check in every]
    return Plan(requests, partial(_summarise, checks, settings["strict"]), _outline(claims))


def _outline(claims: list[Claim]) -> Outline:
    def cells() -> list[Row]:
        return [
            {"claim": claim.name} | row_as_used(point, claim.statement.measurements)
            for claim in claims
            for point in claim.grid.points
        ]

    figures = dict.fromkeys(file_names([claim.name for claim in claims]), CURVES)
    return Outline({"claims": CLAIMS, "points": POINTS}, figures, cells, figure_for_each="claim")


def _checks(claim: Claim, alpha: float) -> list[PointCheck]:
    with errors_of_claim(claim.name):
        return [PointCheck.at(claim, point, alpha) for point in claim.grid.points]


def _summarise(checks: list[list[PointCheck]], strict: bool, store: Store, counts: Counts) -> Result:
    claims = [some[0].claim for some in checks]
    looks = [[check.last_look(store, counts) for check in some] for some in checks]
    outcomes = [[PointOutcome.of(check, store, trials) for check, trials in some] for some in looks]
    rows = [claim_row(some) for some in outcomes]
    points = Table.of(POINTS, (point_row(each) for some in outcomes for each in some))
    tables = {"claims": Table.of(CLAIMS, rows), "points": points}
    names = file_names([claim.name for claim in claims])
    plots = [claim_plot(some, row["verdict"], name) for some, row, name in zip(outcomes, rows, names, strict=True)]

    notes = [f"{claim.name}: {note}" for claim in claims for note in claim.grid.notes]
    statistics = (statistic for some in checks for check in some for statistic in check.statistics)
    told = {note for claim in claims for note in claim.grid.notes}
    notes += [note for statistic in statistics for note in statistic.notes if note not in told]
    for row in rows:
        if row["witness"]:
            notes.append(f"{row['claim']} is refuted at {row['witness']}\n  {row['command']}")
        if row["remark"]:
            notes.append(f"{row['claim']}: {row['remark']}")
    lead = Lead("Verdicts", tables["claims"].showing(*LEAD), [*names], good="holds", bad="refuted")
    is_refuted = any(row["verdict"] == "refuted" for row in rows)
    cells = [_trials(check, store, trials) for some in looks for check, trials in some]
    shown = {"claims": tables["claims"]}
    if len(claims) == 1:  # then there is room to show it point by point
        numbers = ["smallest"] if claims[0].smallest else ["estimate", "bound", "slack"]
        shown = {"points": points.showing("point", "verdict", "trials", *numbers)} | shown
    sources = dict.fromkeys(tables, cells)
    return Result(tables, plots, notes, shown, sources=sources, lead=lead, exit_code=int(strict and is_refuted))


def _trials(check: PointCheck, store: Store, count: int) -> CellTrials:
    methods = [(method, count) for statistic in check.statistics for method in statistic.methods]
    return CellTrials({"claim": check.claim.name} | cell_row(check.point), store, methods)
