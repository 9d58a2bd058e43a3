"""A view of the store in which trials are counted from a later one."""

from collections.abc import Iterable

from .experiment import Columns, Experiment
from .store import Store


class LaterTrials(Store):
    """Reads trial `first` + t of these experiments as trial t. Others, such as a fixed optimum, do not move."""

    def __init__(self, store: Store, experiments: Iterable[Experiment], first: int) -> None:
        self._store, self._firsts = store, {each.identity: first for each in experiments}

    def read(self, experiment: Experiment, stop: int, start: int = 0) -> Columns:
        first = self._firsts.get(experiment.identity, 0)
        return self._store.read(experiment, first + stop, first + start)
