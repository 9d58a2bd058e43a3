import itertools
import math
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from learnopt.analysis import run
from learnopt.analysis.estimation.sample import Sample
from learnopt.analysis.output.figures.factors import factors_plot
from learnopt.analysis.output.figures.page import files_of
from learnopt.simulate import sample
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.rnnsvd.fit import fit
from learnopt.simulate.rnnsvd.trials import Fits, entropy, error_bound, permutation_distance

WITH_TORCH = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="torch is not installed")]


@pytest.mark.usefixtures("undrawn")
def test_the_table_summarises_the_stored_trials(tmp_path):
    result = run("rnnsvd", n=6, N=[6, 18], trials=30, jobs=1, out=tmp_path)
    stored = pd.read_parquet(tmp_path / "trials" / "rnnsvd").sort_values("trial")
    table = result.tables["rnnsvd"].set_index("N")
    for N, trials in stored.groupby("N"):
        row, errors = table.loc[N], trials["error"]
        matrices = [sample("bernoulli", 6, N, trial=trial) for trial in range(30)]
        assert trials["rank"].tolist() == [np.linalg.matrix_rank(A) for A in matrices]
        assert (errors >= trials["error_bound"]).all()
        _, low, high = Sample.of(errors.to_numpy()).average(0.95, 0, 1)
        exact = stats.binomtest(int((errors < 1e-6).sum()), 30)
        expected = {"error": errors.mean(), "ci_low": low, "ci_high": high, "median_error": errors.median()}
        expected |= {"exact_fits": exact.statistic, "exact_fits_low": exact.proportion_ci().low}
        expected |= {name: trials[name].mean() for name in ("error_bound", "entropy", "permutation_distance", "rank")}
        assert row[list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)
    assert table.loc[6, "error_bound"] == 0 < table.loc[18, "error_bound"]
    assert table["permutation_distance"].isna().tolist() == [False, True]
    assert [plot.name for plot in result.plots] == ["error", "exact_fits", "entropy", "factors"]


@pytest.mark.parametrize(("solver", "n", "count"), [("projected", 8, 5), pytest.param("lbfgs", 2, 2, marks=WITH_TORCH)])
def test_a_trial_does_not_depend_on_its_block(solver, n, count):
    experiment = Fits(make_design("bernoulli", n), n + 1, solver, 0)
    together, alone = experiment.run(range(count)), experiment.run(range(count - 1, count))
    for name, values in together.items():
        np.testing.assert_array_equal(values[-1:], alone[name])


def test_a_regular_matrix_shows_its_closed_forms():
    shown = Fits(make_design("regular_digraph", 12, k=3), 12, "projected", 0).trial(0)
    assert shown["error"] < 1e-12
    assert shown["entropy"] == pytest.approx(math.log(3))
    assert shown["permutation_distance"] == pytest.approx(math.sqrt(2 / 3))


@pytest.mark.slow
def test_the_default_solver_does_not_load_torch(tmp_path):
    code = f"import sys; from learnopt.analysis import run; run('rnnsvd', n=4, trial=1, out={str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        pytest.param({"solver": "lbfgs", "device": "cuda:99"}, "not available", marks=WITH_TORCH),
        pytest.param({"solver": "lbfgs", "device": "banana"}, "device must be", marks=WITH_TORCH),
        pytest.param({"device": "cuda:99"}, "device", marks=WITH_TORCH),
        ({"solver": "svd"}, "solver"),
        ({"n": 4096}, "limit"),
        ({"design": "regular_graph", "k": 2, "N": "2*n"}, "square"),
    ],
)
def test_bad_keys_are_refused_before_any_trial(tmp_path, keys, cause):
    with pytest.raises(ValueError, match=cause):
        run("rnnsvd", out=tmp_path, **keys)
    assert not list(tmp_path.iterdir())


def test_the_bound_is_attained_by_one_column():
    A = np.array([[1.0], [0], [1], [1]])
    assert error_bound(A) == pytest.approx(0.5)
    assert fit(A).error == pytest.approx(0.5)


def test_the_bound_is_zero_where_rows_have_equal_sums_or_are_few():
    assert error_bound(sample("fixed_size", 8, 40, k=3)) == 0
    assert error_bound(sample("bernoulli", 8, 8)) == error_bound(np.zeros((4, 2))) == 0


def test_entropy_and_distance_agree_with_their_definitions():
    U = fit(sample("bernoulli", 5, 5)).U
    nearest = min(np.linalg.norm(U - np.eye(5)[list(order)]) for order in itertools.permutations(range(5)))
    assert permutation_distance(U) == pytest.approx(nearest / math.sqrt(5))
    assert entropy(U) == pytest.approx(stats.entropy(U).mean())


@pytest.mark.parametrize("A", [np.zeros((2, 2)), np.array([[1.0, -2, 3]])], ids=["zero", "signed"])
@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_degenerate_matrices_have_a_picture(A):
    assert files_of(factors_plot(A, fit(A)))["png"].startswith(b"\x89PNG")
