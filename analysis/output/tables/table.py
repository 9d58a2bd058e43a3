"""A frame that knows what its columns mean, and how the keys of its rows were typed."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from ....conf.schema import KEYS
from ....simulate.designs.registry import DESIGN_KEYS
from ....simulate.errors import unknown
from ....simulate.libraries import pd
from ...config.point import Repeated, in_each_series
from .columns import QUESTION_KEYS, Column, Role, Schema
from .rows import Row

VARIABLE_PREFIX = "variable_"  # of a variable's column, where another column has the variable's name


@dataclass(frozen=True, eq=False)
class Table:
    """Like a DataFrame, a table iterates over the names of its columns, and `table[name]` is one of them."""

    schema: Schema
    frame: pd.DataFrame  # its index counts the rows from 0
    typed: list[dict[str, str]]  # each row's keys as they were typed. So N = 2*n is one series, though its N varies
    variables: dict[str, str]  # the column of each of the user's variables
    doubts: list[dict[str, str]]  # of each row, as in `Row`

    def __post_init__(self) -> None:
        if undeclared := set(self.frame) - {*self.schema.columns, *self.variables.values()}:
            raise LookupError(f"the table's schema does not declare {', '.join(sorted(undeclared))}")

    @staticmethod
    def of(schema: Schema, rows: Iterable[Row]) -> Table:
        """Make a table with the columns in the order of the rows, except that the variables follow the design."""
        rows = list(rows)
        frame, own = frame_of([row.values for row in rows]), frame_of([row.variables for row in rows])
        variables = {name: VARIABLE_PREFIX + name if name in frame else name for name in own}
        first = [key for key in QUESTION_KEYS if key in frame] if schema.sorts_keys else []
        names = list(dict.fromkeys([*first, *frame]))
        if "k" in frame:  # a key that only a later row's design has belongs beside the others
            later = [key for key in DESIGN_KEYS[DESIGN_KEYS.index("k") + 1 :] if key in frame]
            names = _inserted(later, [name for name in names if name not in later])
        frame = pd.concat([frame, own.rename(columns=variables)], axis=1)[_inserted(variables.values(), names)]
        return Table(schema, frame, [row.typed for row in rows], variables, [row.doubts for row in rows])

    @staticmethod
    def of_frame(schema: Schema, frame: pd.DataFrame) -> Table:
        """Make a table whose rows come from no grid."""
        return Table(schema, frame, [{}] * len(frame), {}, [{}] * len(frame))

    def __len__(self) -> int:
        return len(self.frame)

    def __iter__(self) -> Iterator[str]:
        return iter(list(self.frame))

    def __getitem__(self, name: str) -> pd.Series:
        return self.frame[name]

    # What its columns mean

    def column(self, name: str) -> Column:
        return Column(name, Role.KEY, is_formula=True) if name in self.variables.values() else self.schema.columns[name]

    def with_role(self, *roles: Role) -> list[str]:
        return [name for name in self if self.column(name).role in roles]

    @property
    def keys(self) -> list[str]:
        return self.with_role(Role.KEY)

    @property
    def main(self) -> list[str]:
        """The names of its main columns, in their declared order, with the variables after the design."""
        own = self.variables.values()
        names = [column.name for column in self.schema.main if column.name in self and column.name not in own]
        return _inserted(own, names) if set(names) & set(DESIGN_KEYS) else names

    def as_typed(self, name: str) -> str:
        """Return the name by which the user knows a column: that of its variable, if it holds one."""
        return next((variable for variable, column in self.variables.items() if column == name), name)

    def is_setting(self, name: str) -> bool:
        """Say whether a column is named after something that the command line can set."""
        return (name in KEYS and not self.column(name).ends) or name in self.variables.values()

    def is_constant(self, name: str) -> bool:
        return bool(self[name].nunique(dropna=False) == 1)

    def estimate_of(self, name: str) -> str | None:
        """Return the estimate that this column holds, or of whose interval it is an end."""
        return next((each for each in self.with_role(Role.ESTIMATE) if name in (each, *self.column(each).ends)), None)

    def reasons_to_doubt(self, name: str) -> list[str]:
        """Say for each row why the number in this column must not be quoted alone. If it may be, the text is empty."""
        name, general = self.estimate_of(name) or name, [""] * len(self)
        if [name] == self.with_role(Role.ESTIMATE, Role.EXACT)[:1]:
            for column in self.with_role(Role.RELIABLE):
                general = ["" if is_reliable else "not reliable" for is_reliable in self[column].ne(False)]
            for column in self.with_role(Role.REMARK):
                general = ["" if pd.isna(remark) else remark for remark in self[column]]
        return [doubts.get(name, "") if doubts else reason for doubts, reason in zip(self.doubts, general, strict=True)]

    # How its keys were typed

    @property
    def typed_keys(self) -> list[str]:
        return list(dict.fromkeys(key for typed in self.typed for key in typed))

    def count_values(self, key: str) -> int:
        return len({typed[key] for typed in self.typed if key in typed})

    def varies(self, key: str) -> bool:
        return self.count_values(key) > 1

    def key_meant_by(self, key: str) -> str:
        """Return the typed key that a user means by this one. Of p and k, for instance, only one was typed."""
        typed, other = self.typed_keys, {"p": "k", "k": "p", "q": "field"}.get(key)
        if key not in typed and other in typed:
            return str(other)
        if key not in typed and key not in self:
            raise unknown("key", key, typed)
        return key

    # Other tables from it

    def take(self, places: Any) -> Table:
        """Return the rows at these places, or those at which this mask is true."""
        places = np.arange(len(self))[places]
        frame = self.frame.iloc[places].reset_index(drop=True)
        typed, doubts = ([each[place] for place in places] for each in (self.typed, self.doubts))
        return replace(self, frame=frame, typed=typed, doubts=doubts)

    def thinned(self, most: int) -> Table:
        """Return at most so many rows, evenly spaced."""
        return self if len(self) <= most else self.take(np.linspace(0, len(self) - 1, most).round().astype(int))

    def once_in_each_series(self, apart_from: Collection[str] = ()) -> Table:
        """Repeat a row for each item of a list that gave its value, as both of k=5,ceil(log(n)) do at n = 64."""
        if not any(isinstance(text, Repeated) for typed in self.typed for text in typed.values()):
            return self
        pairs = [(place, each) for place, typed in enumerate(self.typed) for each in in_each_series(typed, apart_from)]
        return replace(self.take([place for place, _ in pairs]), typed=[typed for _, typed in pairs])

    def assign(self, columns: Mapping[str, Any]) -> Table:
        """Set these columns, and move any variable out of their way. One that is not declared is only drawn."""
        moved = {name: VARIABLE_PREFIX + name for name in self.variables.values() if name in columns}
        variables = {variable: moved.get(name, name) for variable, name in self.variables.items()}
        schema = self.schema.with_details(Column(name, Role.DRAWN) for name in columns)
        return Table(schema, self.frame.rename(columns=moved).assign(**columns), self.typed, variables, self.doubts)

    def blank(self, schema: Schema) -> Table:
        """Return a table of another schema, with the keys that this one has for it, and with all else empty."""
        own = list(self.variables.values())
        keys = [name for name in self if name in schema.columns and name not in own]
        empty = [name for name, column in schema.columns.items() if name not in keys and not column.is_optional]
        kept = self.frame[[name for name in self if name in (*keys, *own)]]
        return replace(self, schema=schema, frame=kept).assign(dict.fromkeys(empty, np.nan))

    def showing(self, *names: str) -> Table:
        """Return the table with these as its main columns."""
        shown = replace(self.schema, main=[self.schema.columns[name] for name in names], details=())
        return replace(self, schema=shown.with_details(self.schema.columns.values()))


def joined(tables: Sequence[Table]) -> Table:
    """Put tables of one kind below each other. A column that only some have stands where it does in those."""
    names: list[str] = []
    for table in tables:
        place = 0
        for name in table:
            if name not in names:
                names.insert(place, name)
            place = names.index(name) + 1
    frame = pd.concat([table.frame for table in tables], ignore_index=True)[names]
    for name in names:  # pandas turns counts into floats where another table has none
        parts = [table[name] for table in tables if name in table]
        if {str(part.dtype) for part in parts if part.dtype == "Int64" or part.notna().any()} == {"Int64"}:
            frame[name] = frame[name].astype("Int64")
    schema = tables[0].schema.with_details(table.column(name) for table in tables for name in table)
    variables = {variable: name for table in tables for variable, name in table.variables.items()}
    typed = [each for table in tables for each in table.typed]
    return Table(schema, frame, typed, variables, [each for table in tables for each in table.doubts])


def frame_of(records: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Return a frame with a row for each record, in which counts stay integers beside empty values."""
    names = dict.fromkeys(name for record in records for name in record)
    return pd.DataFrame({name: _series([record.get(name) for record in records]) for name in names})


def _series(values: list[Any]) -> pd.Series:
    kinds = {type(value) for value in values} - {type(None)}
    are_counts = bool not in kinds and all(issubclass(kind, Integral) for kind in kinds)
    return pd.Series(values, dtype="float64" if not kinds else "Int64" if are_counts else None)


def _inserted(new: Iterable[str], names: list[str]) -> list[str]:
    """Insert new names after the last key of the design."""
    place = max((place + 1 for place, name in enumerate(names) if name in DESIGN_KEYS), default=0)
    return [*names[:place], *new, *names[place:]]
