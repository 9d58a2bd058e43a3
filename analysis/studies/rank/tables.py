"""The tables of study=rank."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ....simulate.designs.design import Design
from ....simulate.designs.registry import DESIGN_KEYS
from ....simulate.engine.runner import TrialRequest
from ....simulate.engine.store import Store
from ....simulate.fields.field import Field
from ....simulate.quantities.causes import CAUSES, Causes
from ....simulate.theory.probability import Probability, least_rows
from ...config.point import Point
from ...estimation.histogram import Histogram
from ...estimation.intervals import Interval, remark_on, share
from ...estimation.sampling import Sampling
from ...estimation.variable import RandomVariable
from ...output.tables.columns import (
    EXACT_VALUE,
    MAIN_ESTIMATE,
    REMARK,
    TRIALS,
    Column,
    Role,
    Schema,
    estimate,
    grid_keys,
)
from ...output.tables.rows import Row, design_row

CURVE_POINTS = 1_000
PERCENTS = 50, 95, 99

CELL, ROWS = grid_keys(*DESIGN_KEYS, "field", "seed"), Column("N", Role.KEY, is_formula=True)
BOUNDS = [Column("euler_bound", Role.LOWER_BOUND, "Euler bound"), Column("lower_bound", Role.LOWER_BOUND)]
BOUNDS += [Column("union_bound", Role.LOWER_BOUND), Column("upper_bound", Role.UPPER_BOUND)]
QUANTILES = [estimate(f"N{level}", label=f"$N_{{{level}}}$", interval="brackets") for level in PERCENTS]
PROVED = {level: Column(f"N{level}_bound", Role.UPPER_BOUND, f"bound on $N_{{{level}}}$") for level in PERCENTS}
EULERS = [Column(f"N{level}_euler", Role.UPPER_BOUND, f"Euler's $N_{{{level}}}$") for level in PERCENTS]
NEEDED = [Column("censored", Role.TRIALS), estimate("mean", "ci"), *QUANTILES, PROVED[95]]
SCHEMAS = {
    "rank": Schema([*CELL, ROWS, TRIALS, MAIN_ESTIMATE, EXACT_VALUE, *BOUNDS], [Column("successes")]),
    "rows_needed": Schema([*CELL, *NEEDED], [TRIALS, PROVED[50], PROVED[99], *EULERS, REMARK]),
    "causes": Schema([*CELL, ROWS, Column("failures"), *map(estimate, CAUSES[1:])], [TRIALS]),
}


@dataclass(frozen=True)
class Curve:
    """The points that differ only in N."""

    points: list[Point]
    of_rows: frozenset[str]  # the variables that decide nothing but N
    rows_needed: RandomVariable
    causes: list[Causes]  # one for each point, if they are asked for
    request: TrialRequest
    sampling: Sampling

    @property
    def design(self) -> Design:
        return self.points[0].design

    @property
    def field(self) -> Field:
        field: Field = self.points[0]["field"]
        return field

    @property
    def keys(self) -> Row:
        """The start of a row that stands for all its points."""
        return design_row(self.points[0]).without("N", *self.of_rows) | {"field": self.field.name}

    @property
    def seed(self) -> int:
        return int(self.points[0]["seed"])


def rank_rows(found: list[tuple[Curve, Histogram]]) -> list[tuple[Design, Row]]:
    """Return the rows of the table `rank`, each with its design."""
    seen: dict[Design, list[int]] = {}
    for curve, needed in found:
        seen.setdefault(curve.design, []).extend(needed.values.astype(int).tolist())
    return [(curve.design, row) for curve, needed in found for row in _rank_rows(curve, needed, seen[curve.design])]


def _whole_curve(n: int, seen: list[int]) -> list[int]:
    """Choose N from n to the most rows that a trial needed in any field. A long curve is thinned from its foot on."""
    last = max(seen, default=n)
    first = n if last - n < CURVE_POINTS else min(seen) - 1
    return sorted({n, *np.linspace(first, last, min(last - first + 1, CURVE_POINTS)).round().astype(int).tolist()})


def _rank_rows(curve: Curve, needed: Histogram, seen: list[int]) -> Iterator[Row]:
    design, field, first = curve.design, curve.field, curve.points[0]
    start, trials = design_row(first), needed.trials
    if design.pattern.is_square:
        places = [(design.n, design_row(point).typed_as(point.typed | {"N": "n"})) for point in curve.points]
    elif first["N"]:
        places = [(point["N"], design_row(point)) for point in curve.points]
    else:
        places = [(N, start.typed_as(first.typed | {"N": str(N)})) for N in _whole_curve(design.n, seen)]
    Ns = [N for N, _ in places]
    counts = needed.at_most(Ns), needed.undecided(Ns), *needed.band(Ns, curve.sampling.confidence)
    for (N, keys), successes, undecided, low, high in zip(places, *counts, strict=True):
        theory = {
            "exact": design.full_rank_probability(field, N),
            "euler_bound": design.euler_bound(N),
            "lower_bound": design.lower_bound(field, N),
            "union_bound": design.union_bound(field, N),
            "upper_bound": design.upper_bound(field, N),
        }
        yield (
            keys
            | {"field": field.name, "N": N, "trials": trials}
            | {"successes": None if undecided else int(successes)}
            | Interval(None if undecided else successes / trials, low, high).columns("estimate", "ci")
            | {name: None if value is None else _as_float(name, value) for name, value in theory.items()}
            | {"seed": first["seed"]}
        )


def _as_float(name: str, success: Probability) -> float:
    """Keep a lower bound from being rounded to 1, which would claim certainty."""
    is_below_one = SCHEMAS["rank"].columns[name].role is Role.LOWER_BOUND and success.log10_failure > -math.inf
    return min(float(success), math.nextafter(1, 0)) if is_below_one else float(success)


def rows_needed_row(curve: Curve, needed: Histogram) -> Row:
    design, confidence = curve.design, curve.sampling.confidence
    mean = needed.mean(confidence, design.n, math.inf)
    quantiles = {f"N{percent}": needed.whole_quantile(percent, confidence, design.n) for percent in PERCENTS}
    found = {"censored": needed.censored} | mean.columns("mean", "ci")
    for name, quantile in quantiles.items():
        found |= quantile.columns(name)
    sharper, euler = partial(design.lower_bound, curve.field), design.euler_bound
    for name, bound in ("bound", sharper), ("euler", euler):
        found |= {f"N{percent}_{name}": least_rows(bound, design.n, percent / 100) for percent in PERCENTS}
    open_ended = [name for name, each in quantiles.items() if each.value is not None and each.high is None]
    doubts = {"mean": remark_on({"the mean": mean})}
    doubts |= dict.fromkeys(open_ended, f"not known, since these trials set no upper end: {', '.join(open_ended)}")
    if design.rows:  # it has those rows and no more
        found, doubts = dict.fromkeys(found), {}
    return (curve.keys | {"trials": needed.trials, **found, "seed": curve.seed}).remarked(doubts)


def cause_rows(curve: Curve, store: Store, trials: int) -> Iterator[Row]:
    """Yield each cause's share of the failures, at each N."""
    for point, experiment in zip(curve.points, curve.causes, strict=False):
        chunks = store.chunks(experiment, trials)
        _, *counts = np.sum([np.bincount(chunk["cause"], minlength=len(CAUSES)) for chunk in chunks], axis=0).tolist()
        row = design_row(point) | {"field": curve.field.name, "N": point["N"], "trials": trials}
        row |= {"failures": sum(counts)}
        for cause, count in zip(CAUSES[1:], counts, strict=True):
            row |= share(count, sum(counts), curve.sampling.confidence).columns(cause)
        yield row | {"seed": point["seed"]}
