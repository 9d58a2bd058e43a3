"""A formula in arrays, once its names have values: a list of steps that gives the columns of some trials."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...errors import prefix_errors
from ...kernels import Array
from ..floats import Floats
from .enclosure import Enclosure
from .table import ARRAY_OPERATIONS, carry_out

CACHED_ENTRIES = 2**18, 2**22  # that are computed at once: in the largest array, and in all together
BYTES_AN_ENTRY = 32  # its value, its size, its error and one more while it is computed


class Step(NamedTuple):
    operation: str
    operands: tuple[int, ...]  # places in the list of the given arrays and the results of earlier steps
    options: tuple[Any, ...] = ()


@dataclass(frozen=True)
class ArrayProgram:
    """The steps hold the values of the formula's names, so they are its identity, however it was spelt."""

    arrays: tuple[str, ...]
    steps: tuple[Step, ...]
    rounding: float  # the relative error of the given arrays
    shapes: tuple[tuple[int, ...], ...] = field(compare=False)  # of the given arrays, and of each step's result
    labels: dict[str, str] = field(compare=False)
    notes: tuple[str, ...] = field(compare=False)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.shapes[-1]

    @property
    def memory(self) -> float:
        return BYTES_AN_ENTRY * sum(map(math.prod, self.shapes))

    @property
    def seconds(self) -> float:
        """Estimate a trial's time."""
        read = [(ARRAY_OPERATIONS[step.operation], self.shapes[at]) for step in self.steps for at in step.operands]
        return 1e-9 * sum(math.prod(x) * (3 + each.cost * (50 + min(x, default=0) / 10)) for each, x in read)

    def columns(self, arrays: Mapping[str, Array], is_whole: Any = False) -> dict[str, Array]:
        """Return each trial's `value`, and a `radius` that bounds its error. `is_whole` marks the trials of integers.

        Where the formula gives an array, the value is the mean of its entries, and the column `pooled` has them all.
        """
        sizes, trials = [math.prod(shape) for shape in self.shapes], len(arrays[self.arrays[0]])
        count = max(1, min(CACHED_ENTRIES[0] // max(sizes), CACHED_ENTRIES[1] // sum(sizes)))
        values, radius, entries = np.empty(trials), np.empty(trials), np.empty((trials, sizes[-1]))
        for unit in 0, 1:
            places = np.flatnonzero(np.broadcast_to(is_whole, trials) == unit)
            for start in range(0, len(places), count):
                some = slice(start, start + count) if len(places) == trials else places[start : start + count]
                result = self._result([self._given(arrays[name][some], unit) for name in self.arrays])
                if self.shape:
                    entries[some] = Floats(*_settled(result)).resolved.reshape(len(result.values), -1)
                    result = carry_out("mean", [result], ())
                values[some], radius[some] = _settled(result)
        return {"value": values, "radius": radius} | ({"pooled": np.fromiter(entries, object)} if self.shape else {})

    def _given(self, array: Array, unit: int) -> Enclosure:
        values = np.ascontiguousarray(array, float)
        if self.rounding:
            return Enclosure(values, relative=self.rounding)
        return Enclosure(values, unit=unit, largest=max(float(array.max()), -float(array.min())))

    def _result(self, given: list[Enclosure]) -> Enclosure:
        """Each array is let go after its last use, so that the next can take its place in the cache."""
        results = dict(enumerate(given))
        last_uses = {operand: place for place, step in enumerate(self.steps, len(given)) for operand in step.operands}
        with prefix_errors(f"in {self.labels['formula']}"):
            for place, (name, operands, options) in enumerate(self.steps, len(given)):
                results[place] = carry_out(name, [results[operand] for operand in operands], options)
                for operand in {each for each in operands if last_uses[each] == place}:
                    del results[operand]
        return results[place]


def _settled(x: Enclosure) -> tuple[Array, Array]:
    """Return the values, with NaN for the unknown, and their radii raised to powers of 2, which take little room."""
    with np.errstate(all="ignore"):
        radius = x.radius
        is_known = np.isfinite(x.values + radius)
        raised = np.ldexp(1.0, np.frexp(radius)[1])
    return np.where(is_known, x.values + 0.0, np.nan), np.where(is_known & (radius > 0), raised, 0.0)
