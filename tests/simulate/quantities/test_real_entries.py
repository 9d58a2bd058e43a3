"""Quantities of real matrices against LAPACK and FLINT, and the fast logarithm of a determinant."""

import math
import shutil
import zlib
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import flint
import numpy as np
import pandas as pd
import pytest

from learnopt.analysis import run
from learnopt.simulate import sample
from learnopt.simulate.designs.entries import ENTRIES
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.quantities.registry import QUANTITIES
from learnopt.simulate.quantities.stack import Stack

pytestmark = pytest.mark.usefixtures("undrawn")

PLUGINS = """
import numpy as np
def uniform(rng, count, n, p, k):
    return rng.uniform(-1, 1, (count, n))
def thin(rng, N, n):
    return rng.normal(size=(N, 2)) @ rng.normal(size=(2, n))
def mixed(rng, N, n):
    return rng.integers(0, 2, (N, n)) / rng.choice([1, 3])
def constant(rng, N, n, df=7):
    return np.full((N, n), df)
"""


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(PLUGINS)


def drawn(entries, N, n, trials, p=1, **keys):
    return Stack(ENTRIES[entries](make_design("bernoulli", n, p), None, **keys), N, 5, np.arange(trials))


def with_radius(name, stack):
    class Cell(SimpleNamespace):
        def __getitem__(self, key):
            return getattr(self, key)

    stored = QUANTITIES[name].columns(stack)
    return stored[name], QUANTITIES[name].rounding(Cell(design=stack.design, N=stack.N), stored[name], stored)


def rational(A):
    return flint.fmpq_mat(*A.shape, [flint.fmpq(*Fraction(x).as_integer_ratio()) for x in A.ravel().tolist()])


def log_of(x):
    return math.log(abs(int(x.p))) - math.log(int(x.q)) if x else -math.inf


@pytest.mark.parametrize("law", [{"entries": "gaussian"}, {"entries": "student", "df": 2.01}])
@pytest.mark.parametrize(("N", "n", "trials"), [(1, 1, 50), (4, 4, 4000), (32, 16, 1000), (3, 9, 300), (70, 70, 40)])
def test_singular_values_are_lapacks_within_their_radii(law, N, n, trials):
    stack = drawn(N=N, n=n, trials=trials, **law)
    descending = np.linalg.svd(stack.floats, compute_uv=False)
    for name, expected in ("sigma_min", descending[:, -1] * (n <= N)), ("sigma_max", descending[:, 0]):
        values, radii = with_radius(name, stack)
        assert (abs(values - expected) <= radii).all()
        assert (radii <= 1e-6 * descending[:, 0]).all()
    values, radii = with_radius("sigma_random", stack)
    assert (abs(descending - values[:, None]).min(axis=1) <= radii).all()
    values, radii = with_radius("deviation", stack)
    expected = np.linalg.norm(stack.floats.transpose(0, 2, 1) @ stack.floats / N - np.eye(n), 2, axis=(1, 2))
    assert (abs(values - expected) <= radii).all()


@pytest.mark.parametrize("scale", [1e-90, 1, 1e90])
def test_repeated_tiny_and_zero_singular_values_are_within_their_radii(scale):
    rng = np.random.default_rng(0)
    U, V = np.linalg.qr(rng.normal(size=(2, 1500, 6, 6)))[0]
    chosen = scale * rng.choice([0, 1e-12, 1e-6, 3e-4, 1, 1], (1500, 6))
    stack = Stack.holding(U * chosen[:, None] @ V, make_design("sphere", 6))
    for name, expected in ("sigma_min", chosen.min(axis=1)), ("sigma_max", chosen.max(axis=1)):
        values, radii = with_radius(name, stack)
        assert (abs(values - expected) <= radii).all()
    values, radii = with_radius("log_det", stack)
    is_known = np.isfinite(values)
    assert chosen[is_known].all()
    assert is_known[chosen.min(axis=1) >= 1e-6 * scale].all()
    assert (abs(values[is_known] - np.log(chosen[is_known]).sum(axis=1)) <= radii[is_known]).all()


def test_a_sparse_gaussian_matrix_is_singular_where_its_exact_determinant_is_zero(tables):
    stack = replace(drawn("gaussian", 6, 6, 400, p=0.4), seed=0)
    exact = np.array([log_of(rational(A).det()) for A in stack.matrices])
    is_regular = np.isfinite(exact)
    assert (stack.matrices.any(axis=1).all(axis=1) & stack.matrices.any(axis=2).all(axis=1) & ~is_regular).any()
    assert np.array_equal(QUANTITIES["sigma_min"].of(stack) > 0, is_regular)
    np.testing.assert_allclose(QUANTITIES["log_det"].of(stack), exact, atol=1e-9)
    of = ["P(sigma_min > 0)", "P(log_det > -1000)"]
    found = tables("measure", of=of, entries="gaussian", n=6, p=0.4, trials=400)["measure"]
    assert found["estimate"].tolist() == [is_regular.mean()] * 2


@pytest.mark.parametrize("entries", ["binary", "signs"])
@pytest.mark.parametrize(
    ("n", "p", "trials"), [(1, 0.5, 9), (5, 0.5, 500), (26, 0.5, 200), (64, 0.5, 40), (60, 0.07, 60)]
)
def test_the_logarithm_is_that_of_the_exact_determinant(entries, n, p, trials):
    stack = drawn(entries, n, n, trials, p)
    exact = np.array([log_of(flint.fmpq(flint.fmpz_mat(A.tolist()).det())) for A in stack.matrices])
    values, radii = with_radius("log_det", stack)
    is_regular = np.isfinite(exact)
    assert np.array_equal(values == -math.inf, ~is_regular)
    assert (abs(values[is_regular] - exact[is_regular]) <= radii[is_regular] / 10).all()


def test_an_ill_conditioned_matrix_of_integers_has_its_exact_logarithm():
    """Elimination in floats gives 0 for the first, and a large determinant for the second."""
    big = 2**40
    A = [[[big + 1, big], [big, big - 1]], [[3 * (big + 1), 3 * big + 6], [7 * (big + 1), 7 * big + 14]]]
    found = run("measure", matrix=lambda rng, N, n: A[0], of="E(log_det)", n=2, trial=0).tables
    assert next(iter(found.values()))["log_det"].tolist() == [0]
    found = run("measure", matrix=lambda rng, N, n: A[1], of="E(log_det)", n=2, trial=0).tables
    assert next(iter(found.values()))["log_det"].tolist() == [-math.inf]


def test_the_logarithm_goes_on_where_the_released_determinants_end(root, tmp_path):
    shutil.copytree(root / "tests/pinned/trials/determinant", tmp_path / "trials/determinant")
    found = run("measure", of="E(log_det)", n=4, trials=150, out=tmp_path, jobs=1).trials()["log_det"]
    assert min(int(path.name.split("-")[1]) for path in tmp_path.glob("trials/log_det/*")) == 100
    dets = np.linalg.det([sample("bernoulli", 4, 4, trial=trial) for trial in range(150)])
    assert np.exp(found).tolist() == pytest.approx(abs(dets))


@pytest.mark.parametrize("name", ["sigma_min", "sigma_max", "sigma_random", "deviation", "log_det", "zero_rows"])
@pytest.mark.parametrize(("n", "p"), [(5, 0.5), (33, 1), (67, 1)])
def test_a_value_is_the_same_in_any_stack(name, n, p):
    stack = drawn("student", n, n, 35, p)
    together = QUANTITIES[name].of(stack)
    for trials in [34], [5], list(range(33, 0, -3)):
        assert QUANTITIES[name].of(replace(stack, trials=np.array(trials))).tobytes() == together[trials].tobytes()


@pytest.mark.parametrize(
    ("keys", "statistic", "published"),
    [
        ({"entries": "gaussian"}, "mean", [(0.7146, 0.0022), (0.7870, 0.0013), (0.8153, 0.0013)]),
        ({"design": "sphere"}, "mean", [(0.6625, 0.0017), (0.7683, 0.0012), (0.8110, 0.0013)]),
        ({"entries": "student"}, "median", [(1.08, 0.02), (1.63, 0.05), (2.14, 0.17)]),
    ],
)
@pytest.mark.parametrize(
    ("place", "n", "trials"), [(0, 16, 4000), (1, 64, 300), pytest.param(2, 256, 60, marks=pytest.mark.slow)]
)
def test_the_deviation_is_that_of_an_independent_simulation(tables, keys, statistic, published, place, n, trials):
    """The reference has its standard error. Four of them, beyond a 99.99% interval, give under 1e-4 false alarms."""
    of = "E(deviation)" if statistic == "mean" else "Q(deviation, 0.5)"
    [row] = tables("measure", of=of, n=n, N=8 * n, trials=trials, confidence=0.9999, **keys)["measure"].itertuples()
    value, error = published[place]
    assert row.ci_low - 4 * error < value < row.ci_high + 4 * error
    assert row.ci_high - row.ci_low < (0.05 if statistic == "mean" else 2) * value


@pytest.mark.usefixtures("plugins")
def test_rows_of_floats_from_a_plug_in(tables, cli):
    found = tables("measure", design="own.py:uniform", of=["E(sigma_min)", "E(log_det)"], n=3, trials=20)["measure"]
    matrices = np.array([sample("own.py:uniform", 3, 30, trial=trial)[:3] for trial in range(20)])
    expected = np.linalg.svd(matrices, compute_uv=False)[:, -1].mean(), np.linalg.slogdet(matrices)[1].mean()
    assert found["estimate"].tolist() == pytest.approx(expected)
    for question in "study=rank", "study=measure of=E(det)", "study=measure of=E(corank)", "study=optimize":
        for plugin in "design=own.py:uniform", "matrix=own.py:thin":
            code, _, said = cli(f"{question} {plugin} n=3 N=3 trial=0")
            assert (code, "real entries" in said, "measure sigma_min" in said) == (2, True, True)


@pytest.mark.usefixtures("plugins")
def test_rounding_does_not_make_a_thin_product_regular(tables):
    of = ["P(sigma_min > 0)", "P(sigma_min == 0)", "P(log_det > -1000)", "P(sigma_min < 1e-9)"]
    found = tables("measure", matrix="own.py:thin", of=of, n=4, trials=30)["measure"]
    assert found["estimate"].fillna(-1).tolist() == [-1, -1, -1, 1]
    assert tables("inspect", matrix="own.py:thin", n=4)["inspect"]["sigma_min"].isna().all()


@pytest.mark.usefixtures("plugins")
def test_a_plug_ins_trials_of_integers_stay_exact_among_reals(tmp_path):
    run("measure", matrix="own.py:mixed", of="E(sigma_min)", n=3, trials=200, out=tmp_path, jobs=1)
    trials = pd.read_parquet(tmp_path / "trials/sigma_min")
    exact = trials[trials["is_exact"]]
    assert 50 < len(exact) < 150
    assert not exact["sigma_min"].between(0, 0.1, "neither").any()
    assert trials["sigma_min"].between(0, 1e-9, "neither").any()
    of = "P(sigma_min > 0)"
    [row] = run("measure", matrix="own.py:mixed", of=of, n=3, trials=200, out=tmp_path).tables["measure"].itertuples()
    assert f"{trials['sigma_min'].between(0, 1e-9, 'neither').sum()} trials leave it unknown" in row.remark


def test_reals_stay_in_doubt_beside_trials_that_were_stored_without_their_errors(tmp_path):
    """An older store has only trials of integers, and so lacks the columns from which the errors of reals are known."""

    def rarely_real(rng, N, n):
        return np.eye(n) if rng.random() < 0.9 else rng.normal(size=(N, 2)) @ rng.normal(size=(2, n))

    keys = {"matrix": rarely_real, "of": ["P(sigma_min > 0)", "P(log_det > -1000)"], "n": 3, "jobs": 1}
    run("measure", **keys, trials=1, out=tmp_path / "old")
    for path in list(tmp_path.glob("old/trials/*/*.parquet")):
        part = pd.read_parquet(path)
        content = part.drop(columns=["is_exact", "largest_entry", "log_det_error"], errors="ignore").to_parquet()
        path.unlink()
        path.with_name(f"{path.stem[:-8]}{zlib.crc32(content):08x}.parquet").write_bytes(content)
    old, new = (run("measure", **keys, trials=100, out=tmp_path / name).tables["measure"] for name in ("old", "new"))
    assert old.equals(new)
    assert old["estimate"].isna().all()


@pytest.mark.usefixtures("plugins")
def test_df_is_a_variable_in_a_run_without_student_entries(tables):
    found = tables("measure", matrix="own.py:constant", of="E(sigma_max)", df=[1, 2], n=3, trials=2)["measure"]
    assert found["estimate"].tolist() == pytest.approx([3, 6])
    found = tables("measure", of="E(zero_rows + df)", entries="gaussian", df=-1, n=3, trials=2)["measure"]
    assert found["estimate"].tolist() == [-1]


@pytest.mark.parametrize("figure", ["measure", "distribution"])
def test_kinds_of_entries_share_a_panel_although_each_has_its_own_p_and_df(figure, tmp_path):
    keys = {"entries": ["gaussian", "signs", "student"], "n": [8, 9] if figure == "measure" else 8, "N": 20}
    result = run("measure", of="sigma_max", **keys, trials=50, out=tmp_path, jobs=1)
    assert len(result.figure(figure).axes) == 1


def test_inspect_and_rnnsvd_take_real_entries(tables):
    shown = tables("inspect", entries="student", n=3, N=5, trial=2)["inspect"].iloc[0]
    descending = np.linalg.svd(sample("bernoulli", 3, 5, entries="student", trial=2), compute_uv=False)
    assert [shown["sigma_max"], shown["sigma_min"]] == pytest.approx(descending[[0, -1]])
    [fits] = tables("rnnsvd", design="sphere", n=3, N=5, trials=2)["rnnsvd"].itertuples()
    assert 0 < fits.error_bound <= fits.error < 1
    assert not fits.rank > 0


def test_an_array_is_not_taken_for_a_list_of_edges(tmp_path):
    A = np.array([[0, 1], [1, 2], [2, 3]])
    np.savetxt(tmp_path / "A.csv", A, "%d", ",")
    said = [str(run("inspect", file=file, out=tmp_path / "out").notes) for file in (tmp_path / "A.csv", A)]
    assert ["list of edges" in each for each in said] == [True, False]
