"""The worst function that was found, as an objective file and in words."""

import json
from dataclasses import dataclass

import numpy as np

from ....simulate.kernels import Array
from ....simulate.worst_case.program import GROUPS, Program


@dataclass(frozen=True)
class WorstFunction:
    program: Program
    f: Array  # whole numbers, over the program's grid

    @property
    def description(self) -> list[str]:
        program, f = self.program, self.f / self.program.optimum_of(self.f)
        lines = [
            f"With the best set worth 1, the chosen set is worth {f[program.chosen]:.3g} and all elements {f[-1]:.3g}."
        ]
        for group, step in zip(program.groups, program.singletons, strict=True):
            size, worth = program.sizes[group], f"one is worth {f[step]:.3g} alone"
            together = f", all together {f[size * step]:.3g}," if size > 1 else ""
            last = f"added to all other elements one gains {round(f[-1] - f[-1 - step], 9):.3g}"
            lines.append(f"{size} {GROUPS[group]}: {worth}{together} and {last}.")
        return lines

    def as_yaml(self, heading: str) -> str:
        sizes = [size for size in self.program.sizes if size]
        values = np.reshape(self.f, [size + 1 for size in sizes]).tolist()
        unit = f"In the table below, the best set is worth {self.program.optimum_of(self.f)}."
        lines = [f"# {line}" for line in (heading, *self.description, unit)]
        lines += ["kind: groups", f"sizes: {sizes}", "values:", *(f"  - {json.dumps(inner)}" for inner in values)]
        return "\n".join(lines) + "\n"
