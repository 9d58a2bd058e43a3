"""What a study is: a function `plan(settings)` that says which trials it needs, and how to make sense of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module

from ..simulate import limits
from ..simulate.engine.runner import Counts, Request, TrialRequest
from ..simulate.engine.store import Store
from ..simulate.quantities.quantity import Quantity
from .config.grid import Grid
from .config.layout import FigureKeys, TableKeys
from .config.point import Point
from .config.settings import Settings
from .output.outline import Outline
from .output.result import Result, named
from .output.tables.rows import cell_row
from .output.trials import CellTrials


@dataclass(frozen=True)
class Plan:
    """The trials that a study needs, and its way to a result. Making it validates all input, before any trial."""

    requests: Sequence[Request]
    summarise: Callable[[Store, Counts], Result]
    outline: Outline | None = None  # with none, the study lays out its figures and tables itself
    entries: Mapping[Request, str] | None = None  # the entry of a paper that each request belongs to


def fixed_plan(
    grid: Grid, quantity: Quantity, outline: Outline, summarise: Callable[[list[Point], Store], Result]
) -> Plan:
    """Plan a study that runs a quantity's experiment `trials` times at each point, and holds all their values."""
    for point in grid.points:
        limits.require_at_most("trials", point["trials"], limits.RANKED_TRIALS)
    runs = {point: (quantity.experiment(point), point["trials"]) for point in grid.points}

    def with_trials(store: Store, counts: Counts) -> Result:
        result = summarise(grid.points, store)
        cells = [CellTrials(cell_row(point), store, experiments=[run]) for point, run in runs.items()]
        return replace(result, notes=grid.notes + result.notes, sources=dict.fromkeys(result.declared, cells))

    return Plan([TrialRequest((experiment,), (trials,)) for experiment, trials in runs.values()], with_trials, outline)


def study_plan(settings: Settings) -> Plan:
    plan: Plan = import_module(f".studies.{settings.study}", __package__).plan(settings)
    return plan


def make_plan(settings: Settings) -> Plan:
    """Return the study's plan, with one figure and one table shaped by the keys."""
    plan = study_plan(settings)
    if (outline := plan.outline) is None:
        return plan
    figure, table = FigureKeys.read(settings.layout), TableKeys.read(settings.layout)
    outline.check_figure(figure)
    figure.warn_of_order(settings.given)
    outline.check_table(table)

    def summarise(store: Store, counts: Counts) -> Result:
        result = plan.summarise(store, counts)
        plots = {plot.name: plot for plot in result.plots}
        if figure != FigureKeys():
            plot = named("figure", figure.of, plots)
            plots[plot.name] = plot.shaped(figure)
        shaped = named("table", table.of, {name: name for name in result.declared})
        return replace(result, plots=list(plots.values()), table_keys={shaped: table})

    return replace(plan, summarise=summarise)
