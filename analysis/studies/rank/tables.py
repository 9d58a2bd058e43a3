"""The tables of study=rank."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ....simulate.designs.design import Design
from ....simulate.engine.runner import TrialRequest
from ....simulate.engine.store import Store
from ....simulate.fields.field import Field
from ....simulate.quantities.causes import CAUSES, Causes
from ....simulate.theory.probability import least_rows
from ...config.point import VARIABLE_PREFIX, Point
from ...estimation.histogram import Histogram
from ...estimation.intervals import Interval, remark_on, share
from ...estimation.sampling import Sampling
from ...estimation.variable import RandomVariable
from ...output.result import make_table

CURVE_POINTS = 1_000
PERCENTS = 50, 95, 99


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
    def labels(self) -> dict[str, Any]:
        """The start of a row that stands for all its points."""
        first, of_rows = self.points[0], [VARIABLE_PREFIX + name for name in self.of_rows]
        at = {key: text for key, text in first.at.items() if key != "N" and key not in self.of_rows}
        columns = {key: value for key, value in first.columns.items() if key not in of_rows}
        return {"at": at, **columns, "field": self.field.name}


def rank_table(found: list[tuple[Curve, Histogram]]) -> pd.DataFrame:
    seen: dict[Design, list[int]] = {}
    for curve, needed in found:
        seen.setdefault(curve.design, []).extend(needed.values.astype(int).tolist())
    return make_table(row for curve, needed in found for row in _rank_rows(curve, needed, seen[curve.design]))


def _whole_curve(n: int, seen: list[int]) -> list[int]:
    """From n to the most rows that a trial needed, in any field. A long curve is thinned, and starts at its foot."""
    last = max(seen, default=n)
    first = n if last - n < CURVE_POINTS else min(seen) - 1
    return sorted({n, *np.linspace(first, last, min(last - first + 1, CURVE_POINTS)).round().astype(int).tolist()})


def _rank_rows(curve: Curve, needed: Histogram, seen: list[int]) -> Iterator[dict[str, Any]]:
    design, field, first = curve.design, curve.field, curve.points[0]
    labels, trials = first.labels, needed.trials
    if design.pattern.is_square:
        places = [(design.n, point.labels | {"at": point.at | {"N": "n"}}) for point in curve.points]
    elif first["N"]:
        places = [(point["N"], point.labels) for point in curve.points]
    else:
        places = [(N, labels | {"at": first.at | {"N": str(N)}}) for N in _whole_curve(design.n, seen)]
    Ns = [N for N, _ in places]
    counted = zip(
        places, needed.at_most(Ns), needed.undecided(Ns), *needed.band(Ns, curve.sampling.confidence), strict=True
    )
    for (N, labels), successes, undecided, low, high in counted:
        theory = {
            "exact": design.full_rank_probability(field, N),
            "euler_bound": design.euler_bound(N),
            "lower_bound": design.lower_bound(field, N),
            "union_bound": design.union_bound(field, N),
            "upper_bound": design.upper_bound(field, N),
        }
        yield (
            labels
            | {"field": field.name, "N": N, "trials": trials}
            | {"successes": None if undecided else int(successes)}
            | Interval(None if undecided else successes / trials, low, high).columns("estimate", "ci")
            | {name: None if value is None else float(value) for name, value in theory.items()}
            | {"seed": first["seed"], "_is_uniform": design.has_uniform_rows}
        )


def rows_needed_row(curve: Curve, needed: Histogram) -> dict[str, Any]:
    design, point = curve.design, curve.points[0]
    mean = needed.mean(curve.sampling.confidence, design.n, math.inf)
    quantiles = {
        f"N{percent}": needed.whole_quantile(percent, curve.sampling.confidence, design.n) for percent in PERCENTS
    }
    found = {"censored": needed.censored} | mean.columns("mean", "ci")
    for name, quantile in quantiles.items():
        found |= quantile.columns(name)
    sharper, euler = partial(design.lower_bound, curve.field), design.euler_bound
    for name, bound in ("bound", sharper), ("euler", euler):
        found |= {f"N{percent}_{name}": least_rows(bound, design.n, percent / 100) for percent in PERCENTS}
    found |= {
        "_needed": least_rows(partial(design.upper_bound, curve.field), design.n, 0.95),
        "_enough": least_rows(partial(design.best_lower_bound, curve.field), design.n, 0.95),
        "_euler": least_rows(design.proved_euler_bound, design.n, 0.95),
    }
    remarks = [remark_on({"the mean": mean})]
    if open_ended := [name for name, each in quantiles.items() if each.value is not None and each.high is None]:
        remarks.append(f"not known, since these trials set no upper end: {', '.join(open_ended)}")
    last = {"seed": point["seed"], "remark": "; ".join(filter(None, remarks)) or None}
    if design.rows:  # it has those rows and no more
        found, last = dict.fromkeys(found), last | {"remark": None}
    return curve.labels | {"trials": needed.trials, **found, **last}


def cause_rows(curve: Curve, store: Store, trials: int) -> Iterator[dict[str, Any]]:
    """Each cause's share of the failures."""
    if not curve.causes:
        return
    for point, experiment in zip(curve.points, curve.causes, strict=True):
        chunks = store.chunks(experiment, trials)
        _, *counts = np.sum([np.bincount(chunk["cause"], minlength=len(CAUSES)) for chunk in chunks], axis=0).tolist()
        row = point.labels | {"field": curve.field.name, "N": point["N"], "trials": trials, "failures": sum(counts)}
        for cause, count in zip(CAUSES[1:], counts, strict=True):
            row |= share(count, sum(counts), curve.sampling.confidence).columns(cause)
        yield row | {"seed": point["seed"]}
