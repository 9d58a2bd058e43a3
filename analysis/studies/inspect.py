"""study=inspect: the exact ranks of one matrix, a kernel vector where its columns are dependent, and its RNNSVD.

A trial of real entries has no exact rank, and shows its extreme singular values instead.
"""

import io
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import cast

import numpy as np
import pandas as pd

from ...simulate import limits
from ...simulate.designs.entry_kind import EntryKind
from ...simulate.designs.registry import DESIGN_KEYS
from ...simulate.errors import InputError
from ...simulate.fields.matrix import kernel_vector, rank
from ...simulate.fields.registry import find_field
from ...simulate.files import Given
from ...simulate.process_state import one_thread
from ...simulate.quantities.registry import QUANTITIES
from ...simulate.quantities.stack import OfMatrix, Stack
from ...simulate.rnnsvd.fit import Factors, fit
from ...simulate.rnnsvd.trials import Fits
from ..config.axes import number
from ..config.grid import make_grid
from ..config.point import Point
from ..config.settings import Settings, defaults
from ..output.figures.factors import factors_plot
from ..output.outline import PICTURE, Outline
from ..output.result import Result
from ..output.tables.columns import Column, Role, Schema, results
from ..output.tables.rows import Row
from ..output.tables.table import Table
from ..plan import Plan
from ..readers.common import ENTRIES, numbers_to, what_was_read
from ..readers.matrices import Matrix, read_matrix

FIT_SIDE, FIT_ENTRIES = 128, 2**16  # of min(N, n) and of N·n, past which a fit takes more than seconds
TRIAL_KEYS = *DESIGN_KEYS, "matrix", "N", "trial"
TERMS = 12  # of a dependency that is written out

Fitter = Callable[[], Factors]
# A matrix, the names of the fields, the way to its RNNSVD, and what is shown in place of ranks.
Inspected = tuple[Matrix, list[str], Fitter | None, dict[str, float | None]]


@one_thread()  # it computes as it plans
def plan(settings: Settings) -> Plan:
    matrix, fields, fitted, shown = _trial(settings) if settings["file"] is None else _file(settings)
    ranks = results("rows", "columns", *(f"rank_{field}" for field in fields), *shown)
    schemas = {
        "inspect": Schema([*ranks, Column("rnnsvd_error", label="RNNSVD error")]),
        "kernel": Schema([Column("column", Role.KEY), *results(*fields)]),
    }
    outline = Outline(schemas, {"factors": PICTURE})
    return Plan([], lambda store, counts: _inspect((matrix, fields, fitted, shown), schemas), outline)


def _file(settings: Settings) -> Inspected:
    if given := [key for key in settings.given if key in TRIAL_KEYS or key not in defaults(settings.study)]:
        raise InputError(f"give either file= or the keys of a trial, not file= with {given[0]}=")
    matrix = read_matrix(settings["file"], settings["format"], settings["ignore"] or ())
    (N, n), seed = matrix.A.shape, number("seed", settings["seed"])
    read = what_was_read(settings["file"], f"a matrix of {N:,} rows and {n:,} columns", *matrix.notes)
    fields = [find_field(name).name for name in settings["field"]]
    noted = matrix._replace(notes=(read, *(() if isinstance(settings["file"], Given) else _other_readings(matrix))))
    return noted, fields, lambda: fit(matrix.A.astype(float), seed=seed), {}


def _other_readings(matrix: Matrix) -> Iterator[str]:
    """Warn where a file may be a list of edges or entries, or may number its rows or columns: those read too."""
    A, (N, n) = matrix.A, matrix.A.shape
    if n == 2 and A.max() > 1:
        yield "The file is read as a matrix of two columns, not as a list of edges."
    if n == 3 and N > 2 and A[:, :2].min() >= 0 and A[:, :2].max() > 1:
        yield "The file is read as a matrix of three columns, not as triplets, which need the banner of Matrix Market."
    if n > 1 and N > 2 and any((A[:, 0] == np.arange(start, start + N)).all() for start in (0, 1)):
        yield f"The first column counts the rows, but is read as data: ignore={matrix.names[0]} leaves it out."
    if n > 1 and N > 1 and A[0, -1] > 1 and any((A[0] == np.arange(start, start + n)).all() for start in (0, 1)):
        yield "The first row counts the columns, but is read as data: a header needs words."


def _trial(settings: Settings) -> Inspected:
    if given := [key for key in ("format", "ignore") if key in settings.given]:
        raise InputError(f"{given[0]}= needs file=")
    points = make_grid(settings).points
    point, fields = points[0], [point["field"].name for point in points]
    if len(set(fields)) < len(fields) or any(other.design != point.design for other in points):
        raise InputError("study=inspect shows one matrix: give one value for each key, not a list")
    design, N, seed, trial = point.design, point["N"], point["seed"], point["trial"]
    design.check_rows(N)
    limits.require_at_most("N·n", N * design.n, ENTRIES)
    note = f"This is trial {trial} of {design.description} seed={seed}."
    matrix = Matrix(design.matrix(seed, trial, N), numbers_to(design.n), (note,))
    is_real = design.entry_kind is not EntryKind.ELEMENTS
    fitted = (lambda: Fits(design, N, "projected", seed).fitted(trial)[1]) if is_real else None
    if matrix.A.dtype.kind != "f":
        return matrix, fields, fitted, {}
    if "field" in settings.given and any(each["field"].characteristic for each in points):
        raise InputError(f"this trial of {design.name} has real entries, which have no rank over a finite field")
    return matrix, [], fitted, dict(_extreme_singular_values(point, Stack.holding(matrix.A[None], design)))


def _extreme_singular_values(point: Point, stack: Stack) -> Iterator[tuple[str, float | None]]:
    for name in "sigma_min", "sigma_max":
        quantity = cast(OfMatrix, QUANTITIES[name])
        stored = quantity.columns(stack)
        is_in_doubt = quantity.is_coarse(point, quantity.rounding(point, stored[name], stored), stored).item()
        yield name, None if is_in_doubt else stored[name].item()


def _inspect(inspected: Inspected, schemas: dict[str, Schema]) -> Result:
    matrix, fields, fitted, shown = inspected
    A, names, (N, n) = matrix.A, matrix.names, matrix.A.shape
    ranks = {field: rank(A, field) for field in fields}
    vectors = {field: vector for field in fields if ranks[field] < n and (vector := kernel_vector(A, field))}
    notes = [*(_dependency(field, ranks[field] == n, vectors.get(field), names) for field in fields), *matrix.notes]
    row = Row({"rows": N, "columns": n}) | {f"rank_{field}": ranks[field] for field in fields} | shown

    factors, plots, files = None, [], {}
    if fitted is None:
        notes.append("Skipped the RNNSVD fit: the entries are no real numbers.")
    elif reason := _why_not_fitted(matrix):
        notes.append(f"Skipped the RNNSVD fit: {reason}.")
    else:
        factors = fitted()
        plots.append(factors_plot(A.astype(float), factors))
        files["factors.npz"] = _saved(factors)
        notes.append("The RNNSVD's factors U, S and Vh are in factors.npz.")
        notes += [] if factors.converged else ["The fit stopped at its limit of iterations, before it converged."]
    tables = {"inspect": Table.of(schemas["inspect"], [row | {"rnnsvd_error": factors.error if factors else None}])}
    if vectors:
        frame = pd.DataFrame({"column": names} | {field: _exact(vector) for field, vector in vectors.items()})
        tables["kernel"] = Table.of_frame(schemas["kernel"], frame)
    return Result(tables, plots, notes, {"inspect": tables["inspect"]}, files)


def _dependency(field: str, independent: bool, vector: list[int] | None, names: tuple[str, ...]) -> str:
    if vector is None:
        return f"Over {field} the columns are {'independent' if independent else 'dependent'}."
    terms = [(value, name) for value, name in zip(vector, names, strict=True) if value]
    if len(terms) > TERMS or max(map(abs, vector)) >= 10**9:
        return f"Over {field} the columns are dependent: the table kernel has a vector that combines {len(terms):,}."
    written = " ".join(
        f"{'-' if value < 0 else '+'} {'' if abs(value) == 1 else abs(value)}[{name}]" for value, name in terms
    )
    equation = f"{written.removeprefix('+ ')} = 0"
    return f"Over {field} the columns are dependent: {equation}. The table kernel has this vector."


def _exact(vector: list[int]) -> pd.Series:
    """Store large integers as Decimals, since pandas may round them and Python refuses to print them."""
    return pd.Series(vector if max(map(abs, vector)) < 2**63 else list(map(Decimal, vector)))


def _why_not_fitted(matrix: Matrix) -> str | None:
    A = matrix.A
    if min(A.shape) > FIT_SIDE or A.size > FIT_ENTRIES:
        return f"it takes matrices with at most {FIT_SIDE} rows or {FIT_SIDE} columns, and {FIT_ENTRIES:,} entries"
    return "it takes entries up to 1e100" if max(int(A.max()), -int(A.min())) > 10**100 else None


def _saved(factors: Factors) -> bytes:
    file = io.BytesIO()
    np.savez(file, U=factors.U, S=factors.S, Vh=factors.Vh)
    return file.getvalue()
