"""The evidence for one measurement at one point: an exact value, plain trials, or the rare-event estimator."""

import ast
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ...conf.schema import KEYS
from ...simulate.designs.design import Design, make_design
from ...simulate.engine.experiment import Columns, Experiment
from ...simulate.engine.store import Store
from ...simulate.errors import InputError
from ...simulate.plugins import is_plugin
from ...simulate.quantities.rank import RowsNeeded
from ..config.grid import Cell, Point, number, objective_n
from ..config.settings import read_key
from . import theory
from .intervals import binomial_interval
from .quantities import EVENTS, QUANTITIES
from .rare_failures import read_failure, tail_experiment
from .sample import Tally
from .statement import Measurement

Number = Fraction | float  # a float only where it is infinite


@dataclass(frozen=True)
class Estimate:
    """A side of a claim at one point. It lies in [low, high], and could lie nowhere outside `range`."""

    value: Number | None
    low: Number
    high: Number
    range: tuple[Number, Number]
    evidence: str = ""  # empty for a formula
    trials: int = 0  # those that count: with given=, the ones that meet it
    doubt: str = ""  # why it decides nothing

    @staticmethod
    def known(value: Number) -> "Estimate":
        return Estimate(value, value, value, (value, value))

    def undecided(self, doubt: str) -> "Estimate":
        return replace(self, low=self.range[0], high=self.range[1], doubt=doubt)


@dataclass(frozen=True)
class Estimator:
    """A measurement at a point, by plain trials or by its exact value, which those trials then check."""

    measurement: Measurement
    cell: Cell
    design: Design

    @staticmethod
    def at(measurement: Measurement, point: Point) -> "Estimator":
        cell = dict(point.cell)
        for key, formula in measurement.overrides.items():
            if KEYS[key].kind == "name":
                cell[key] = read_key(key, [formula.text.strip("'\"")])[0]
            else:
                cell[key] = number(key, formula.text, point.cell | {"p": point.design.density})
        if "objective" in measurement.overrides:
            cell["n"] = objective_n(cell["objective"], cell.get("format")) or cell["n"]
        densities = {"p", "k"} & measurement.overrides.keys() or {"p", "k"} & point.at.keys()
        design = make_design(cell["design"], cell["n"], **{key: cell[key] for key in densities})
        return Estimator(measurement, cell | {"p": design.density, "k": design.k or cell["k"]}, design)

    @cached_property
    def quantities(self) -> dict[str, Experiment]:
        names = [name for name in self.measurement.names if name in QUANTITIES]
        return {name: QUANTITIES[name].experiment(self.cell, self.design) for name in names}

    @property
    def experiments(self) -> list[Experiment]:
        return list({experiment.identity: experiment for experiment in self.quantities.values()}.values())

    @property
    def seconds(self) -> float:
        return max(QUANTITIES[name].seconds(self.cell) for name in self.quantities)

    @cached_property
    def rank_event(self) -> bool | None:
        """True for P(full_rank), False for P(not full_rank), and None for all else."""
        text = ast.unparse(self.measurement.expression.node)
        return None if self.measurement.given else {"full_rank": True, "not full_rank": False}.get(text)

    @cached_property
    def exact(self) -> Number | None:
        if self.rank_event is not None:
            chance = theory.exact(self.design, self.cell["field"], self.cell["N"])
            return None if chance is None else chance.fraction if self.rank_event else 1 - chance.fraction
        if self.measurement.expression.text == "rows_needed" and not self.measurement.given:
            never = theory.why_never_full_rank(self.design, self.cell["field"])
            return math.inf if never else theory.exact_mean_rows(self.design, self.cell["field"])
        return None

    @property
    def is_unbounded(self) -> bool:
        return not self.measurement.is_probability and self.measurement.expression.text not in ("ratio", *EVENTS)

    def is_event(self, constants: Cell) -> bool:
        """Whether the expression is true or false. Evaluating it on no trials also finds its mistakes early."""
        nothing = (
            self.cell | constants | {name: np.empty(0, bool if name in EVENTS else float) for name in self.quantities}
        )
        value, *given = (np.asarray(formula(nothing)) for formula in self.measurement.formulas)
        if any(result.ndim > 1 for result in (value, *given)):
            raise InputError(f"in {self.measurement.text}: a list cannot be measured")
        if any(event.dtype != bool for event in [value] * self.measurement.is_probability + given):
            raise InputError(f"in {self.measurement.text}: P and given take an event, such as ratio >= 0.9")
        return bool(value.dtype == bool)

    def estimate(self, store: Store, trials: int, confidence: float, constants: Cell) -> Estimate:
        sampled = self._sampled(store, trials, confidence, constants)
        if self.exact is None:
            return sampled
        exact = replace(sampled, value=self.exact, low=self.exact, high=self.exact, evidence="exact", doubt="")
        agrees = sampled.low <= self.exact <= sampled.high
        return (
            exact
            if agrees
            else sampled.undecided("the exact value and the trials disagree, which is a fault of learnopt")
        )

    def _sampled(self, store: Store, trials: int, confidence: float, constants: Cell) -> Estimate:
        tally = Tally.of(self._values(store, trials, constants))
        count, unknown, is_event = tally.moments.count, tally.unknown, self.is_event(constants)
        bounded = is_event or (self.measurement.expression.text == "ratio" and self._ratio_is_bounded(store))
        limits: tuple[Number, Number] = (Fraction(0), Fraction(1)) if bounded else (-math.inf, math.inf)
        blank = Estimate(None, *limits, limits, "trials" if bounded else "trials (approximate)", count)
        remedy = "raise max_rows" if "max_rows" in self.cell else "see where it is defined, and use given="
        doubt = f"{unknown:,} trials leave it unknown or infinite: {remedy}" if unknown else ""
        if unknown and not (is_event and count):
            return blank.undecided(doubt)
        if count < (1 if is_event else 2):
            return blank.undecided("too few trials meet given=" if self.measurement.given else "it needs more trials")
        if is_event:  # a trial that leaves the event unknown counts against each end
            low = binomial_interval(tally.successes, count + unknown, confidence)[0]
            high = binomial_interval(tally.successes + unknown, count + unknown, confidence)[1]
            share = Fraction(tally.successes, count)
            return replace(blank, value=share, low=Fraction(low), high=Fraction(high), doubt=doubt)
        low, high = tally.moments.bounded_interval(confidence, 0, 1) if bounded else tally.interval(confidence)
        mean = replace(blank, value=Fraction(tally.moments.mean), low=Fraction(low), high=Fraction(high))
        if not bounded and tally.dominated:
            return mean.undecided("a few trials decide the mean: raise trials, or bound it with min(…)")
        return mean

    def _ratio_is_bounded(self, store: Store) -> bool:
        """Against lazy greedy a ratio may pass 1, and a plug-in's may be negative."""
        experiment = self.quantities["ratio"]
        shown = QUANTITIES["ratio"].show(experiment, self.cell, store.read(experiment, 1), store)
        return bool(shown["proved"].all()) and not is_plugin(self.cell["objective"])

    def _values(self, store: Store, trials: int, constants: Cell) -> Iterator[tuple[Any, int]]:
        """For each chunk: the expression in the trials that meet `given`, and how many more leave it unknown."""
        variables, given = self.cell | constants, self.measurement.given
        for chunks in zip(*(store.chunks(experiment, trials) for experiment in self.experiments), strict=True):
            stored = {experiment.identity: chunk for experiment, chunk in zip(self.experiments, chunks, strict=True)}
            shown = {
                name: QUANTITIES[name].show(experiment, self.cell, stored[experiment.identity], store)[name]
                for name, experiment in self.quantities.items()
            }
            unknown = 0
            if given:
                shown, unknown = _known(shown, given.names)
                meets = np.broadcast_to(given(variables | _typed(shown)), len(next(iter(shown.values()))))
                shown = {name: column[meets] for name, column in shown.items()}
            shown, more = _known(shown, self.measurement.expression.names)
            yield self.measurement.expression(variables | _typed(shown)), unknown + more


@dataclass(frozen=True)
class RareEstimator(Estimator):
    """P(full_rank) or its complement, by the estimator of study=tail."""

    @cached_property
    def quantities(self) -> dict[str, Experiment]:
        return {"full_rank": tail_experiment(self.design, self.cell["field"], self.cell["N"], self.cell["seed"])}

    @property
    def seconds(self) -> float:
        return float(super().seconds * 4 * self.cell["N"] / self.cell["n"])

    def estimate(self, store: Store, trials: int, confidence: float, constants: Cell) -> Estimate:
        experiment: Any = self.quantities["full_rank"]
        failure = read_failure(store, experiment, trials, confidence)
        logs = failure.log10_failure, failure.log10_low, failure.log10_high
        value, low, high = (_ten_to(log) for log in logs)
        if self.rank_event:
            value, low, high = 1 - value, 1 - high, 1 - low
        evidence = "trials" if isinstance(experiment, RowsNeeded) else "importance sampling (approximate)"
        estimate = Estimate(value, low, high, (Fraction(0), Fraction(1)), evidence, trials)
        sound = failure.reliable or evidence == "trials"
        return estimate if sound else estimate.undecided("importance sampling is not reliable here: raise trials")


def _ten_to(exponent: float) -> Fraction:
    return (
        Fraction(0) if exponent == -math.inf else Fraction(10 ** (exponent % 1)) * Fraction(10) ** math.floor(exponent)
    )


def _known(shown: Columns, names: list[str]) -> tuple[Columns, int]:
    """The trials in which all these quantities are known, and how many others there are."""
    known = np.ones(len(next(iter(shown.values()))), bool)
    for name in shown.keys() & set(names):
        known &= ~np.isnan(shown[name])
    return {name: column[known] for name, column in shown.items()}, int((~known).sum())


def _typed(shown: Columns) -> Columns:
    return {name: column == 1 if name in EVENTS else column for name, column in shown.items()}
