"""Formulas in the matrix, as a user types them. Each comparison with a known mean is a false alarm once in 10,000."""

import numpy as np
import pytest
from matplotlib.mathtext import MathTextParser
from scipy import stats

from learnopt.analysis import run
from learnopt.analysis.config.keys import Keys
from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.estimation.language.combination import read_side
from learnopt.analysis.output.figures.labels import measured_label
from learnopt.analysis.plan import make_plan
from learnopt.analysis.studies.measure.pooled import pooled_share
from learnopt.simulate import sample
from learnopt.simulate.errors import InputError
from learnopt.simulate.formulas.formula import parse

pytestmark = pytest.mark.usefixtures("undrawn")
GAUSSIAN = {"entries": "gaussian"}


def planned(of, **keys):
    return make_plan(make_settings({"study": "measure", "of": of, "n": 4} | keys))


@pytest.mark.parametrize(
    ("of", "keys", "mean"),
    [
        ("E(mean((eigenvalues(A)/sqrt(n))**4))", {"design": "symmetric", "entries": "signs", "n": 6}, 2 - 1 / 6),
        ("E(max(eigenvalues(A)))", {"design": "symmetric", "n": 2, **GAUSSIAN}, np.sqrt(np.pi / 2)),
        ("E(trace(inv(A.T@A)))", {"n": 4, "N": 15, **GAUSSIAN}, 4 / 10),
        ("E(sum(imag(eigenvalues(A)) == 0))", {"n": 10, **GAUSSIAN}, 2.927993),
        ("P(trace(A.T@A) == 5)", {"n": 3}, 126 / 512),
        ("E(sum(A), given=sum(A[0]) == 0, N=3)", {"n": 2}, 2),
    ],
)
def test_known_means(tables, of, keys, mean):
    [row] = tables("measure", of=of, trials=5000, confidence=0.9999, **keys)["measure"].itertuples()
    assert row.ci_low < mean < row.ci_high < row.ci_low + 0.2 * mean


def test_a_singular_matrix_is_never_positive_definite(tables):
    of = ["P(min(eigenvalues(A.T@A)) > 0)", "E(1/min(eigenvalues(A.T@A)))", "E(log(min(singular_values(A))))"]
    found = tables("measure", of=[*of, "E(min(eigenvalues(A.T@A)))"], n=4, N=3, trials=100)["measure"]
    assert found["ci_low"][0] == 0
    assert found["estimate"][:3].isna().all()
    assert found["estimate"][3] == 0


@pytest.mark.parametrize("text", ["1/x > 0", "abs(1/x) < 1e30", "x**-2 < 1e60", "log(x) < -1000", "gamma(x) > 0"])
def test_a_number_that_may_be_zero_has_no_reciprocal_or_logarithm(tables, text):
    """Rounding gives 0 itself in some of these trials, and a number of either sign in the others."""
    of = f"P({text.replace('x', 'min(eigenvalues(A.T@A))')})"
    [row] = tables("measure", of=of, n=4, N=3, trials=100)["measure"].itertuples()
    assert (row.ci_low, row.ci_high) == (0, 1)
    assert "lost in rounding" in row.remark


def test_a_plug_ins_own_rounding_refutes_nothing(tables):
    """As a float, 1/√n is too large for n = 3, and too small for n = 2."""

    def scaled(rng, N, n):
        return rng.choice([-1, 1], (N, n)) / np.sqrt(n)

    of = ["P(max(abs(A)) <= 1/sqrt(n))", "P(abs(A[0, 0]) >= 1/sqrt(n))", "P(max(abs(A)) < 1/sqrt(n))"]
    found = tables("measure", of=of, matrix=scaled, n=[2, 3], trials=20)["measure"]
    assert found["estimate"].tolist() == [1, 1, 1, 1, 0, 0]


def test_the_interval_of_a_count_ends_at_zero(tables):
    found = tables("measure", of=["E(sum(A > 9))", "E(sum(0*A))"], n=2, trials=50, **GAUSSIAN)["measure"]
    assert found["ci_low"][1] < found["ci_low"][0] == 0


def test_one_trial_shows_the_entries_of_an_array(cli):
    code, shown, _ = cli("study=measure 'of=sum(A, axis=0)' n=3 N=9 trial=1")
    assert (code, str(sample("bernoulli", 3, 9, trial=1).sum(axis=0)) in shown) == (0, True)


def test_arrays_inside_a_formula_count_toward_the_memory(tables, monkeypatch):
    monkeypatch.setattr("learnopt.simulate.engine.memory.available_bytes", lambda: 1e8)
    tables("measure", of="E(sum(A.T@A))", n=2, N=5000, trials=1)
    with pytest.raises(InputError, match="GB of memory"):
        tables("measure", of="E(sum(A@A.T))", n=2, N=5000, trials=1)


def test_levels_and_spellings_share_their_trials():
    def experiments(of, **keys):
        return {each.identity for request in planned(of, **keys).requests for each in request.experiments}

    assert len(experiments("P(norm( A )/sqrt(N) >= t),E(abs(norm(A) - t))", t=[1, 2, 3])) == 1
    assert len(experiments("E(sum(A > t))", t=[1, 2, 3])) == 3
    assert experiments("E(sum(A > t))", t=0.5) == experiments("E(sum((A) > 1/2))")


def test_parts_pair_with_quantities_and_across_keys(tables):
    of = ["P(norm(A) == sigma_max)", "P(sum(A, N=N+1) - sum(A) == sum(A[-1], N=N+1))"]
    assert tables("measure", of=of, n=5, trials=50)["measure"]["estimate"].tolist() == [1, 1]


@pytest.mark.slow
def test_workers_give_the_same_bytes_and_the_same_refusal(tables, tmp_path):
    def rows(n, rng):
        return rng.integers(0, 3, n) / rng.choice([1, 1, 1, 3])

    def matrix(rng, n, N):
        return np.array([rows(n, rng) for _ in range(N)])

    keys = {"of": ["singular_values(A@A)", "E(trace(inv(A + 9*eye(n))))"], "matrix": matrix, "n": 3, "trials": 300}
    one, two = (tables("measure", jobs=jobs, out=tmp_path / str(jobs), **keys) for jobs in (1, 2))
    assert all(one[name].equals(two[name]) for name in one)
    with pytest.raises(InputError, match="take their abs, real or imag"):
        tables("measure", jobs=2, **keys | {"of": "E(max(eigenvalues(A)))"})


def test_claims_thresholds_and_fits(tables):
    keys = {"n": 1, "N": 1, **GAUSSIAN}
    [row] = tables("claims", check="P(norm(A) <= C) >= 0.9", smallest="C", **keys)["points"].itertuples()
    assert row.smallest_low < stats.norm.ppf(0.95) < row.smallest_high < 2
    [row] = tables("threshold", check="P(sum(A) >= 1) >= 0.9", n=1)["threshold"].itertuples()
    assert row.estimate == 4
    fit = tables("measure", of="E(sum(A**2))", n=[2, 3, 4], entries="signs", p=1, trials=20, fit="A*n**gamma")["fit"]
    assert fit["estimate"].tolist() == pytest.approx([1, 2])


def test_a_users_names_hide_the_new_ones(tables):
    def gamma(A, rng):
        return 2

    def diag(A, rng):
        return len(A)

    of = ["E(A*norm + gamma + 0*diag)", "E(sum(A*diag for A in range(3)))", "E(diag(N=5) + 1)", "E(max([diag, 1]))"]
    found = tables("measure", of=of, n=3, A=3, norm=4, quantity=[gamma, diag], trials=3)["measure"]
    assert found["estimate"].tolist() == [14, 9, 6, 3]


@pytest.mark.parametrize(
    ("of", "keys", "cause"),
    [
        ("E(norm(A@A))", {"N": 6}, "got 6 × 4 and 6 × 4"),
        ("E(sum(A + ones(N)))", {"N": 6}, "got 6 × 4 and a vector of 6"),
        ("E(trace(inv(A)))", {"N": 6}, "inv needs a square matrix, and got 6 × 4"),
        ("E(A[4, 0])", {}, "counted from 0, and got 4 × 4"),
        ("E(sum(A[4:]))", {}, "select some of the entries"),
        ("E(A[0.5, 0])", {}, "is whole"),
        ("E(A[sum(A), 0])", {}, "cannot depend on an array"),
        ("E(sum(sum(A, axis=2)))", {}, "has that axis"),
        ("E(sum(A, 0))", {}, "axis="),
        ("eigenvalues(A, N=4)/2", {}, "or to the outermost function"),
        ("E(eigenvalues(A))", {}, "is a vector of 4, where a number is needed"),
        ("E(nrm(A))", {}, "did you mean norm"),
        ("E(norm(B))", {}, "unknown name 'B'"),
        ("E(sum(floor(A)))", {}, "floor does not take arrays"),
        ("E(norm(A/sigma_max))", {}, "sigma_max cannot meet an array"),
        ("E(det(A))", {}, "write det alone"),
        ("E(rank)*A", {}, "belongs inside P"),
        ("E(rank)*n[0]", {}, "only an array"),
        ("E(rank)", {"N": "n@n"}, "only an array"),
        ("E(A.shape)", {}, "Attribute is not allowed"),
        ("E(A.T.__class__)", {}, "Attribute is not allowed"),
        ("E(A.T())", {}, "unknown function"),
        ("E(sum(eye(10**6)))", {}, "past the limit of 200,000,000"),
        ("E(norm(A@A.T))", {"N": 10**6}, "past the limit of 200,000,000"),
        ("E(sum(A[0, 0]*i + A[0, i % 2] for i in range(20000)))", {}, "past the limit of 10,000"),
        ("A", {"n": 100, "trials": 10**4}, "pooled values"),
        ("E(sum(A))", {"entries": "uniform", "field": "F3"}, "elements of F3"),
    ],
)
def test_refusals_come_before_any_trial(of, keys, cause):
    with pytest.raises(InputError, match=cause):
        planned(of, **keys)


def test_complex_eigenvalues_and_an_unknown_constant_in_an_array_are_refused(tables):
    with pytest.raises(InputError, match="take their abs, real or imag"):
        tables("measure", of="E(max(eigenvalues(A)))", n=6, trials=20, **GAUSSIAN)
    with pytest.raises(InputError, match="C has no value"):
        tables("claims", check="P(norm(A/C) <= 1) >= 0.9", smallest="C", n=2, N=2)


def test_a_product_of_entries_gets_a_note_where_it_could_be_a_matrix_product(cli):
    _, *shown = cli("study=measure 'of=E(trace(A*A)),E(trace(A**3)),E(sum(A[0]*A[1])),E(sum(2*A))' n=3 trials=2 jobs=1")
    assert "".join(shown).count("is taken entry by entry") == 2


def test_a_vector_alone_gives_the_distribution_of_all_its_entries(tables):
    keys = {"design": "symmetric", "n": 12, **GAUSSIAN}
    found = tables("measure", of="eigenvalues(A)**2", trials=30, **keys)
    squares = np.array([np.linalg.eigvalsh(sample(trial=trial, N=12, **keys)) ** 2 for trial in range(30)])
    bins = found["distribution"]
    counts, _ = np.histogram(squares, [*bins["low"], bins["high"].iloc[-1]])
    assert bins["share"].tolist() == pytest.approx(counts / squares.size)
    assert found["measure"]["estimate"][0] == pytest.approx(squares.mean())


def test_the_trials_of_a_vector_hold_its_entries(tmp_path):
    found = run("measure", of="A[0]", n=3, trials=4, out=tmp_path, jobs=1, **GAUSSIAN).trials()["A[0]"]
    assert np.stack(found) == pytest.approx(
        np.array([sample("bernoulli", 3, 1, trial=i, **GAUSSIAN)[0] for i in range(4)])
    )


def test_copies_of_an_entry_do_not_narrow_a_pooled_interval(tables):
    copies, single = (
        tables("measure", of=of, n=2, trials=50)["distribution"] for of in ("A[0, 0]*ones(40)", "A[0, 0]")
    )
    for end in "ci_low", "ci_high":
        assert copies[end].tolist() == pytest.approx(single[end].tolist())


def test_pooled_intervals_cover():
    """Of 300 intervals that each cover with probability 0.95, fewer than 270 do so once in 10,000 times."""
    rng = np.random.default_rng(0)
    for low in 0, 2, 4:
        truth = stats.norm.sf(low / np.sqrt(2))
        draws = rng.normal(size=(300, 40, 1)) + rng.normal(size=(300, 40, 10))
        assert sum(x.low <= truth <= x.high for x in (pooled_share(each, low, 99, 0.95) for each in draws)) >= 270


def test_rounding_picks_no_bin(tables):
    bins = tables("measure", of="eigenvalues(A.T@A)", n=5, N=1, p=1, trials=3)["distribution"]
    assert bins["share"][bins["low"] == 0].tolist() == [0.8]


@pytest.mark.parametrize(
    ("of", "label"),
    [
        ("E(norm(A.T@A/N - eye(n)))", r"E[$\Vert A^{\top} A/N - I_{n}\Vert{}$]"),
        ("P(max(eigenvalues(A)) >= 2)", r"Pr[$\lambda_{\max}(A)$ $\geq 2$]"),
        ("E(trace(inv(A*A)))", r"E[$\mathrm{tr}((A \circ A)^{-1})$]"),
        ("E(sum(A[:, 0] == 0))", r"E[$\mathrm{sum}(A[:, 0] = 0)$]"),
        ("E(max(sum(A[:n, 1::2], axis=0)))", r"E[$\max(\mathrm{sum}(A[:n, 1::2], \mathrm{axis}=0))$]"),
        ("E(norm(A - ones((N, n))))", r"E[$\Vert A - \mathbf{1}_{N \times n}\Vert{}$]"),
        ("E(frobenius(A**2))", r"E[$\Vert A^{\circ 2}\Vert_F$]"),
    ],
)
def test_labels_are_typeset(of, label):
    assert measured_label(read_side(parse(of), Keys({}, {}), {})) == label
    MathTextParser("path").parse(label)


def test_gamma_and_normal_quantile():
    assert parse("gamma(6) == 120 and gamma(1/2)**2 == pi and normal_cdf(normal_quantile(1e-40)) == 1e-40")({})
    assert float(parse("normal_quantile(0.975)")({})) == pytest.approx(stats.norm.ppf(0.975))
