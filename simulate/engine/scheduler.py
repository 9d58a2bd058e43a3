"""Computes the wanted trials that are not yet stored: it cuts them into blocks, and decides where each runs."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from itertools import chain

import cloudpickle

from ..libraries import joblib
from .backends import Pool, open_pool
from .blocks import Block, Identities, Outcome, run_block
from .experiment import Experiment
from .memory import WORKER_BYTES, require_memory, workers_that_fit
from .progress import Progress
from .store import CHUNK, Store

BLOCK_SECONDS = 1.0  # about what a crash loses on each worker
FIRST_BLOCK_SECONDS = 0.5
PARENT_SECONDS = 1.0  # a job this short is done before workers could start
RETRIES = 3

Gap = tuple[Experiment, range]


class Scheduler:
    def __init__(self, store: Store, backend: str, jobs: int | None, address: str | None) -> None:
        """`address` is that of a Dask cluster. Its workers have their own memory, and compile their own kernels."""
        self.store, self.backend, self.jobs, self.address = store, backend, jobs or joblib.cpu_count(), address
        self.resources = ExitStack()
        self.progress = self.resources.enter_context(closing(Progress()))
        self.parent_seconds = PARENT_SECONDS
        self.most_workers: int | None = None  # that fit in memory
        self.trial_bytes = -1.0  # the size of a trial for which that was worked out
        self.compiled: set[str] = set()
        self.repeated: set[str] = set()
        self.travels: dict[str, bool] = {}
        self.wanted: dict[str, Gap] = {}

    def close(self) -> None:
        self.resources.close()

    @cached_property
    def pool(self) -> Pool:
        return self.resources.enter_context(open_pool(self.backend, self.most_workers or self.jobs, self.address))

    def compute(self, wanted: list[Gap], is_last: bool) -> None:
        self.wanted, self.progress.is_last_round = {}, is_last
        for experiment, trials in wanted:
            _, other = self.wanted.get(experiment.identity, (experiment, trials))
            hull = range(min(trials.start, other.start), max(trials.stop, other.stop))
            self.wanted[experiment.identity] = experiment, hull
        deaths: Counter[tuple[Identities, int]] = Counter()
        while missing := self._missing():
            try:
                self._round(missing)
            except BrokenExecutor:
                block = (self._missing() or missing)[0]
                deaths[block.identities, block.trials.start] += 1
                if deaths[block.identities, block.trials.start] > RETRIES:
                    raise ChildProcessError(
                        f"a worker died {RETRIES + 1} times near trial {block.trials.start} of "
                        f"{block.first.description}: too little memory (lower jobs=), or a crash in a plug-in. "
                        "Finished trials are kept"
                    ) from None
                warnings.warn("a worker died, and its block is run again", stacklevel=1)

    def _missing(self) -> list[Block]:
        """Return the missing trials as blocks of any length. Experiments that one pass can serve share a block."""
        together: dict[tuple[str, range], list[Experiment]] = {}
        for experiment, trials in self.wanted.values():
            for gap in self.store.missing(experiment, trials):
                together.setdefault((experiment.pass_identity, gap), []).append(experiment)
        return [Block(tuple(experiments), gap) for (_, gap), experiments in together.items()]

    def _round(self, missing: list[Block]) -> None:
        """Go through the missing blocks once. What a block leaves for lack of time is missing in the next round."""
        self._fit_in_memory(max((block.first for block in missing), key=lambda experiment: experiment.memory))
        sizes: Counter[Identities] = Counter()
        for block in missing:
            sizes[block.identities] += len(block.trials)
        self.progress.expect(sizes)

        if local := [block for block in missing if not self._can_travel(block.first)]:
            for block in self._cut(local):
                self._keep(run_block(self._start(block)))
        elif firsts := [block for block in missing if self._enter_kernels(block.first)]:
            for block in firsts:
                self._run_alone(Block(block.experiments, block.trials[:CHUNK], FIRST_BLOCK_SECONDS / 10))
        else:
            self._run_all(self._cut(missing))

    def _fit_in_memory(self, largest: Experiment) -> None:
        if self.address is not None or largest.memory <= self.trial_bytes:
            return
        self.trial_bytes = largest.memory
        if largest.memory >= WORKER_BYTES:
            require_memory(f"a trial of {largest.description}", largest.memory, "lower n or N")
        if (fitting := workers_that_fit(largest.memory)) < (self.most_workers or self.jobs):
            self.most_workers = fitting
            warnings.warn(f"there is memory for only {fitting} of {self.jobs} workers", stacklevel=1)

    def _can_travel(self, experiment: Experiment) -> bool:
        """Say whether it can be sent to a worker. A function from Python may hold an open file, which cannot."""
        if experiment.runs_user_code and experiment.identity not in self.travels:
            try:
                self.travels[experiment.identity] = bool(cloudpickle.dumps(experiment))
            except Exception:  # an object may raise anything when it is pickled
                self.travels[experiment.identity] = False
        return self.travels.get(experiment.identity, True)

    def _enter_kernels(self, experiment: Experiment) -> bool:
        """Record the experiment's kernels, and say whether any may still need compiling."""
        new = experiment.variants - self.compiled
        self.compiled |= new
        return bool(new) and self.address is None

    def _start(self, block: Block) -> Block:
        """Record that a block starts. The first one of each plug-in also repeats some trials."""
        new = block.first.variants - self.repeated if block.first.runs_user_code else set()
        self.repeated |= new
        return self.progress.start(replace(block, repeats=bool(new)))

    def _may_run_here(self, block: Block) -> bool:
        return self.backend == "loky" and not block.first.needs_a_worker

    def _run_alone(self, block: Block) -> None:
        """Run one block first, so that its kernels are compiled once and workers load them from the cache."""
        if not self._may_run_here(block):
            self._run_in_pool([block])
        else:
            self._keep(run_block(self._start(block)))

    def _run_all(self, blocks: Iterator[Block]) -> None:
        for block in blocks:
            is_timed = bool(self.progress.rates.get(block.identities))
            is_long = is_timed and self.progress.seconds_left > 3 * PARENT_SECONDS
            if self.parent_seconds <= 0 or is_long or not self._may_run_here(block):
                self.parent_seconds = 0
                self._run_in_pool(chain([block], blocks))
                return
            outcome = run_block(self._start(block))
            self.parent_seconds -= outcome.seconds
            self._keep(outcome)

    def _cut(self, missing: list[Block]) -> Iterator[Block]:
        """Yield blocks of about a second, by the latest rates. The last are shorter, so workers finish together."""
        for whole in missing:
            experiments, trials, rate = whole.experiments, whole.trials, self.progress.rates.get(whole.identities)
            if not rate:
                size = math.ceil(len(trials) / math.ceil(self.pool.workers / len(missing)))
                for start in range(0, len(trials), size):
                    yield Block(experiments, trials[start : start + min(size, CHUNK)], FIRST_BLOCK_SECONDS)
                continue
            while trials:
                rate = self.progress.rates[whole.identities]
                share = self.progress.seconds_left / (4 * self.pool.workers)
                size = min(CHUNK, math.ceil(min(BLOCK_SECONDS, max(BLOCK_SECONDS / 10, share)) * rate))
                yield Block(experiments, trials[:size], 3 * BLOCK_SECONDS)
                trials = trials[size:]

    def _run_in_pool(self, blocks: Iterable[Block]) -> None:
        with closing(self.pool.run(map(self._start, blocks), self.most_workers)) as outcomes:
            for outcome in outcomes:
                self._keep(outcome)

    def _keep(self, outcome: Outcome) -> None:
        if outcome.trials:
            for identity, part in zip(outcome.identities, outcome.parts, strict=True):
                self.store.add(self.wanted[identity][0], outcome.trials, part)
            self.progress.record(outcome, self.pool.workers)
        if outcome.has_varied:
            warnings.warn(
                f"one trial of {self.wanted[outcome.identities[0]][0].description}, run twice, gave two results. "
                "Trials may then repeat each other, and intervals be too narrow: draw all that is random from rng",
                stacklevel=1,
            )
        if outcome.error:
            raise outcome.error
