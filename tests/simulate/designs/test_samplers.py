"""Each chi-square test has a false-alarm rate of 1e-6."""

import hashlib
import itertools
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from learnopt.simulate import sample
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.kernels.bits import pack, unpack
from learnopt.simulate.kernels.keys import stream_key
from learnopt.simulate.kernels.streams import below, new_stream, next_word

ALARM = 1e-6
ROW_DESIGNS = "bernoulli", "fixed_size", "at_most_k"


@pytest.mark.parametrize("trial", [0, 1, 2**40])
def test_a_stream_is_numpys_philox(trial):
    key = stream_key("any purpose")
    stream, theirs = new_stream(key, trial), np.random.Philox(key=key, counter=[0, trial, 0, 0])
    assert [next_word(stream) for _ in range(50)] == theirs.random_raw(50).tolist()


def test_bounded_draws_have_no_modulo_bias():
    # Without rejection, a bound of 3·2^61 would make one residue modulo 3 rarer: 1/4 against 3/8.
    stream = new_stream(stream_key("bias"), 0)
    residues = np.bincount([below(stream, 3 * 2**61) % 3 for _ in range(20_000)])
    assert stats.chisquare(residues).pvalue > ALARM


@pytest.mark.parametrize(
    ("name", "density"),
    [("bernoulli", {"p": p}) for p in (0.5, 0.1, 1 / 3, 0.83)]
    + [(name, {"k": k}) for name in ("fixed_size", "at_most_k") for k in range(1, 6)],
)
def test_every_row_has_its_probability(name, density):
    """Two million rows show a bias of 2% in one row of average chance."""
    n, p, k = 6, density.get("p"), density.get("k")
    counts = np.bincount(make_design(name, n, p, k).draw(1, 0, 2_000_000)[:, 0].astype(int), minlength=2**n)
    sizes = np.array([row.bit_count() for row in range(2**n)])
    weights = p**sizes * (1 - p) ** (n - sizes) if p else (sizes == k) | ((sizes < k) & (name == "at_most_k"))
    assert counts[weights == 0].sum() == 0
    assert stats.chisquare(counts[weights > 0], weights[weights > 0] / weights.sum() * counts.sum()).pvalue > ALARM


@pytest.mark.parametrize(("n", "k"), [(130, 3), (130, 60), (130, 65), (130, 70), (1500, 700)])
def test_sizes_of_at_most_k_follow_the_binomial_coefficients(n, k):
    sizes = np.bitwise_count(make_design("at_most_k", n, k=k).draw(2, 0, 100_000)).sum(axis=1).astype(int)
    expected = stats.binom.pmf(np.arange(k + 1), n, 0.5) / stats.binom.cdf(k, n, 0.5) * len(sizes)
    first = np.argmax(expected > 20)
    counts = np.bincount(np.maximum(sizes, first), minlength=k + 1)[first:]
    assert stats.chisquare(counts, [expected[: first + 1].sum(), *expected[first + 1 :]]).pvalue > ALARM


@pytest.mark.parametrize("name", ROW_DESIGNS)
@pytest.mark.parametrize("k", [2, 64, 120])
def test_every_column_has_the_stated_density_across_words(name, k):
    counts, p = sample(name, 129, 50_000, k=k).sum(axis=0), float(make_design(name, 129, k=k).density)
    assert np.abs(counts - 50_000 * p).max() < stats.norm.isf(ALARM / 258) * np.sqrt(50_000 * p * (1 - p))


@given(st.sampled_from(list(ROW_DESIGNS)), st.integers(1, 140), st.floats(0, 1), st.integers(0, 2**63 - 1))
def test_a_matrix_is_the_start_of_a_longer_one(name, n, p, seed):
    long = sample(name, n, 40, p=p, seed=seed, trial=3)
    assert long.dtype == np.float64
    assert (sample(name, n, 7, p=p, seed=seed, trial=3) == long[:7]).all()
    assert (unpack(pack(long), n) == long).all()


def test_seeds_and_trials_differ_and_spellings_do_not():
    cases = [{}, {"seed": 1}, {"trial": 1}, {"seed": 2**53}, {"seed": 2**53 + 1}]
    assert len({sample("bernoulli", 30, 9, **case).tobytes() for case in cases}) == len(cases)
    spellings = [{"p": 1 / 3}, {"p": Fraction(1, 3)}, {"k": 10}]
    assert len({sample("bernoulli", 30, 9, **case).tobytes() for case in spellings}) == 1


@pytest.mark.parametrize(
    ("name", "k", "start"),
    [
        ("bernoulli", 35, "349b98530fd3"),
        ("bernoulli", 7, "c663f4b463f1"),
        ("fixed_size", 3, "92a0e4a0b5d8"),
        ("fixed_size", 33, "1f3ef03591ed"),
        ("fixed_size", 60, "4e2b61c3c3fc"),
        ("at_most_k", 20, "bd6f78d0c20c"),
        ("at_most_k", 40, "fc685ebd6672"),
        ("regular_graph", 3, "e8cdbbc5b317"),
        ("regular_digraph", 50, "16aa59cafa75"),
    ],
)
def test_streams_never_change(name, k, start):
    """Stored trials and published numbers rest on these rows."""
    rows = sample(name, 70, 70, k=k, seed=5, trial=17).astype(np.uint8)
    assert hashlib.sha256(rows.tobytes()).hexdigest().startswith(start)


def regular_matrices(n, k, symmetric):
    if symmetric:
        for edges in itertools.combinations(itertools.combinations(range(n), 2), n * k // 2):
            if set(Counter(itertools.chain(*edges)).values()) == {k}:
                A = np.zeros((n, n))
                A[tuple(zip(*edges, strict=True))] = 1
                yield A + A.T
    else:
        rows = [row for row in itertools.product((0.0, 1.0), repeat=n) if sum(row) == k]
        yield from (A for A in map(np.array, itertools.product(rows, repeat=n)) if (A.sum(axis=0) == k).all())


@pytest.mark.parametrize(
    ("name", "n", "k", "count"),
    [
        ("regular_graph", 6, 1, 15),
        ("regular_graph", 6, 2, 70),
        ("regular_graph", 6, 3, 70),
        ("regular_graph", 7, 2, 465),
        ("regular_digraph", 4, 2, 90),
        ("regular_digraph", 4, 3, 24),
    ],
)
@pytest.mark.slow
def test_regular_designs_are_uniform_on_the_enumeration(name, n, k, count):
    """Two triangles and a hexagon are both 2-regular, so shuffling labels alone would fail."""
    everything = [pack(A).tobytes() for A in regular_matrices(n, k, name == "regular_graph")]
    design = make_design(name, n, k=k)
    seen = Counter(design.draw(0, trial, n).tobytes() for trial in range(20_000))
    assert len(everything) == count
    assert set(seen) == set(everything)
    assert stats.chisquare(list(seen.values())).pvalue > ALARM


def test_large_regular_graphs_have_the_limiting_number_of_triangles():
    """It tends to Poisson((k−1)³/6), and the circulant start has many more at k = 4."""
    graphs = (sample("regular_graph", 100, 100, k=4, trial=trial) for trial in range(300))
    assert np.mean([np.sum(A @ A * A) / 6 for A in graphs]) == pytest.approx(4.5, abs=5 * np.sqrt(4.5 / 300))


@pytest.mark.parametrize(
    "keys",
    [{"p": 1.5}, {"p": float("nan")}, {"k": 9}, {"k": 1.5}, {"seed": -1}, {"N": 0}, {"n": 10**9}, {"design": "x"}],
)
def test_sample_refuses_bad_input(keys):
    with pytest.raises(ValueError, match=next(iter(keys))):
        sample(**{"design": "fixed_size", "n": 8, "N": 8} | keys)
