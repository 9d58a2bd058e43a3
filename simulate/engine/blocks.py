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
REPEATED_STEPS = 4  # at most 85 trials, among which an event that varies is all but sure to show
Identities = tuple[str, ...]


@dataclass(frozen=True)
class Block:
    experiments: tuple[Experiment, ...]  # one, or several that share a pass
    trials: range
    seconds: float = 0.0  # trials not begun by then are left to a later block
    repeats: bool = False  # whether its first trials are run twice, to see that they give the same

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
    has_varied: bool = False  # whether a trial that was run twice gave two results


def run_block(block: Block) -> Outcome:
    """Run steps that grow fourfold, each cut to the time that is left."""
    began = time.perf_counter()
    deadline = began + block.seconds
    steps: list[range] = []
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
        steps.append(step)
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
    repeated = zip(steps[:REPEATED_STEPS], outcomes, strict=False) if block.repeats and not failure else ()
    has_varied = not all(_comes_out_again(block.first, step, outcome[0]) for step, outcome in repeated)
    return Outcome(block.identities, done, parts, time.perf_counter() - began, rate, failure, has_varied)


def _comes_out_again(experiment: Experiment, trials: range, columns: Columns) -> bool:
    try:
        again = run_on_one_thread((experiment,), trials)
    except PluginError:
        return False
    return encode(experiment, trials, again) == encode(experiment, trials, [columns])


def run_on_one_thread(experiments: tuple[Experiment, ...], trials: range) -> list[Columns]:
    with one_thread():
        return experiments[0].run_with(experiments[1:], trials)
