"""Formulas in arrays agree with NumPy and with exact arithmetic, and a trial does not depend on its stack."""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_mat, fmpz_mat

from learnopt.analysis import run
from learnopt.simulate import sample
from learnopt.simulate.formulas.arrays.compiler import compile_part
from learnopt.simulate.formulas.arrays.parts import ArrayNames
from learnopt.simulate.formulas.formula import parse

RNG = np.random.default_rng


def columns(text, A, **values):
    formula = parse(text)
    program = compile_part(formula, ArrayNames.within(formula, {"A": 2}), {"A": A.shape[1:]}, values)
    return program.columns({"A": A}, (np.rint(A) == A).all(axis=(1, 2)))


def value(text, A, **values):
    return columns(text, np.array(A, float)[None], **values)["value"][0]


def descending(M):
    values = np.linalg.eigvals(M)
    return values[np.lexsort((-values.imag, -values.real))]


NUMPY = {
    **{name: getattr(np, name) for name in "abs sqrt exp log eye ones diag trace sum mean max min real imag".split()},  # noqa: SIM905
    "norm": lambda x: np.linalg.norm(x, 2),
    "frobenius": np.linalg.norm,
    "inv": np.linalg.inv,
    "singular_values": lambda M: np.linalg.svd(M, compute_uv=False),
    "eigenvalues": descending,
}
# In these, M stands for any n × n matrix, V for a vector of n, and X for a number.
GRAMMAR = {
    "M": [
        *(
            "A.T@A/N",
            "A[:n]",
            "A[::-1][:n, :]",
            "eye(n)",
            "ones((n, n))/3",
            "(M).T",
            "(M)@(M)",
            "(M) + (M)",
            "(M) - (V)",
        ),
        *("(M)*(M)", "(X)*(M)", "-(M)", "diag(V)", "(M)**3/9", "inv((M)@(M).T*0 + A.T@A + eye(n))", "abs(M)"),
        *("exp(-(M)**2)", "log(2 + abs(M))", "(V)[:, None]*(V)", "(M)/(1 + (X)**2)", "(A[:n] > 0.3)*(M)"),
    ],
    "V": [
        *("A[0]", "A[-1, ::-1]", "sum(A, axis=0)", "ones(n)", "(M)@(V)", "(V)@(M)", "diag(M)", "mean(M, axis=1)"),
        *("max(M, axis=0)", "min(M, axis=-1)", "singular_values(M)", "real(eigenvalues(A.T@A))", "(M)[:, 1]"),
        *("sqrt(1 + (V)**2)", "(1 + abs(V))**(1/3)", "(V) - (X)", "(1 + (V)**2)**-2", "2**A[1]"),
    ],
    "X": [
        *("A[1, 2]", "trace(M)", "norm(M)", "norm(V)", "frobenius(M)", "sum(M)", "max(V)", "min(M)", "mean(V)"),
        *("(V)@(V)", "(V)[-1]", "norm(A)", "norm(A.T)", "sum(A != 0)", "max(abs(eigenvalues(A.T@A - A[:n])))"),
    ],
}


def random_formula(rng, kind, depth):
    forms = [form for form in GRAMMAR[kind] if depth or not set(form) & set(GRAMMAR)]
    return "".join(random_formula(rng, x, depth - 1) if x in GRAMMAR else x for x in rng.choice(forms))


@pytest.mark.parametrize("keys", [{"entries": "gaussian"}, {"entries": "signs"}, {"p": 0.4}])
def test_random_formulas_agree_with_numpy_on_the_sampled_matrices(keys, tmp_path, undrawn):
    rng, sizes = random.Random(str(keys)), {"n": 4, "N": 6}
    texts = list(dict.fromkeys(random_formula(rng, "X", 3) for _ in range(25)))
    result = run("measure", of=[f"E({text})" for text in texts], trials=5, out=tmp_path, jobs=1, **sizes, **keys)
    matrices = [np.asarray(sample("bernoulli", trial=trial, **sizes, **keys), float) for trial in range(5)]
    found = result.tables["measure"].set_index("of")["estimate"]
    for text in texts:
        wanted = np.mean([eval(text, NUMPY | sizes | {"A": A}) for A in matrices])
        assert found[f"E({text})"] == pytest.approx(wanted, rel=1e-9, abs=1e-9), text


def test_a_trial_has_the_same_bytes_in_any_stack():
    """Integers, large integers, singular and real matrices share a stack, as those of a plug-in may."""
    rng, normal = random.Random(1), RNG(0).normal(size=(12, 11, 9))
    A = np.concatenate([normal[:4], normal[4:8] > 0, np.rint(normal[8:] * 1e7), np.zeros((1, 11, 9))])[
        RNG(1).permutation(13)
    ]
    texts = [random_formula(rng, rng.choice("XXV"), 3) for _ in range(20)]
    for text in [*texts, "inv(A.T@A)", "imag(eigenvalues(A[:n]))", "sum(exp(A*400)/A)", "sum(A@A.T@A)"]:
        whole, *alone = (columns(text, some, n=9, N=11) for some in (A, *np.split(A, [1, 2, 3, 5, 6, 12])))
        for name, column in whole.items():
            joined = [entry for each in alone for entry in each[name]]
            assert np.array(joined).tobytes() == np.array(list(column)).tobytes(), text


def exactly(A):
    return fmpq_mat([[fmpq(*Fraction(x).as_integer_ratio()) for x in row] for row in A.tolist()])


def trace(M):
    return sum(M[i, i] for i in range(M.nrows()))


@pytest.mark.parametrize(
    ("text", "exact"),
    [
        ("trace(inv(A.T@A))", lambda A: trace((A.transpose() * A).inv())),
        ("inv(A)[0, 1]", lambda A: A.inv()[0, 1]),
        ("trace(A@A@A/7)", lambda A: trace(A * A * A) / 7),
        ("sum((A + 1e9)/3 - 1e9/3)", lambda A: sum(A.entries()) / 3),
        ("sum(((A + 1e9) - 1e9)**3)", lambda A: sum(x**3 for x in A.entries())),
        ("max(1/((A + 1e6) - 1e6))", lambda A: max(1 / x for x in A.entries())),
        ("sum(exp(log((A**2 + 1e6) - 1e6)))", lambda A: sum(x**2 for x in A.entries())),
        ("sum(sqrt((A**2 + 1e6) - 1e6))", lambda A: sum(map(abs, A.entries()))),
        ("sum((((A**2 + 1e6) - 1e6)**(1/3))**3)", lambda A: sum(x**2 for x in A.entries())),
        ("sum(singular_values((A + 1e6) - 1e6)**2)", lambda A: trace(A.transpose() * A)),
        ("frobenius((A + 1e6) - 1e6)**2", lambda A: trace(A.transpose() * A)),
        ("real(sum(eigenvalues(A)**3))", lambda A: trace(A * A * A)),
    ],
)
def test_the_radius_holds_the_exact_value(text, exact):
    A = RNG(2).normal(size=(30, 5, 5))
    A[:, 0] = A[:, 1] + A[:, 0] * np.geomspace(1, 1e-4, 30)[:, None]  # so that some are ill-conditioned
    found = columns(text, A)
    assert np.isfinite(found["value"]).sum() >= 25
    for matrix, computed, radius in zip(A, found["value"], found["radius"], strict=True):
        assert (
            np.isnan(computed) or abs(float(exactly(np.array([[computed]]))[0, 0] - exact(exactly(matrix)))) <= radius
        )
    assert np.nanmedian(found["radius"] / np.abs(found["value"])) < 1e-3


@pytest.mark.parametrize(("n", "density"), [(5, 0.5), (18, 0.2)])
def test_real_eigenvalues_are_counted_rightly_or_not_at_all(n, density):
    """Small or sparse matrices of zeros and ones often have repeated and defective eigenvalues."""
    A = (RNG(3).random((1500 // n, n, n)) < density).astype(float)
    counts, largest = (columns(text, A) for text in ("sum(imag(eigenvalues(A)) == 0)", "max(abs(eigenvalues(A)))"))
    assert 0.03 < np.isnan(counts["value"]).mean() < 0.7
    for place, matrix in enumerate(A.astype(int).tolist()):
        roots = fmpz_mat(matrix).charpoly().complex_roots()
        count = sum(times for root, times in roots if root.imag == 0)
        assert np.isnan(counts["value"][place]) or counts["value"][place] == count
        error = abs(largest["value"][place] - max(float(abs(root)) for root, _ in roots))
        assert not error > largest["radius"][place] + 1e-15


def test_whole_numbers_and_halves_stay_exact_until_they_outgrow_a_float():
    A = (RNG(4).random((20, 6, 6)) < 0.5).astype(float)
    for text in "trace(A.T@A)", "sum(A == 0)", "sum((A - 1/2)**3)", "sum(A@A/4 >= 1/2)", "sum((-1)**A)":
        assert not columns(text, A)["radius"].any(), text
    assert columns("sum((3**20*A)@(3**20*A))", A)["radius"].all()
    assert np.isnan(value("sum(A*A + 1 > A*A)", [[2**27]]))
    assert value("sum(A*A + 1 > A*A)", [[2**26]]) == 1


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("sum(A/10*3 == 0.3)", np.nan),
        ("sum(eigenvalues(A.T@A) > 0)", np.nan),
        ("trace(inv(A))", np.nan),
        ("trace(inv(A/3 + 0.1))", np.nan),
        ("sum(exp(-1000*A) > 0)", np.nan),
        ("sum(1/exp(1000*A) > 0)", np.nan),
        ("sum(1/A > 0)", np.nan),
        ("sum(A/3 > 0)", 4),
        ("sum(A != 0 and 1/A > 1/2)", 4),
        ("sum(not A or log(A) > 1)", 2),
        ("sum(0 < A[0] < 2)", 2),
        ("(A[0]/10*3 == 0.3)[2]", 0),
        ("sum(imag(eigenvalues(A[:, 1:] - A[:, 1:].T)/3) == 0)", 0),
        ("imag(eigenvalues(A[:, 1:] - A[:, 1:].T)[0])", 1),
        ("sum(A[i, i]*(i + 1) for i in range(2))", 3),
        ("sum(max(A, 1/2))", 5),
        ("sum(sqrt(max(eigenvalues(A.T@A) - 3, 0)))", 1),
        ("sum(min(eigenvalues(A.T@A), 1) == 1)", 1),
        ("sum(max(eigenvalues(A.T@A) - 4, 0) > 0)", np.nan),
        ("sum(A/-2 == -1/2)", 4),
    ],
)
def test_rounding_decides_nothing(text, wanted):
    A = [[1, 1], [1, 1]] if "inv" in text else [[1, 1, 0], [1, 1, 0]]
    assert value(text, A) == pytest.approx(wanted, nan_ok=True)


def test_arrays_with_an_error_of_their_own_have_ties():
    formula, arrays = parse("sum(x <= y)"), {"x": np.array([[1 + 1e-12, 1.1, 0.0]]), "y": np.array([[1.0, 1, 0]])}
    names = ArrayNames.within(formula, {"x": 1, "y": 1})
    for rounding, count in (0, 1), (1e-9, 2):
        assert compile_part(formula, names, {"x": (3,), "y": (3,)}, {}, rounding).columns(arrays)["value"] == count
