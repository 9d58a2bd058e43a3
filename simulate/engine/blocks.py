"""What a worker does: it runs a block of one experiment's trials for a limited time, and returns them as a part."""

import sys
import time
from dataclasses import dataclass

from ..errors import PluginError
from ..kernels import LOADED
from ..process_state import one_thread
from .experiment import Columns, Experiment
from .store import encode

LOADING_SECONDS = 3  # a block goes on this long to time a trial, after steps that loaded code
Identities = tuple[str, ...]


@dataclass(frozen=True)
class Block:
    experiments: tuple[Experiment, ...]  # one, or several that share a pass
    trials: range
    seconds: float = 0.0  # trials not begun by then are left to a later block

    @property
    def first(self) -> Experiment:
        return self.experiments[0]

    @property
    def identities(self) -> Identities:
        return tuple(experiment.identity for experiment in self.experiments)


@dataclass(frozen=True)
class Outcome:
    identities: Identities
    trials: range  # the start of the block's trials
    parts: list[bytes]
    seconds: float
    rate: float  # trials a second in the fastest step. 0 if every step compiled or imported something
    error: PluginError | None


def run_block(block: Block) -> Outcome:
    """Run steps that grow fourfold, each cut to the time that is left."""
    began = time.perf_counter()
    deadline = began + block.seconds
    outcomes: list[list[Columns]] = []
    start = reached = block.trials.start
    stop, size, rate, failure = block.trials.stop, 1, 0.0, None
    while reached < stop and size > 0:
        step, step_began = range(reached, min(stop, reached + size)), time.perf_counter()
        loaded = len(LOADED), len(sys.modules)
        try:
            outcomes.append(run_on_one_thread(block.experiments, step))
        except PluginError as error:
            stop, failure = error.trial, error  # the trials before it are run again, and kept
            continue
        now, reached = time.perf_counter(), step.stop
        has_loaded_code = loaded != (len(LOADED), len(sys.modules))
        if has_loaded_code and not rate:  # this step's time says nothing of a trial's, so one more trial is timed
            size, deadline = int(now - began < LOADING_SECONDS), now + block.seconds
            continue
        rate = max(rate, len(step) / (now - step_began))
        size = min(4 * size, int(rate * (deadline - now)))
    done = range(start, reached)
    parts = [
        encode(each, done, [step[place] for step in outcomes]) for place, each in enumerate(block.experiments) if done
    ]
    return Outcome(block.identities, done, parts, time.perf_counter() - began, rate, failure)


def run_on_one_thread(experiments: tuple[Experiment, ...], trials: range) -> list[Columns]:
    with one_thread():
        return experiments[0].run_with(experiments[1:], trials)
