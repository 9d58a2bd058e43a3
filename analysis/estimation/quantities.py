"""What one trial shows: each quantity that a claim may name, and the experiment that it comes from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...simulate.designs.design import Design
from ...simulate.engine.experiment import Columns, Experiment
from ...simulate.engine.store import Store
from ...simulate.optimize.estimates import Estimates
from ..config.grid import Cell
from ..config.objectives import load_objective
from ..studies import optimize, rnnsvd, spectrum
from . import theory
from .histogram import rank_experiment

EVENTS = "full_rank", "optimal", "learned"  # true or false. While a trial leaves one unknown, it is NaN


@dataclass(frozen=True)
class Source:
    quantities: tuple[str, ...]
    keys: tuple[str, ...]  # those that decide its trials, besides the design's and the seed
    experiment: Callable[[Cell, Design], Experiment]
    seconds: Callable[[Cell], float]  # a trial's rough cost, from the cell alone, so that verdicts repeat
    show: Callable[[Any, Cell, Columns, Store], Columns] = lambda experiment, cell, stored, store: stored


def _rank_experiment(cell: Cell, design: Design) -> Experiment:
    if design.is_square and cell.get("N"):
        design.check_rows(cell["N"])
    return rank_experiment(design, cell["field"], cell["seed"], cell.get("N") or 0, cell.get("max_rows"))


def _rank_seconds(cell: Cell) -> float:
    sparseness = min(100, 1 / max(min(cell["p"], 1 - cell["p"]), 0.001)) / 2
    return float(1e-6 * (1 + (cell["n"] / 48) ** 2) * sparseness**0.5 * (4 if cell["field"] == "R" else 1))


def _show_rank(experiment: Any, cell: Cell, stored: Columns, store: Store) -> Columns:
    needed, N = stored["rows_needed"].astype(float), cell.get("N") or 0
    if theory.why_never_full_rank(experiment.design, experiment.field):
        needed[np.isnan(needed)] = np.inf
    return {
        "rows_needed": needed,
        "full_rank": np.where(np.isnan(needed) & (experiment.max_rows < N), np.nan, needed <= N),
    }


def _estimates(cell: Cell, design: Design) -> Experiment:
    objective = load_objective(cell["objective"], cell.get("format"))
    return Estimates(objective, design, cell["N"], cell["element"], float(cell["noise"]), cell["seed"])


def _algebra_seconds(cell: Cell) -> float:
    return float(1e-4 + 1e-9 * cell["N"] * cell["n"] * (10 + cell["n"] / 10))


RANK = Source(("rows_needed",), ("field", "max_rows"), _rank_experiment, _rank_seconds, _show_rank)
SOURCES = (
    RANK,
    Source(("full_rank",), (*RANK.keys, "N"), _rank_experiment, _rank_seconds, _show_rank),
    Source(
        ("sigma_min", "deviation", "isotropic_deviation", "min_count"), ("N",), spectrum.experiment, _algebra_seconds
    ),
    Source(
        ("ratio", "optimal", "value", "optimum", "max_error", "learned"),
        ("objective", "format", "optimizer", "budget", "noise", "N"),
        optimize.experiment,
        lambda cell: _algebra_seconds(cell) * {"coverage_fit": 1000, "balcan_harvey": 100}.get(cell["optimizer"], 1),
        lambda experiment, cell, stored, store: optimize.measurements(experiment, stored, store),
    ),
    Source(
        ("weight", "total", "V", "count", "mean", "estimate", "max_estimate_error", "max_relative_error"),
        ("objective", "format", "element", "noise", "N"),
        _estimates,
        lambda cell: float(5e-6 + 2e-8 * cell["N"] * (1 + cell["n"] / 8)),
    ),
    Source(
        ("rnnsvd_error",),
        ("solver", "device", "N"),
        rnnsvd.experiment,
        lambda cell: float(0.03 * (cell["n"] / 32) ** 2 + 0.003) * (1000 if cell["solver"] == "lbfgs" else 1),
        lambda experiment, cell, stored, store: {"rnnsvd_error": stored["error"]},
    ),
)
QUANTITIES = {name: source for source in SOURCES for name in source.quantities}
