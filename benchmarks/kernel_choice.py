"""Times the special rank kernels beside the general ones. simulate/fields/choice.py has the sizes at which they win.

Run `.venv/bin/python benchmarks/kernel_choice.py`. Each entry is the general kernel's time over the special one's.
"""

import math
from functools import partial
from unittest.mock import patch

from rank import ROUNDS, markdown, seconds, trials_in

from learnopt.simulate import limits
from learnopt.simulate.designs.design import Design
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.fields import choice
from learnopt.simulate.fields.registry import FIELDS
from learnopt.simulate.quantities.rank import RowsNeeded


def gain(design: Design, field: str, **special: object) -> str:
    def each(**sizes: object) -> float:
        experiment = RowsNeeded(design, FIELDS[field], min(limits.ROWS, 30 * design.n), 0)
        with patch.multiple(choice, **{"SIDE_BY_SIDE_COLUMNS": 0, "PEELED_COLUMNS": {}} | sizes):
            count = trials_in(0.05, experiment)
            return min(seconds(partial(experiment.run, range(count))) for _ in range(ROUNDS)) / count

    return f"{each() / each(**special):.2f}"


def peeling(field: str) -> str:
    sizes = [2**power for power in range(6, 14)]
    rows = [
        [k, *(gain(make_design("fixed_size", n, k=k), field, PEELED_COLUMNS={k: 3 * k}) for n in sizes)]
        for k in choice.PEELED_COLUMNS
        if k % 2 or field == "F2"
    ]
    return markdown(rows, ["k", *map(str, sizes)])


def side_by_side() -> str:
    sizes = 2, 4, 8, 12, 16, 20, 24, 32, 48
    rows = [
        [p, *(gain(make_design("bernoulli", n, p=p), "R", SIDE_BY_SIDE_COLUMNS=math.inf) for n in sizes)]
        for p in (0.1, 0.25, 0.5)
    ]
    return markdown(rows, ["p", *map(str, sizes)])


if __name__ == "__main__":
    print("Side by side over R, by n\n", side_by_side(), sep="\n", flush=True)
    for field in "F2", "R":
        print(f"\nPeeling over {field}, by n\n", peeling(field), sep="\n", flush=True)
