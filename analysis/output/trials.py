"""The trials behind a row of a table, read from the store when a user asks for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...simulate.engine.experiment import Experiment
from ...simulate.engine.store import Store
from ...simulate.libraries import pd
from ...simulate.quantities.rank import ROWS_NEEDED
from ..estimation.methods.method import Method
from .tables.rows import Row


@dataclass(frozen=True)
class CellTrials:
    keys: Row
    store: Store
    methods: Sequence[tuple[Method, int]] = ()  # each with its number of trials
    experiments: Sequence[tuple[Experiment, int]] = ()  # all that they store is a column

    def frame(self) -> pd.DataFrame:
        columns = {
            name: pd.Series(values)
            for experiment, count in self.experiments
            for name, values in self.store.read(experiment, count).items()
        }
        for method, count in self.methods:
            # Under other keys than the cell's, a column's name says in which measurement it stands.
            measurement = method.variable.measurement
            where = f" in {measurement.text}" if measurement.overrides else ""
            for name, values in method.columns(self.store, count).items():
                if len(values) >= len(columns.get(name + where, ())):
                    columns[name + where] = pd.Series(values)
        if ROWS_NEEDED.name in columns:  # pandas would pass over such a trial in silence
            columns["censored"] = columns[ROWS_NEEDED.name].isna()
        return pd.DataFrame(columns).rename_axis("trial").reset_index()
