"""What a study is: a function `plan(settings)` that says which trials it needs, and how to make sense of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module

from ..simulate.engine.runner import Counts, Request
from ..simulate.engine.store import Store
from .config.settings import Settings
from .output.result import Result


@dataclass(frozen=True)
class Plan:
    """Making a plan validates all input. No trial has run by then."""

    requests: Sequence[Request]
    summarise: Callable[[Store, Counts], Result]


def make_plan(settings: Settings) -> Plan:
    plan: Plan = import_module(f".studies.{settings.study}", __package__).plan(settings)
    return plan
