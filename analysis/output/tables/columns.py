"""How a study declares the columns of a table. All its forms, and the checks of a user's keys, follow from that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, Literal, Self

from ....conf.schema import KEYS


class Role(Enum):
    KEY = auto()  # it says what a row is about
    TRIALS = auto()  # it counts the trials that ran, or that were cut off
    ESTIMATE = auto()
    END = auto()  # of an estimate's interval
    EXACT = auto()
    LOWER_BOUND = auto()
    UPPER_BOUND = auto()
    RESULT = auto()  # any other number or text that a study found
    REMARK = auto()  # where it has a text, a number of the row must not be quoted without that
    RELIABLE = auto()  # where it is false, the row's first estimate must not be quoted at all
    DRAWN = auto()  # only a figure reads it


@dataclass(frozen=True)
class Column:
    name: str
    role: Role = Role.RESULT
    label: str = ""  # its header in LaTeX, where its name would not do
    ends: tuple[str, ...] = ()  # the names of an estimate's lower and upper end
    interval: Literal["hidden", "brackets", "columns"] = "hidden"  # how the terminal shows those
    is_optional: bool = False  # a table has it only if the run uses this key
    is_kept: bool = False  # it stays a column even if it has one value in every row
    is_essential: bool = False  # LaTeX prints it even if the table is too wide
    names_rows: bool = False  # like a key, it gets the digits that tell its values apart
    is_formula: bool = False  # its texts are typeset as mathematics
    is_logarithm: bool = False  # its digits are counted from the decimal point


@dataclass(frozen=True)
class Schema:
    """The columns that a table may have. Each estimate brings its ends with it, and a run adds the user's variables."""

    main: Sequence[Column]  # for the terminal and LaTeX, in order. A narrow page drops the last results first
    details: Sequence[Column] = ()  # for the CSV file and the report, or if the user asks for them
    most_rows: int = 30  # the terminal thins a longer table
    sorts_keys: bool = False  # whether the CSV file starts with the grid's keys, in whatever order the rows have them
    has_every_cell: bool = True  # whether each cell of the grid has rows of its own
    has_remarks_in_notes: bool = False  # if not, the terminal quotes one below the table

    @cached_property
    def columns(self) -> dict[str, Column]:
        declared = [*self.main, *self.details]
        ends = [
            Column(end, Role.END, END_LABELS.get(end, ""), is_logarithm=column.is_logarithm)
            for column in declared
            for end in column.ends
        ]
        return {column.name: column for column in (*declared, *ends)}

    def with_details(self, columns: Iterable[Column]) -> Self:
        return replace(self, details=[*self.details, *(each for each in columns if each.name not in self.columns)])


def grid_keys(*names: str) -> list[Column]:
    return [Column(name, Role.KEY, is_optional=True, is_formula=name in TYPESET_KEYS) for name in names]


def results(*names: str) -> list[Column]:
    return [Column(name) for name in names]


def estimate(name: str, prefix: str | None = None, **options: Any) -> Column:
    """Declare an estimate whose ends are named as `Interval.columns(name, prefix)` names them."""
    return Column(name, Role.ESTIMATE, ends=(f"{prefix or name}_low", f"{prefix or name}_high"), **options)


def logarithm(name: str, role: Role, label: str = "", **options: Any) -> Column:
    return Column(f"log10_{name}", role, rf"$\log_{{10}}$ {label or name}", is_logarithm=True, **options)


END_LABELS = {"ci_low": "lower end", "ci_high": "upper end"}
TYPESET_KEYS = "n", "p", "k", "N", "sizes", "budget", "noise"
# The keys that a grid can sweep, apart from those that say what is asked of it.
QUESTION_KEYS = [key for key in KEYS if KEYS[key].many and key not in ("of", "fit", "quantity")]

# The columns that several studies have.
QUESTION = [*grid_keys(*QUESTION_KEYS), Column("of", Role.KEY, "measurement", is_optional=True, is_formula=True)]
TRIALS, REMARK = Column("trials", Role.TRIALS), Column("remark", Role.REMARK)
MAIN_ESTIMATE, EXACT_VALUE = estimate("estimate", "ci", interval="columns"), Column("exact", Role.EXACT)
CELLS = Schema([*QUESTION, *grid_keys("quantity")])  # for rows that have keys alone
