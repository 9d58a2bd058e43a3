"""The trials behind a row of a table, read from the store when a user asks for them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...simulate.engine.experiment import Experiment
from ...simulate.engine.store import Store
from ...simulate.kernels import Array
from ...simulate.quantities.rank import ROWS_NEEDED
from ..estimation.estimator import Estimator
from ..estimation.methods.planted import RareEstimator


@dataclass(frozen=True)
class CellTrials:
    labels: Mapping[str, Any]  # its keys and variables
    store: Store
    estimators: Sequence[tuple[Estimator, int]] = ()  # each with its number of trials. Their quantities are columns
    experiments: Sequence[tuple[Experiment, int]] = ()  # all that they store is a column

    def frame(self) -> pd.DataFrame:
        columns = {
            name: pd.Series(values)
            for experiment, count in self.experiments
            for name, values in self.store.read(experiment, count).items()
        }
        for estimator, count in self.estimators:
            for name, values in _columns(estimator, self.store, count):
                if len(values) >= len(columns.get(name, ())):
                    columns[name] = pd.Series(values)
        if ROWS_NEEDED.name in columns:  # pandas would pass over such a trial in silence
            columns["censored"] = columns[ROWS_NEEDED.name].isna()
        return pd.DataFrame(columns).rename_axis("trial").reset_index()


def _columns(estimator: Estimator, store: Store, count: int) -> Iterator[tuple[str, Array]]:
    """Under other keys than the cell's, a column's name says in which measurement it stands."""
    measurement = estimator.measurement
    where = f" in {measurement.text}" if measurement.overrides else ""
    if isinstance(estimator, RareEstimator):  # its trials are not drawn from the design, so only their weights tell
        yield from ((name + where, values) for name, values in store.read(estimator.experiment, count).items())
        return
    for name, quantity, cell in estimator.terms:
        stored = store.read(estimator.sources[name], count)
        seen = quantity.as_seen([stored])
        values = np.asarray(seen.values(cell, stored, store))
        yield name + where, values.astype(bool) if seen.kind == "event" and not pd.isna(values).any() else values
    is_free = any(name in estimator.point.own and name not in estimator.point.values for name in measurement.names)
    if not (measurement.plain_quantity or measurement.given or is_free):  # the last has an unknown constant
        yield measurement.expression.text + where, np.concatenate(list(estimator.values(store, count)))
