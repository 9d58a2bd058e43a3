"""Quantities on stacks, against LAPACK and FLINT on one matrix at a time."""

import shutil
from dataclasses import dataclass

import flint
import numpy as np
import pytest

from learnopt.analysis import run
from learnopt.simulate import sample
from learnopt.simulate.designs import registry
from learnopt.simulate.designs.design import Design
from learnopt.simulate.designs.entries import ENTRIES
from learnopt.simulate.designs.entry_kind import EntryKind
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.designs.row_law import PlantableRows
from learnopt.simulate.fields.registry import find_field
from learnopt.simulate.kernels.eigenvalues import Eigenvalues
from learnopt.simulate.kernels.keys import generator, generators, stream_key
from learnopt.simulate.kernels.streams import first_integers
from learnopt.simulate.quantities.registry import QUANTITIES
from learnopt.simulate.quantities.stack import OfMatrix, Stack

pytestmark = pytest.mark.usefixtures("undrawn")

OF_MATRIX = {name: quantity for name, quantity in QUANTITIES.items() if isinstance(quantity, OfMatrix)}


@dataclass(frozen=True)
class Normal(Design):
    name = label = "normal"
    entry_kind = EntryKind.REALS

    def matrix(self, seed, trial, N):
        return generator(self.key(seed), trial).standard_normal((N, self.n))


@pytest.fixture
def normal(monkeypatch):
    monkeypatch.setitem(registry.DESIGNS._places, "normal", f"{__name__}:Normal")


def drawn(entries, N, n, trials, p=0.5):
    return Stack(ENTRIES[entries](make_design("bernoulli", n, p), None), N, 3, np.arange(trials))


def exact_ranks(stack):
    return np.array([flint.fmpz_mat(A.tolist()).rank() for A in stack.matrices])


@pytest.mark.parametrize("n", [1, 2, 3, 7, 33, 70])
def test_every_eigenvalue_is_lapacks_on_hard_matrices_too(n):
    rng = np.random.default_rng(n)
    G = rng.standard_normal((40, n, n))
    rotation = np.linalg.qr(G[0])[0]
    repeated = rotation * rng.integers(-1, 2, n) @ rotation.T
    graded = rotation * 10.0 ** -np.arange(n) @ rotation.T
    hard = [repeated, graded, np.zeros((n, n)), -np.eye(n), np.ones((n, n)), np.diag(rng.integers(0, 3, n))]
    S = np.concatenate([G, 1e150 * G[:2], 1e-150 * G[:2], hard])
    S = S + S.transpose(0, 2, 1)
    expected, found = np.linalg.eigvalsh(S), Eigenvalues(S)
    for place in range(n):
        assert (abs(found.at(place) - expected[:, place]) <= 1e-14 * abs(expected).max(axis=1)).all()


@pytest.mark.parametrize("entries", ["binary", "signs"])
@pytest.mark.parametrize(
    ("N", "n", "p", "trials"),
    [(1, 1, 0.5, 20), (4, 4, 0.5, 500), (3, 7, 0.5, 200), (9, 6, 0.2, 300), (40, 40, 0.5, 200), (90, 90, 0.05, 30)],
)
def test_singular_values_are_lapacks_and_zero_by_the_exact_rank(entries, N, n, p, trials):
    stack = drawn(entries, N, n, trials, p)
    descending = np.linalg.svd(stack.floats, compute_uv=False)
    descending[np.arange(min(N, n)) >= exact_ranks(stack)[:, None]] = 0
    key = stack.design.key(3, "singular value")
    places = np.array([generator(key, trial).integers(min(N, n)) for trial in range(trials)])
    expected = {
        "sigma_min": descending[:, -1] * (n <= N),
        "sigma_max": descending[:, 0],
        "sigma_random": descending[np.arange(trials), -1 - places],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(QUANTITIES[name].of(stack), values, rtol=1e-8, err_msg=name)


@pytest.mark.parametrize("n", [14, 18, 22, 30, 45])
def test_a_tiny_singular_value_keeps_its_digits(n):
    """1 on the diagonal and −1 above it gives about 2⁻ⁿ, and the largest singular value of the inverse is accurate."""
    A = np.eye(n, dtype=int) - np.triu(np.ones((n, n), int), 1)
    inverse = np.triu(2.0 ** (np.arange(n) - np.arange(n)[:, None] - 1), 1) + np.eye(n)
    [found] = QUANTITIES["sigma_min"].of(Stack.holding(A[None], Normal(n)))
    assert found == pytest.approx(1 / np.linalg.norm(inverse, 2), rel=0, abs=1e-15 * n)


@pytest.mark.parametrize("entries", ["binary", "signs"])
@pytest.mark.parametrize(("N", "n"), [(3, 5), (5, 5), (9, 4), (70, 70)])
def test_the_other_quantities_are_numpys(entries, N, n):
    stack = drawn(entries, N, n, 60, 0.3)
    A, ranks = stack.floats, exact_ranks(stack)
    single, pair = (0.3, 0.09) if entries == "binary" else (1, 0.16)
    gram = A.transpose(0, 2, 1) @ A / N
    expected = {
        "deviation": np.linalg.norm(gram - pair - (single - pair) * np.eye(n), 2, axis=(1, 2)),
        "isotropic_deviation": np.linalg.norm(gram - 0.21 * np.eye(n), 2, axis=(1, 2)),
        "min_count": (A != 0).sum(axis=1).min(axis=1),
        "zero_rows": (A == 0).all(axis=2).sum(axis=1),
        "zero_columns": (A == 0).all(axis=1).sum(axis=1),
        "rank": ranks,
        "corank": n - ranks,
        "full_rank": ranks == n,
        "independent_rows": ranks == N,
    }
    for name, values in expected.items():
        np.testing.assert_allclose(QUANTITIES[name].of(stack), values, rtol=1e-12, err_msg=name)


@pytest.mark.parametrize("name", OF_MATRIX)
@pytest.mark.parametrize(("entries", "n"), [("binary", 5), ("signs", 5), ("binary", 40), ("binary", 66)])
def test_a_value_depends_on_its_own_matrix_alone(name, entries, n):
    stack, quantity = drawn(entries, n, n, 37), OF_MATRIX[name]
    together = quantity.of(stack).tolist()
    for trials in [36], [5], list(range(35, 0, -3)):
        some = Stack(stack.design, n, 3, np.array(trials))
        assert quantity.of(some).tolist() == [together[trial] for trial in trials]
    given = Stack(stack.design, n, 3, stack.trials, given=stack.matrices.copy())
    assert quantity.of(given).tolist() == together


def test_a_given_stack_is_ranked_over_its_field():
    A = np.array([[[1, 1, 0], [0, 1, 1], [1, 0, 1]], np.eye(3, dtype=int)])
    for field, ranks in ("R", [3, 3]), ("F2", [2, 3]), ("F3", [3, 3]):
        stack = Stack.holding(A, make_design("bernoulli", 3), find_field(field))
        assert QUANTITIES["rank"].of(stack).tolist() == ranks
        assert QUANTITIES["full_rank"].of(stack).tolist() == [rank == 3 for rank in ranks]


@pytest.mark.parametrize(
    ("name", "released", "place"), [("sigma_min", "spectrum", -1), ("sigma_max", "singular_values", 0)]
)
def test_a_lean_kind_goes_on_where_the_released_one_ends(name, released, place, root, tmp_path):
    """The released store has 100 trials of this cell."""
    shutil.copytree(root / "tests/pinned/trials" / released, tmp_path / "trials" / released)
    before = set(tmp_path.glob("trials/*/*"))
    keys = {"of": f"E({name})", "n": 4, "N": 8, "entries": "signs", "out": tmp_path, "jobs": 1}
    found = run("measure", **keys, trials=300).trials()[name]
    added = set(tmp_path.glob("trials/*/*")) - before
    assert {path.parent.name for path in added} == {name}
    assert min(int(path.name.split("-")[1]) for path in added) == 100
    matrices = [sample("bernoulli", 4, 8, entries="signs", trial=trial) for trial in range(300)]
    assert found.tolist() == pytest.approx(np.linalg.svd(matrices, compute_uv=False)[:, place], abs=1e-12)
    assert list(run("measure", **keys, trial=3).tables) == [released]


def test_the_study_of_the_spectrum_stores_all_its_columns(tmp_path):
    trials = run("spectrum", n=3, N=5, trials=9, out=tmp_path, jobs=1).trials()
    assert list(trials)[-5:] == ["trial", "sigma_min", "deviation", "isotropic_deviation", "min_count"]
    assert [path.name for path in tmp_path.glob("trials/[!_]*")] == ["spectrum"]


def test_a_determinant_over_a_finite_field_points_to_the_corank(cli):
    code, _, said = cli("study=measure of=E(det) n=3 field=F2")
    assert code == 2
    assert "corank(field=F2)" in said


def test_the_quick_streams_are_numpys():
    key, trials = stream_key("test"), [*range(200), 10**12]
    for bound in 1, 7, 2**30 + 1:  # the last rejects a quarter of the half words
        expected = [generator(key, trial).integers(bound) for trial in trials]
        assert first_integers(key, np.array(trials), bound).tolist() == expected
    for trial, rng in zip(trials, generators(key, trials), strict=True):  # three half words leave one in its buffer
        assert rng.integers(99, size=3).tolist() == generator(key, trial).integers(99, size=3).tolist()


@pytest.mark.parametrize(
    ("base", "body"),
    [(Design, {}), (PlantableRows, {}), (Design, {"matrix": print}), (Normal, {"matrix": Design.matrix})],
)
def test_a_design_with_no_way_to_draw_fails_when_it_is_defined(base, body):
    with pytest.raises(TypeError, match="no way to draw"):
        type("Other", (base,), body)


@pytest.mark.usefixtures("normal")
def test_a_design_of_reals_needs_only_to_draw(tables):
    of = ["E(sigma_min)", "E(sigma_max)", "E(zero_rows)"]
    found = tables("measure", design="normal", of=of, n=5, N=9, trials=50)["measure"]["estimate"]
    values = np.linalg.svd(Normal(5).matrices(0, np.arange(50), 9), compute_uv=False).mean(axis=0)
    assert found.tolist() == pytest.approx([values[-1], values[0], 0])
    spectrum = tables("spectrum", design="normal", n=5, N=9, trials=50)["spectrum"]
    assert spectrum["mean"].tolist() == pytest.approx([values[-1]])


@pytest.mark.usefixtures("normal")
@pytest.mark.parametrize(
    "keys",
    [
        "study=rank",
        "study=optimize",
        "study=measure of=P(full_rank)",
        "study=measure of=E(corank)",
        "study=measure of=E(det)",
        "study=measure of=E(weight)",
    ],
)
def test_reals_have_no_exact_rank_and_are_no_sets(cli, keys):
    code, _, said = cli(f"{keys} design=normal n=4 N=4 jobs=1")
    assert (code, said.count("\n")) == (2, 1)
    assert "real entries (normal n=4): for those, measure sigma_min" in said
