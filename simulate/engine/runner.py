"""The one runner: it computes the trials that are requested and not yet stored, in blocks, on joblib's workers."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import cloudpickle
from joblib import Parallel, delayed

from .backends import Pool, open_pool
from .blocks import Block, Outcome, run_block
from .experiment import Experiment
from .progress import Progress
from .store import CHUNK, Store

BLOCK_SECONDS = 1.0  # about what a crash loses on each worker
FIRST_BLOCK_SECONDS = 0.5
PARENT_SECONDS = 1.0  # a job this short is done before workers could start
RETRIES = 3

Gap = tuple[Experiment, range]


@dataclass(frozen=True, eq=False)
class TrialRequest:
    """The first trials of some experiments, up to the first checkpoint at which `settled` holds, or else the last.

    The checkpoints are fixed beforehand, so where a request stops depends neither on workers nor on what is stored.
    """

    experiments: tuple[Experiment, ...]
    checkpoints: tuple[int, ...]
    settled: Callable[[Store, int], bool] = lambda store, count: False
    everywhere: bool = False  # whether every shard needs all of it, to settle other requests

    def gaps(self, trials: range) -> list[Gap]:
        return [(experiment, trials) for experiment in self.experiments]


@dataclass(frozen=True, eq=False)
class SearchRequest:
    """Trials that are chosen by what earlier ones showed. `steps` yields those that it needs next."""

    experiments: tuple[Experiment, ...]  # of one of its cells, for `trial=`
    steps: Callable[[Store], Iterator[list[Gap]]]


Request = TrialRequest | SearchRequest
Counts = dict[TrialRequest, int]


def checkpoints_between(first: int, last: int, factor: int = 2) -> tuple[int, ...]:
    """Trial counts that grow geometrically from `first`, and end at `last`."""
    return (first, *checkpoints_between(first * factor, last, factor)) if first < last else (last,)


def collect(
    requests: Sequence[Request],
    store: Store,
    *,
    jobs: int | None = None,
    backend: str = "loky",
    scheduler: str | None = None,
    shard: tuple[int, int] = (1, 1),
) -> Counts:
    """Fill the store, and return the number of trials at which each request stopped.

    Shard i of m takes its slice of each fixed number of trials, and every m-th of the requests that decide their own.
    """
    i, m = shard
    counts: Counts = {}

    def steps(request: Request, is_own: bool) -> Iterator[list[Gap]]:
        if isinstance(request, SearchRequest):
            yield from request.steps(store) if is_own else ()
        elif len(request.checkpoints) == 1:
            count = counts[request] = request.checkpoints[0]
            yield request.gaps(range(count) if request.everywhere else range(count * (i - 1) // m, count * i // m))
        elif is_own:
            for count in request.checkpoints:
                counts[request] = count
                yield request.gaps(range(count))
                if count < request.checkpoints[-1] and request.settled(store, count):
                    return

    walks = [steps(request, place % m == i - 1) for place, request in enumerate(requests)]
    with closing(_Runner(store, backend, jobs, scheduler)) as runner:
        while wanted := [gap for walk in walks for gap in next(walk, [])]:
            runner.compute(wanted)
    return counts


class _Runner:
    def __init__(self, store: Store, backend: str, jobs: int | None, scheduler: str | None) -> None:
        self.store, self.backend, self.jobs, self.scheduler = store, backend, jobs, scheduler
        self.resources = ExitStack()
        self.progress = self.resources.enter_context(closing(Progress()))
        self.parent_seconds = PARENT_SECONDS if backend == "loky" else 0.0
        self.compiled: set[str] = set()
        self.travels: dict[str, bool] = {}
        self.wanted: dict[str, Gap] = {}

    def close(self) -> None:
        self.resources.close()

    @cached_property
    def pool(self) -> Pool:
        return self.resources.enter_context(open_pool(self.backend, self.jobs, self.scheduler))

    def compute(self, wanted: list[Gap]) -> None:
        self.wanted = {}
        for experiment, trials in wanted:
            _, other = self.wanted.get(experiment.identity, (experiment, trials))
            hull = range(min(trials.start, other.start), max(trials.stop, other.stop))
            self.wanted[experiment.identity] = experiment, hull
        deaths: Counter[tuple[str, int]] = Counter()
        while gaps := self._gaps():
            fatal = self.pool.deaths
            try:
                self._round(gaps)
            except fatal:
                experiment, trials = (self._gaps() or gaps)[0]
                deaths[experiment.identity, trials.start] += 1
                if deaths[experiment.identity, trials.start] > RETRIES:
                    cell = " ".join(f"{key}={value}" for key, value in experiment.labels.items() if value is not None)
                    raise ChildProcessError(
                        f"a worker died {RETRIES + 1} times near trial {trials.start} of {cell}: "
                        "too little memory (lower jobs=), or a crash in a plug-in. Finished trials are kept"
                    ) from None
                warnings.warn("a worker died, and its block is run again", stacklevel=1)

    def _gaps(self) -> list[Gap]:
        return [(each, gap) for each, trials in self.wanted.values() for gap in self.store.missing(each, trials)]

    def _round(self, gaps: list[Gap]) -> None:
        """One pass over the gaps. What a block leaves for lack of time is a gap of the next."""
        sizes: Counter[str] = Counter()
        for experiment, trials in gaps:
            sizes[experiment.identity] += len(trials)
        self.progress.expect(sizes)
        if local := [gap for gap in gaps if not self._can_travel(gap[0])]:
            for block in self._blocks(local):
                self._keep(run_block(block))
            return
        # A kernel is compiled once, by a block that runs alone, and workers then load it from the disk cache.
        if firsts := [gap for gap in gaps if self._enter_kernels(gap[0])]:
            for experiment, trials in firsts:
                block = Block(experiment, trials[:CHUNK], FIRST_BLOCK_SECONDS / 10)
                if experiment.runs_user_code:  # it may crash, so it stays out of the parent
                    self._run_in_pool([block])
                else:
                    self._keep(replace(run_block(block), rate=0))  # its time says nothing of the rate
            return
        blocks = self._blocks(gaps)
        for block in blocks:
            is_timed = bool(self.progress.rates.get(block.experiment.identity))
            too_long = is_timed and self.progress.seconds_left > 3 * PARENT_SECONDS
            if self.parent_seconds <= 0 or too_long or block.experiment.runs_user_code:
                self._run_in_pool(chain([block], blocks))
                return
            outcome = run_block(block)
            self.parent_seconds -= outcome.seconds
            self._keep(outcome)

    def _can_travel(self, experiment: Experiment) -> bool:
        """A function from Python may hold something that no worker can be sent, such as an open file."""
        if experiment.runs_user_code and experiment.identity not in self.travels:
            try:
                self.travels[experiment.identity] = bool(cloudpickle.dumps(experiment))
            except Exception:  # an object may raise anything when it is pickled
                self.travels[experiment.identity] = False
        return self.travels.get(experiment.identity, True)

    def _enter_kernels(self, experiment: Experiment) -> bool:
        """Note its kernels, and say whether any may need compiling."""
        new = experiment.variants - self.compiled
        self.compiled |= new
        return bool(new) and self.scheduler is None

    def _blocks(self, gaps: list[Gap]) -> Iterator[Block]:
        """Blocks of about a second, by the latest rates, and shorter near the end so that workers finish together."""
        workers = self.pool.workers
        for experiment, trials in gaps:
            if not self.progress.rates.get(experiment.identity):
                size = math.ceil(len(trials) / math.ceil(workers / len(gaps)))
                for start in range(0, len(trials), size):
                    yield Block(experiment, trials[start : start + min(size, CHUNK)], FIRST_BLOCK_SECONDS)
                continue
            while trials:
                seconds = min(BLOCK_SECONDS, max(BLOCK_SECONDS / 10, self.progress.seconds_left / (4 * workers)))
                size = min(CHUNK, math.ceil(seconds * self.progress.rates[experiment.identity]))
                yield Block(experiment, trials[:size], 3 * BLOCK_SECONDS)
                trials = trials[size:]

    def _run_in_pool(self, blocks: Iterable[Block]) -> None:
        parallel = Parallel(return_as="generator_unordered", batch_size=1)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="joblib")  # it warns of blocks dropped after an error
            with closing(parallel(delayed(run_block)(block) for block in blocks)) as outcomes:
                for outcome in outcomes:
                    self._keep(outcome)

    def _keep(self, outcome: Outcome) -> None:
        if outcome.trials:
            self.store.add(self.wanted[outcome.identity][0], outcome.trials, outcome.part)
            self.progress.record(outcome)
        if outcome.error:
            raise outcome.error
