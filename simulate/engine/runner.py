"""The one runner: requests for trials, and the loop that meets them round by round."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from .experiment import Experiment
from .scheduler import Gap, Scheduler
from .store import Store


@dataclass(frozen=True, eq=False)
class TrialRequest:
    """Asks for the first trials of some experiments, up to the first checkpoint at which `settled` holds, or the last.

    The checkpoints are fixed beforehand, so where a request stops depends neither on workers nor on what is stored.
    """

    experiments: tuple[Experiment, ...]
    checkpoints: tuple[int, ...]
    settled: Callable[[Store, int], bool] = lambda store, count: False
    everywhere: bool = False  # whether every shard needs all of it, to settle other requests
    expected: int = 0  # the trials that may well be needed to settle it, if that is known

    def gaps(self, trials: range) -> list[Gap]:
        return [(experiment, trials) for experiment in self.experiments]


@dataclass(frozen=True, eq=False)
class SearchRequest:
    """Asks for trials that are chosen by what earlier ones showed. `steps` yields those that it needs next."""

    experiments: tuple[Experiment, ...]  # of one of its cells, for `trial=`
    steps: Callable[[Store], Iterator[list[Gap]]]


Request = TrialRequest | SearchRequest
Counts = dict[TrialRequest, int]


def checkpoints_between(first: int, last: int, factor: int = 2) -> tuple[int, ...]:
    """Return trial counts that grow geometrically from `first`, and end at `last`."""
    return (first, *checkpoints_between(first * factor, last, factor)) if first < last else (last,)


def collect(
    requests: Sequence[Request],
    store: Store,
    *,
    jobs: int | None = None,
    backend: str = "loky",
    scheduler: str | None = None,
    shard: tuple[int, int] = (1, 1),
    entries: Mapping[Request, str] | None = None,
) -> Counts:
    """Fill the store, and return the number of trials at which each request stopped.

    Shard i of m takes its slice of each fixed number of trials, and every m-th of the requests that decide their own.
    The line of progress calls a request by its name in `entries`.
    """
    i, m = shard
    counts: Counts = {}
    deciding: set[Request] = set()  # those that may ask for more

    def steps(request: Request, is_own: bool) -> Iterator[list[Gap]]:
        if isinstance(request, SearchRequest):
            deciding.add(request)
            yield from request.steps(store) if is_own else ()
        elif len(request.checkpoints) == 1:
            count = counts[request] = request.checkpoints[0]
            yield request.gaps(range(count) if request.everywhere else range(count * (i - 1) // m, count * i // m))
        elif is_own:
            for count in request.checkpoints:
                counts[request], is_last = count, count == request.checkpoints[-1]
                (deciding.discard if is_last else deciding.add)(request)
                yield request.gaps(range(count))
                if is_last or request.settled(store, count):
                    break
        deciding.discard(request)

    walks = [steps(request, place % m == i - 1) for place, request in enumerate(requests)]
    with closing(Scheduler(store, backend, jobs, scheduler)) as runner:
        for request in requests:
            if isinstance(request, TrialRequest):
                runner.progress.expected |= {each.identity: request.expected for each in request.experiments}
        while wanted := [
            (request, gap) for request, walk in zip(requests, walks, strict=True) for gap in next(walk, [])
        ]:
            if entries:  # where several want one cell, the first gives the name
                runner.progress.entries = {each.identity: entries[request] for request, (each, _) in reversed(wanted)}
            runner.compute([gap for _, gap in wanted], is_last=not deciding)
    return counts
