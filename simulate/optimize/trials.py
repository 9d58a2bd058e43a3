"""One trial of optimising from samples: draw f and A, observe b = f(A) + noise, choose a set, and value it by f."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache, partial
from typing import Any, ClassVar

import numpy as np

from .. import limits
from ..designs.design import Design
from ..designs.entry_kind import SETS
from ..engine.experiment import NO_COLUMN, Columns, Experiment, as_columns, digest
from ..errors import InputError
from ..kernels import Array
from ..kernels.keys import generator
from ..plugins.plugin import Plugin
from . import draws
from .averages import RANKINGS
from .models import additive, learned_model, maximize_model
from .objectives import Objective, PluggedIn, SetFunction, Weighted
from .one_pass import sums_at
from .optimizers import TIE, Problem, Selection, largest
from .optimum import Best, maximize, value_of
from .registry import OPTIMIZERS
from .sets import Sets, from_packed

ONES = 10**8  # expected in A. Each takes 8 bytes
PROGRAM_ONES = 10**6  # the same for balcan_harvey
LEARNED = 1e-6  # weights count as learned when no error is above this share of the largest weight


@dataclass(frozen=True)
class Optimize(Experiment):
    """Stores the `value` of the chosen set, and the `max_error` of the weights and whether they are `learned`.

    Those two are NaN where no weights are estimated. It also stores the `optimum` and whether it is `proved`, which
    are NaN and false for a fixed objective, whose reference is an `Optimum`.
    """

    kind: ClassVar[str] = "optimize"

    objective: Objective
    design: Design
    N: int
    budget: int
    noise: float
    optimizer: str | Plugin
    seed: int
    tie: float | None = field(default=None, metadata=NO_COLUMN)  # in place of TIE, where weights are closer than that
    shows_choice: bool = field(default=False, compare=False, metadata=NO_COLUMN)

    def __post_init__(self) -> None:
        check_samples(self.objective, self.design, 1 if self.takes_one_pass else self.N, self.noise)
        if isinstance(self.objective, PluggedIn) or isinstance(self.optimizer, Plugin):
            self.design.check_dense(self.N)
        if not 1 <= self.budget <= self.design.n:
            raise InputError(f"budget must be from 1 to n = {self.design.n}, not {self.budget}")
        if self.optimizer == "balcan_harvey":
            limits.require_at_most("for balcan_harvey, N·n·p", expected_ones(self.design, self.N), PROGRAM_ONES)

    def in_full(self) -> "Optimize":
        return replace(self, shows_choice=True)

    @property
    def takes_one_pass(self) -> bool:
        """Averages need no row twice. A plug-in's f is promised the whole matrix."""
        return (
            self.optimizer in RANKINGS and self.design.sampler is not None and not isinstance(self.objective, PluggedIn)
        )

    @cached_property
    def pass_identity(self) -> str:
        """All that is asked of one fit shares a pass, and so do all N of an average."""
        if self.takes_one_pass:
            return replace(self, N=1).identity
        return digest([getattr(self, each.name) for each in fields(Optimize)])

    @property
    def memory(self) -> float:
        N, n = self.N, self.design.n
        dense = 16 * N * n if self.runs_user_code else 0
        ones = expected_ones(self.design, N)
        gram = 16 * n * n if n * n <= 4 * ones else 0
        return 0 if self.takes_one_pass else N * n / 4 + 12 * ones + 40 * N + gram + dense

    def run_with(self, others: Sequence[Any], trials: range) -> list[Columns]:
        if not self.takes_one_pass:
            played = (Trial(self, trial) for trial in trials)
            rows = [[each.outcome(trial) for each in (self, *others)] for trial in played]
            return [each.gathered([row[place] for row in rows]) for place, each in enumerate((self, *others))]
        Ns = [each.N for each in (self, *others)]
        outcomes = [self._at_each(sorted(Ns), trial) for trial in trials]
        return [as_columns([outcome[N] for outcome in outcomes]) for N in Ns]

    def gathered(self, outcomes: list[dict[str, Any]]) -> Columns:
        return as_columns(outcomes)

    def _at_each(self, Ns: list[int], trial: int) -> dict[int, dict[str, Any]]:
        n, outcomes = self.design.n, {}
        f, number = self.objective.draw(n, self.seed, trial), draws.shuffle(n, self.seed, trial)
        best = self._best(f, trial)
        for sums in sums_at(Ns, f, self.design, self.noise, self.seed, trial, self.optimizer == "centred_average"):
            scores, weights = RANKINGS[str(self.optimizer)](sums.renumbered(number), self.design)
            choice = Selection(largest(scores, self.budget, self.tie or TIE), weights)
            outcomes[sums.N] = self._outcome(f, _numbered_back(choice, number), best)
        return outcomes

    def trial(self, trial: int) -> dict[str, Any]:
        """Run one trial with all its rows at once."""
        return self.outcome(Trial(self, trial))

    def outcome(self, trial: "Trial") -> dict[str, Any]:
        return self._outcome(trial.f, trial.choice, self._best(trial.f, trial.number))

    def _outcome(self, f: SetFunction, choice: Selection, best: Best | None) -> dict[str, Any]:
        max_error = learned = math.nan
        if isinstance(f, Weighted) and f.objective.is_additive and choice.weights is not None:
            max_error = float(np.abs(choice.weights - f.w).max())
            max_error = math.inf if math.isnan(max_error) else max_error  # an element has no estimate
            learned = float(max_error <= LEARNED * f.w.max())
        outcome: dict[str, Any] = {
            "value": value_of(f, self.design.n, choice.elements),
            "optimum": best.value if best else math.nan,
            "proved": bool(best and best.proved),
            "max_error": max_error,
            "learned": learned,
        }
        if self.shows_choice:
            outcome["proved"] = best.proved if best else math.nan  # the `Optimum` tells that
            outcome["chosen"] = "; ".join(map(self.objective.element_name, sorted(choice.elements)))
        return outcome

    def _best(self, f: SetFunction, trial: int) -> Best | None:
        objective, n = self.objective, self.design.n
        if not isinstance(objective, PluggedIn):
            return None if objective.is_fixed else maximize(f, n, self.budget)
        best = _plugin_best(objective, n, self.budget, self.seed, trial)
        again = value_of(f, n, best.elements)
        with objective.plugin.reporting_failures(trial):
            if not math.isclose(again, best.value, rel_tol=1e-6, abs_tol=1e-12):
                raise ValueError("one set got two values: draw all that is random from rng, in make and not in f")
            if best.value < 0:
                raise ValueError(f"its best value is {best.value:g}, and a ratio to a negative optimum means nothing")
        return best


@dataclass(frozen=True)
class OnWholeTrial(Optimize):
    """Asks something else of the same trial, with all its samples at hand. A subclass defines `outcome`."""

    kind = ""

    @property
    def takes_one_pass(self) -> bool:
        return False


@dataclass(frozen=True)
class Trial:
    """The parts of one trial. Each is computed when it is first read, and serves every experiment that asks."""

    cell: Optimize
    number: int
    predictions: dict[int, tuple[Array, Array]] = field(default_factory=dict)  # by the number of fresh sets

    @cached_property
    def f(self) -> SetFunction:
        return self.cell.objective.draw(self.cell.design.n, self.cell.seed, self.number)

    @cached_property
    def A(self) -> Sets:
        return from_packed(self.cell.design.draw(self.cell.seed, self.number, self.cell.N), self.cell.design.n)

    @cached_property
    def b(self) -> Array:
        cell, values = self.cell, self.f(self.A)
        if cell.noise:
            values = values + cell.noise * draws.noise(cell.N, cell.seed, range(self.number, self.number + 1))[0]
        return values

    @cached_property
    def _fitted(self) -> Selection | SetFunction:
        cell = self.cell
        return fit(cell.optimizer, self.A, self.b, cell.budget, cell.design, cell.seed, self.number, cell.tie or TIE)

    @cached_property
    def choice(self) -> Selection:
        cell = self.cell
        return selection_of(self._fitted, cell.design.n, cell.budget, cell.seed, self.number, cell.tie or TIE)

    @property
    def model(self) -> SetFunction:
        fitted, optimizer = self._fitted, self.cell.optimizer
        if not isinstance(fitted, Selection):
            return fitted
        if isinstance(optimizer, Plugin):
            with optimizer.reporting_failures(self.number):
                raise TypeError("it returned elements, but a model is asked for: return a function of sets")
        return fitted.model or additive(np.asarray(fitted.weights))


def fit(
    optimizer: str | Plugin, A: Sets, b: Array, budget: int, design: Design, seed: int, trial: int, tie: float = TIE
) -> Selection | SetFunction:
    """Return an optimizer's choice, or a learner's model, with the trial's streams for ties and random starts."""
    rng = partial(generator, draws.key("optimizer", seed), trial)
    if isinstance(optimizer, Plugin):
        dense = A.dense()
        with optimizer.reporting_failures(trial):
            returned = optimizer(dense, b.copy(), budget, rng())
            if callable(returned):
                return learned_model(returned, optimizer, A.n, trial)
            return Selection(_checked_choice(returned, A.n, budget))
    number = draws.shuffle(A.n, seed, trial)  # element i goes by number[i], which breaks all ties at random
    return _numbered_back(OPTIMIZERS[optimizer](Problem(A.renumbered(number), b, budget, design, rng, tie)), number)


def selection_of(
    fitted: Selection | SetFunction, n: int, budget: int, seed: int, trial: int, tie: float = TIE
) -> Selection:
    """Return the choice. A learner's model is maximised, with ties falling as for the built-in optimizers."""
    if isinstance(fitted, Selection):
        return fitted
    return Selection(maximize_model(fitted, draws.shuffle(n, seed, trial).argsort(), budget, tie))


def _numbered_back(choice: Selection, number: Array) -> Selection:
    elements, weights, model = choice
    return Selection(
        number.argsort()[elements],
        None if weights is None else weights[number],
        None if model is None else lambda sets: model(sets.renumbered(number)),
    )


def finer_tie(objective: Objective, budget: int) -> float | None:
    """Scores count as tied only well below the least difference that decides the best set."""
    loss = objective.least_loss(budget)
    return max(loss / 10, 1e-15) if loss < 10 * TIE else None


def check_samples(objective: Objective, design: Design, N: int, noise: float) -> None:
    if objective.n not in (None, design.n):
        raise InputError(f"the objective {objective.name} has n = {objective.n}, not {design.n}")
    if not 0 <= noise <= 1e100:
        raise InputError(f"noise must be from 0 to 1e100, not {noise}")
    design.check_entries(SETS, "a sample of sets")
    design.check_rows(N)
    limits.require_at_most("N·n·p", expected_ones(design, N), ONES)


def expected_ones(design: Design, N: int) -> int:
    return round(N * design.n * (1 if design.density is None else design.density))


@lru_cache(maxsize=2**14)
def _plugin_best(objective: PluggedIn, n: int, budget: int, seed: int, trial: int) -> Best:
    """Return the best set of a trial's f. It is kept, since every N and optimizer of the trial asks for it."""
    best = maximize(objective.draw(n, seed, trial), n, budget)
    return best._replace(elements=best.elements.copy())  # a view would keep the whole table of sets alive


def _checked_choice(picked: Any, n: int, budget: int) -> Array:
    elements = np.asarray(list(picked) if isinstance(picked, set | frozenset) else picked)
    if elements.ndim != 1:
        what = f"the shape {elements.shape}" if elements.ndim else type(picked).__name__
        raise ValueError(f"it returned {what}, not a list of indices or a function of sets")
    if len(elements) > budget:
        raise ValueError(f"it returned {len(elements)} elements, more than the budget of {budget}")
    if len(elements) and (elements.dtype.kind not in "iu" or elements.min() < 0 or elements.max() >= n):
        raise ValueError(f"it returned {elements.tolist()}, not whole numbers from 0 to {n - 1}")
    if len(set(elements.tolist())) < len(elements):
        raise ValueError(f"it returned an element twice: {elements.tolist()}")
    return elements
