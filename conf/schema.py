"""What each key means and may hold. A study's YAML file says which keys it takes, and their defaults.

`--help` prints these meanings, and a test holds docs/keys.md to the same words.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from ..simulate import limits
from ..simulate.designs.entries import ENTRIES
from ..simulate.designs.registry import DESIGNS, OWN_KEYS
from ..simulate.fields.registry import FIELDS
from ..simulate.optimize.registry import OPTIMIZERS
from ..simulate.rnnsvd import SOLVERS


@dataclass(frozen=True)
class Key:
    kind: Literal["whole", "real", "name", "text", "flag", "law"]  # a text is not split at its commas
    meaning: str
    many: bool = False  # whether a list is an axis of the grid
    least: float = -math.inf
    most: float = math.inf
    exclusive: bool = False  # whether `least` and `most` themselves are refused
    choices: tuple[str, ...] = ()
    yields: bool = False  # whether a user's variable may take its name. True of new keys, so old commands still work

    @property
    def is_number(self) -> bool:
        return self.kind in ("whole", "real")

    def allows(self, number: Fraction | int) -> bool:
        return self.least < number < self.most if self.exclusive else self.least <= number <= self.most

    @property
    def allowed(self) -> str:
        if math.isinf(self.most):
            return f"at least {self.least}"
        return f"from {self.least:,} to {self.most:,}{' (exclusive)' if self.exclusive else ''}"


KEYS = {
    "objective": Key("name", "a built-in objective, a YAML or data file, or a plug-in", many=True),
    "design": Key("name", f"{', '.join(DESIGNS)}, or a plug-in", many=True),
    "matrix": Key("name", "a plug-in that draws the whole matrix, in place of design", many=True, yields=True),
    "n": Key("whole", "the number of columns, which are the elements", many=True, least=1, most=limits.SPARSE_COLUMNS),
    "p": Key("real", "the probability that an entry is 1; k/n if only k is given", many=True, least=0, most=1),
    "k": Key("whole", "the ones in a row; p·n, rounded, if only p is given", many=True, least=1, most=10**9),
    **{key: Key(own.kind, own.meaning, True, own.least, own.most, yields=True) for key, own in OWN_KEYS.items()},
    "entries": Key("name", ", ".join(ENTRIES), many=True, choices=tuple(ENTRIES), yields=True),
    "field": Key("name", f"{', '.join(FIELDS)}, or Fq for a prime q or a prime power up to 256", many=True),
    "budget": Key("whole", "the most elements to choose", many=True, least=1, most=10**9),
    "noise": Key("real", "the standard deviation of Gaussian noise on the values", many=True, least=0, most=1e100),
    "test_size": Key("whole", "the fresh sets on which a model is tested", True, 1, limits.ROWS, yields=True),
    "test_share": Key("real", "the share of the fresh sets that pmac_factor must cover", True, 0, 1, yields=True),
    "curvature": Key("real", "the most total curvature that f may have", many=True, least=0, most=1, yields=True),
    "margin": Key(
        "real", "by how much a chosen element must outscore any other", many=True, least=0, most=1, yields=True
    ),
    "N": Key("whole", "the number of rows, which are the samples", many=True, least=1, most=limits.ROWS),
    "optimizer": Key("name", f"{', '.join(OPTIMIZERS)}, or a plug-in", many=True),
    "baseline": Key("name", "an optimizer to compare the others with, trial by trial", yields=True),
    "solver": Key("name", " or ".join(SOLVERS), many=True, choices=SOLVERS),
    "device": Key("text", "where lbfgs runs: cpu or cuda"),
    "seed": Key("whole", "decides the random numbers", many=True, least=0, most=2**63 - 1),
    "trials": Key("whole", "the trials of each cell, or the most where a study decides", least=1, most=limits.TRIALS),
    "trial": Key(
        "whole",
        "show only this trial, counted from 0, with any chosen set, and write nothing",
        least=0,
        most=limits.TRIALS,
    ),
    "confidence": Key("real", "the confidence level of each interval", least=0, most=1 - 1e-12, exclusive=True),
    "precision": Key("real", "the half-width at which to stop; relative in threshold and tail", least=1e-9),
    "max_rows": Key("whole", "the most rows that a trial draws", least=1, most=limits.ROWS),
    "causes": Key("flag", "also classify the failures at each given N"),
    "of": Key("text", "what to measure, such as 'P(corank == 1),E(corank)'", many=True, yields=True),
    "quantity": Key("name", "plug-ins that formulas can call by their names", many=True, yields=True),
    "check": Key("text", "an inequality, such as 'P(full_rank) >= 1 - 2**(n-N)'"),
    "vary": Key("text", "the key or variable whose threshold is sought", yields=True),
    "between": Key("text", "low,high: where to search. For N, from 1 to the limit by default", yields=True),
    "fit": Key("text", "laws to fit to the results, such as 'C*n**a'", many=True, yields=True),
    "claim": Key("name", "which claims of the file, or of the built-in ones, to check", many=True),
    "smallest": Key("text", "an unknown constant in check, whose least value is sought"),
    "within": Key("real", "the tolerance of == in check", least=0),
    "element": Key(
        "whole",
        "the element, from 1, that weight, count, mean and estimate are about",
        many=True,
        least=1,
        most=limits.COLUMNS,
    ),
    "strict": Key("flag", "exit with 1 when a claim is refuted"),
    "file": Key("text", "the input file"),
    "format": Key("text", "the file's format, where its extension does not tell"),
    "value": Key("text", "the column of values; the last one by default"),
    "ignore": Key("name", "columns to leave out", many=True),
    "minimize": Key("flag", "choose the elements that lower the value"),
    "preset": Key("name", "full, or quick to apply the quick keys of each entry", choices=("full", "quick")),
    "jobs": Key("whole", "the number of worker processes; one for each core by default", least=1, most=1024),
    "backend": Key("name", "loky (this machine) or dask", choices=("loky", "dask")),
    "scheduler": Key("text", "the address of a running Dask scheduler"),
    "shard": Key("text", "i/m: run the i-th of m parts of the trials, and write no tables"),
    "out": Key("text", "the folder of results; outputs/<study> by default"),
}


VARIABLE = Key("real", "a variable of your own", many=True)

# These shape a study's main figure and table. They never cause a trial.
LAYOUT_KEYS = {
    "figure.of": "which of the study's figures to shape, if not its first",
    "figure.x": "a key, a variable or a formula for the horizontal axis",
    "figure.y": "a second one, for the vertical axis: the figure becomes a heat map of the estimate",
    "figure.series": "the keys whose values each get a colour",
    "figure.panels": "the keys whose values each get a panel",
    "figure.overlay": "formulas in x and the keys, drawn as smooth lines",
    "figure.bounds": "false leaves out the built-in exact values and bounds",
    "figure.xlim": "low,high: the ends of the horizontal axis. none leaves an end open",
    "figure.ylim": "low,high: the ends of the vertical axis",
    "figure.xlabel": "the label of the horizontal axis, with mathematics between dollar signs",
    "figure.ylabel": "the label of the vertical axis",
    "figure.title": "the title. An empty one leaves it out",
    "figure.labels": "the legend's texts, in order: the series, and then the overlays. An empty one is left out",
    "figure.log": "the logarithmic axes: x, y, xy or none",
    "figure.width": "the exact width in inches",
    "figure.height": "the exact height in inches",
    "figure.style": "a matplotlib style or style file, laid over learnopt's",
    "table.of": "which of the study's tables to shape, if not its first",
    "table.columns": "the columns of its .tex file. The CSV file stays whole",
    "table.pivot": "a key whose values become columns",
    "table.width": "the inches that the .tex table must fit",
}
