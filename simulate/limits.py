"""The sizes past which input is refused. docs/limits.md states them."""

from .errors import InputError

COLUMNS = 16_384
SPARSE_COLUMNS, SPARSE_ROW = 100_000, 7  # over F2, where no row has more ones than that
ROWS = 10**7
TRIALS = 10**12
RANKED_TRIALS = 10**7  # in a cell whose quantiles are taken, which holds all its trials in memory
GRID_POINTS = 200_000
DENSE_ENTRIES = 2 * 10**8  # of a float64 matrix: 1.6 GB
PACKED_ENTRIES = 8 * 10**9  # of a matrix of bits: 1 GB
PRIME = 2**31 - 1
PRIME_POWER = 256
PROGRAM_UNKNOWNS = 6_000  # of a linear program for the worst case
COVERS = 64  # the ways to choose one part of each `and` in a rare event
THRESHOLDS = 2_000
FIT_POINTS = 2_000
FIT_PARAMETERS = 10
FIGURE_INCHES = 1.5, 40
PANELS = SERIES = 24
OVERLAYS = 8
FILE_BYTES = 200 * 2**20
YAML_BYTES = 2**20
YAML_DEPTH = 20
YAML_NODES = 100_000
FORMULA_CHARACTERS = 10_000
FORMULA_BITS = 2**18  # a formula's value is below 2 to this power
PRECISION_BITS = 2**20
PRECISION_WORK = 2**28  # a formula's operations, times the bits of each
FORMULA_TERMS = 100_000
ARRAY_OPERATIONS = 10_000  # in a part of a formula that reads arrays, with its sums written out
POOLED_VALUES = 2 * 10**7  # in the distribution of an array's entries


def require_columns(n: int) -> None:
    if n > COLUMNS:
        raise InputError(
            f"n is {n:,}, past the limit of {COLUMNS:,}. "
            f"Only field=F2, for fixed_size or at_most_k with k from 2 to {SPARSE_ROW}, goes up to {SPARSE_COLUMNS:,}"
        )


def require_at_most(what: str, size: float, limit: int) -> None:
    if size > limit:
        raise InputError(f"{what} is {size:,}, past the limit of {limit:,}")
