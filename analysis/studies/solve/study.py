"""The table and the notes of study=solve."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd

from ....simulate.designs.registry import design_for
from ....simulate.errors import InputError
from ....simulate.kernels import Array
from ....simulate.optimize import trials
from ....simulate.optimize.registry import load_optimizer
from ....simulate.optimize.sets import Sets
from ....simulate.plugins.plugin import Plugin
from ....simulate.process_state import one_thread
from ...config.axes import number
from ...config.settings import Settings
from ...output.figures.plot import Plot
from ...output.outline import PICTURE, Outline
from ...output.result import Result
from ...output.tables.columns import MAIN_ESTIMATE, Column, Role, Schema, results
from ...output.tables.rows import Row
from ...output.tables.table import Table
from ...plan import Plan
from ...readers.common import what_was_read
from ...readers.observations import Observations, read_observations
from .figure import draw_gains
from .regression import AdditiveFit, fit_additive

# These estimate additive weights with f(∅) = 0, so they see the values less the fitted intercept.
ADDITIVE = ("average_weight", "mean_difference", "centred_average", "ridge", "nnls")
POOR_FIT, INTERACTION_LEVEL = 0.8, 0.001
ROW_KEYS = [Column("optimizer", Role.KEY), Column("element", Role.KEY, is_kept=True)]
SOLVE = Schema([*ROW_KEYS, MAIN_ESTIMATE, *results("identified", "chosen")])


@one_thread()  # it computes as it plans
def plan(settings: Settings) -> Plan:
    if settings["file"] is None:
        raise InputError("study=solve needs file=, a table of observations")
    optimizers = list(dict.fromkeys(map(load_optimizer, settings["optimizer"])))
    confidence, seed = float(number("confidence", settings["confidence"])), number("seed", settings["seed"])
    data = read_observations(settings["file"], settings["format"], settings["value"], settings["ignore"] or ())
    N, n = data.A.shape
    k = max(1, math.floor(Fraction(data.A.nnz, N) + Fraction(1, 2)))  # the mean size of a set, rounded
    budget = min(n, number("budget", settings["budget"], {"n": n, "N": N, "k": k}))
    fit = fit_additive(data.A, data.b)
    sign = -1 if settings["minimize"] else 1
    # All is computed here, since a plug-in's failure in this study is no trial's.
    table = pd.concat([_rows(one, data, fit, budget, confidence, seed, sign) for one in optimizers], ignore_index=True)
    read = what_was_read(settings["file"], f"{N:,} observations of {data.value} on {n:,} elements", *data.notes)
    notes = [*_choices(table, budget, sign), read, *_findings(data, fit)]
    level = f"{100 * confidence:g}%"
    caption = f"The gain in {data.value} from including each element, with {level} intervals for inversion."
    plot = Plot("solve", caption, partial(draw_gains, table, data.value))
    result = Result({"solve": Table.of_frame(SOLVE, table)}, [plot], notes)
    keys = table[["optimizer", "element"]]
    outline = Outline({"solve": SOLVE}, {"solve": PICTURE}, lambda: map(Row, keys.to_dict("records")))
    return Plan([], lambda store, counts: result, outline)


def _rows(
    optimizer: str | Plugin, data: Observations, fit: AdditiveFit, budget: int, confidence: float, seed: int, sign: int
) -> pd.DataFrame:
    """Return one optimizer's rows. It maximises `sign` times the value, but estimates are of the value itself."""
    identified = ~np.isnan(fit.gains)
    if optimizer == "inversion":
        estimates, (low, high) = fit.gains, fit.intervals(confidence)
        picked = np.argsort(-sign * estimates, kind="stable")[:budget]
        helpful = sign * estimates > 0
    else:
        picked, estimates = _run(optimizer, data, fit, budget, seed, sign)
        low = high = np.full(len(estimates), np.nan)
        counts = data.A.sum(axis=0)
        gains = np.where(np.isnan(estimates), fit.gains, estimates)
        harmless = ~(sign * gains <= 0)  # as is an element whose gain is not known
        helpful = harmless & (counts > 0) & (counts < len(data.b))
    columns = {
        "optimizer": optimizer if isinstance(optimizer, str) else optimizer.name,
        "element": data.names,
        "estimate": np.where(identified, estimates, np.nan),
        "ci_low": low,
        "ci_high": high,
        "identified": identified,
        "chosen": np.isin(np.arange(len(estimates)), picked) & helpful,
    }
    return pd.DataFrame(columns)


def _run(
    optimizer: str | Plugin, data: Observations, fit: AdditiveFit, budget: int, seed: int, sign: int
) -> tuple[Array, Array]:
    """Return an optimizer's choice, and its weights or NaN, under the design that is nearest to the data."""
    N, n = data.A.shape
    design = design_for(n, np.diff(data.A.indptr))
    if optimizer in ADDITIVE:
        b = sign * (data.b - np.nan_to_num(fit.baseline))
    else:  # some need values that are not negative, so to minimise they get the saving on the largest
        b = data.b.copy() if sign > 0 else data.b.max() - data.b
    if isinstance(optimizer, Plugin):
        design.check_dense(N)
    A = Sets(data.A.indptr.astype(np.int64), data.A.indices.astype(np.int32), n)
    picked, weights, _ = trials.selection_of(trials.fit(optimizer, A, b, budget, design, seed, 0), n, budget, seed, 0)
    return picked, np.full(n, np.nan) if weights is None else sign * weights + 0.0  # no −0.0


def _choices(table: pd.DataFrame, budget: int, sign: int) -> Iterator[str]:
    aim = "" if sign > 0 else " to minimise"
    for optimizer, rows in table.groupby("optimizer", sort=False):
        chosen = rows[rows.chosen].sort_values("estimate", ascending=sign < 0, kind="stable")
        fewer = " No more of its picks are estimated to help." if len(chosen) < budget else ""
        yield f"Chosen by {optimizer}{aim}, with a budget of {budget}: {', '.join(chosen.element) or 'none'}.{fewer}"
        if len(doubtful := chosen[(chosen.ci_low < 0) & (chosen.ci_high > 0)]):
            yield f"The interval includes 0 for {_listed(doubtful.element)}: the gain may be noise."
        if len(guessed := chosen[~chosen.identified]):
            yield f"Warning: {optimizer} can only guess at {_listed(guessed.element)}."


def _findings(data: Observations, fit: AdditiveFit) -> Iterator[str]:
    N = len(data.b)
    if not fit.has_intercept:
        yield "These sets cannot tell an intercept from the weights, so the empty set's value is taken as 0."
    elif not math.isnan(fit.baseline):
        yield f"The intercept, the empty set's value, is {fit.baseline:.6g}."
    counts, unidentified = data.A.sum(axis=0), np.isnan(fit.gains)
    reasons = {
        "no set holds them": counts == 0,
        "every set holds them": counts == N,
        "their columns are combinations of other columns and a constant": (counts > 0) & (counts < N),
    }
    for reason, applies in reasons.items():
        if names := [data.names[i] for i in np.flatnonzero(unidentified & applies)]:
            yield f"Warning: the data cannot identify the gains of {_listed(names)}: {reason}."
    if fit.freedom == 0:
        yield "Warning: any values would fit these sets exactly, so there are no intervals and no check of the fit."
    signs = [f"it explains only {max(0, fit.explained):.0%} of the variance"] if fit.explained < POOR_FIT else []
    if fit.interaction < INTERACTION_LEVEL:
        signs.append(f"elements interact (p = {max(fit.interaction, 1e-16):.1g})")
    if signs:
        yield f"Warning: an additive model fits badly: {', and '.join(signs)}. The chosen set may not be the best."


def _listed(names: Iterable[str], most: int = 20) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
