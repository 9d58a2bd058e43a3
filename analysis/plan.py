"""What a study is: a function `plan(settings)` that says which trials it needs, and how to make sense of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module

from ..simulate.engine.runner import Counts, Request
from ..simulate.engine.store import Store
from .config.layout import FigureKeys, TableKeys
from .config.settings import Settings
from .output.outline import Outline
from .output.result import Result, named


@dataclass(frozen=True)
class Plan:
    """Making a plan validates all input. No trial has run by then."""

    requests: Sequence[Request]
    summarise: Callable[[Store, Counts], Result]
    outline: Outline | None = None  # with none, the study lays out its figures and tables itself


def study_plan(settings: Settings) -> Plan:
    plan: Plan = import_module(f".studies.{settings.study}", __package__).plan(settings)
    return plan


def make_plan(settings: Settings) -> Plan:
    """The study's, with one figure and one table shaped by the keys."""
    plan = study_plan(settings)
    if (outline := plan.outline) is None:
        return plan
    figure, table = FigureKeys.read(settings.layout), TableKeys.read(settings.layout)
    outline.check_figure(figure)
    outline.check_table(table)

    def summarise(store: Store, counts: Counts) -> Result:
        result = plan.summarise(store, counts)
        plots = {plot.name: plot for plot in result.plots}
        if figure != FigureKeys():
            plot = named("figure", figure.of, plots)
            plots[plot.name] = plot.shaped(figure)
        shaped = named("table", table.of, {name: name for name in result.tables})
        printed = {name: (outline.tables[name], table if name == shaped else TableKeys()) for name in result.tables}
        return replace(result, plots=list(plots.values()), printed=printed)

    return replace(plan, summarise=summarise)
