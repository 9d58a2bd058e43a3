import flint
import numpy as np
import pytest

from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.fields.binary import F2
from learnopt.simulate.fields.registry import FIELDS
from learnopt.simulate.kernels.bits import unpack
from learnopt.simulate.quantities.causes import CAUSES, Causes

CELLS = [
    (make_design("bernoulli", 1, p=0.3), 2),
    (make_design("bernoulli", 6, p=0.5), 4),
    (make_design("bernoulli", 6, p=0.3), 8),
    (make_design("bernoulli", 8, p=0.8), 12),
    (make_design("bernoulli", 64, p=0.06), 68),
    (make_design("bernoulli", 65, p=0.97), 130),
    (make_design("fixed_size", 7, k=2), 9),
    (make_design("fixed_size", 70, k=4), 80),
    (make_design("at_most_k", 9, k=3), 12),
    (make_design("regular_graph", 10, k=4), 10),
    (make_design("regular_digraph", 10, k=3), 10),
]


def classify(A, field):
    n = A.shape[1]
    if (flint.fmpz_mat(A.tolist()) if field == "R" else flint.nmod_mat(A.tolist(), 2)).rank() == n:
        return "none"
    if len({row.tobytes() for row in A if row.any()}) < n:
        return "few_rows"
    if not A.any(axis=0).all():
        return "zero_column"
    if len({column.tobytes() for column in A.T}) < n:
        return "equal_columns"
    return "parity" if field == "F2" and not (A.sum(axis=1) % 2).any() else "other"


@pytest.mark.parametrize(("field", "absent"), [("F2", set()), ("R", {"parity"})])
def test_causes_agree_with_a_plain_classification(field, absent):
    seen, numbers = set(), range(500, 620)
    for design, N in CELLS:
        causes = Causes(design, FIELDS[field], N, 3).run(numbers)["cause"]
        expected = [classify(unpack(design.draw(3, trial, N), design.n, np.uint8), field) for trial in numbers]
        assert causes.dtype == np.int8
        assert [CAUSES[cause] for cause in causes] == expected, design
        seen |= set(expected)
    assert seen == set(CAUSES) - absent


@pytest.mark.parametrize(("design", "N"), [CELLS[2], CELLS[-1]])
def test_trials_run_alone_have_the_same_causes(design, N):
    experiment = Causes(design, F2, N, 0)
    alone = [experiment.run(range(trial, trial + 1))["cause"][0] for trial in range(60)]
    assert alone == experiment.run(range(60))["cause"].tolist()
