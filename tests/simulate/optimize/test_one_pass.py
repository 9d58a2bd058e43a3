"""Averages from one pass over the rows have the bits of those from the whole matrix."""

import tracemalloc

import numpy as np
import pytest

from learnopt.analysis.config.objectives import load_objective
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.optimize.trials import Optimize

Ns = 1, 7, 129, 1000, 16_385, 50_001


@pytest.mark.parametrize("optimizer", ["average_weight", "mean_difference", "centred_average"])
@pytest.mark.parametrize("noise", [0.0, 0.3])
@pytest.mark.parametrize("name", ["uniform", "pareto", "sparse", "square_root", "karate", "les_miserables_facilities"])
def test_every_N_is_as_if_it_had_been_run_alone(name, noise, optimizer):
    objective = load_objective(name)
    for design in make_design("bernoulli", objective.n or 70, p=0.2), make_design("fixed_size", objective.n or 9, k=3):
        first, *others = every = [Optimize(objective, design, N, 3, noise, optimizer, 5) for N in reversed(Ns)]
        assert len({each.pass_identity for each in every}) == 1
        for experiment, columns in zip(every, first.run_with(others, range(2, 4)), strict=True):
            np.testing.assert_equal(columns, experiment.run(range(2, 4)))


def test_memory_does_not_grow_with_N():
    design = make_design("fixed_size", 64, k=8)
    peaks = []
    for N in 10**5, 10**5, 4 * 10**6:  # the first may compile
        tracemalloc.start()
        Optimize(load_objective("uniform"), design, N, 8, 0.0, "average_weight", 0).run_with([], range(1))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 2 * peaks[1]
