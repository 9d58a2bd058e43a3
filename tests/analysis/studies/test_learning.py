"""Learning as a user asks for it: models on fresh sets, learners, and quantities that see the samples' values."""

import math

import numpy as np
import pytest

from learnopt.analysis import run
from learnopt.simulate.errors import InputError, PluginError

pytestmark = pytest.mark.usefixtures("undrawn")

SMALL = {"n": 8, "k": 3, "N": 12, "trials": 20}


@pytest.fixture
def measure(tables):
    return lambda of, **keys: tables("measure", of=of, **SMALL | keys)["measure"]


def least_squares(A, b, budget, rng):
    w = np.linalg.lstsq(A, b)[0]
    return lambda sets: sets @ w


def test_asking_for_a_model_leaves_the_stored_ratios_alone(measure, tmp_path):
    alone = measure("E(ratio)").estimate[0]
    parts = set((tmp_path / "out").rglob("optimize/*.parquet"))
    assert measure("E(ratio),E(ratio + 0*test_error),Q(pmac_factor, 0.5)").estimate[:2].tolist() == [alone] * 2
    assert set((tmp_path / "out").rglob("optimize/*.parquet")) == parts != set()
    assert measure("E(ratio + 0*test_error)", out=tmp_path / "other").estimate[0] == alone


def test_a_model_belongs_to_the_trial_of_its_ratio(measure):
    exact, agree = measure("P(test_error == 0),P((test_error == 0) == learned)", N=9, trials=100).estimate
    assert (0 < exact < 1, agree) == (True, 1)
    assert measure("P(pmac_factor == 1 and optimal, given=test_error == 0)", N=9, trials=100).estimate[0] == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"optimizer": "inversion,random"}, "random fits no model"),
        ({"optimizer": "best_sample"}, "best_sample fits no model"),
        ({"optimizer": "average_weight", "k": 8}, "average_weight fits no model"),
        ({"test_size": 0}, "test_size must be"),
        ({"test_size": 2.5}, "test_size must be a whole number"),
        ({"test_share": -1}, "test_share must be"),
        ({"test_share": 95}, "test_share must be"),
        ({"test_size": 10**7, "n": 1000, "k": 100}, "past the limit"),
        ({"entries": "signs"}, "zeros and ones"),
    ],
)
def test_a_model_that_cannot_be_had_is_refused_before_any_trial(keys, message, measure, tmp_path):
    with pytest.raises(InputError, match=message):
        measure("E(ratio),E(pmac_factor)", **keys)
    assert not list(tmp_path.rglob("*.parquet"))


def test_an_infinite_factor_is_shown_and_its_median_has_an_interval(measure, tmp_path):
    """With single elements the model is exact on those that were seen, and 0 on the others."""
    keys = {"design": "fixed_size", "k": 1, "N": 28, "trials": 200}
    mean, median, share = measure("E(pmac_factor),Q(pmac_factor, 0.5),P(pmac_factor > 1e9)", **keys).itertuples()
    assert mean.estimate == math.inf
    assert (median.ci_low, median.estimate, median.ci_high) == (1, 1, 1)
    assert share.ci_low < 0.178 < share.ci_high  # that 28 draws miss one of 8 coupons
    median, mean = measure("Q(pmac_factor, 0.5),E(pmac_factor)", **keys | {"N": 4}).itertuples()
    assert (median.ci_low, median.estimate, mean.ci_low) == (math.inf, math.inf, 1)
    latex = (tmp_path / "out" / "tables" / "measure.tex").read_text()
    assert r"& $\infty$ &" in latex
    assert r"$\infty\;[1, \infty]" in latex


def test_a_median_without_an_upper_end_hardly_weighs_in_a_fit(tables):
    keys = {"of": "Q(pmac_factor, 0.5)", "objective": "karate", "design": "fixed_size", "k": 4, "fit": "a + b/N"}
    keys |= {"trials": 100, "test_size": 100}
    every, bounded = (tables("measure", N=[*first, 68, 102, 136, 272], **keys) for first in ([34], []))
    assert every["measure"].ci_high.isna().tolist() == [True, False, False, False, False]
    assert every["fit"].estimate.tolist() == pytest.approx(bounded["fit"].estimate.tolist(), rel=0.01)


def test_the_figure_marks_an_infinite_factor(tmp_path):
    keys = SMALL | {"design": "fixed_size", "k": 1, "N": [2, 4, 80], "out": tmp_path, "jobs": 1}
    [axes] = run("measure", of="Q(pmac_factor, 0.5)", **keys).figure("measure").axes
    assert [list(line.get_xdata()) for line in axes.lines if line.get_gid() == "infinite"] == [[2, 4]]
    assert axes.get_xlim()[0] < 2


def test_the_mean_of_a_factor_is_not_bounded_by_trials_that_are_all_finite(measure, tables):
    """One trial in 1,400 misses an element, so the mean is infinite. A bounded factor has no such doubt."""
    keys = {"design": "fixed_size", "n": 8, "k": 1, "N": 70, "test_size": 100, "trials": 200}
    bounded = "E(min(pmac_factor, 9))", "E(1/pmac_factor)", "E(pmac_factor, given=pmac_factor < 9)"
    table = measure(["E(pmac_factor)", "E(log(pmac_factor) + 1)", *bounded], **keys)
    assert table.estimate.tolist() == [1] * 5
    assert table.remark.fillna("").str.contains("may be infinite").tolist() == [True, True, False, False, False]
    verdicts = [tables("claims", check=f"{of} <= 3", **keys)["claims"].verdict[0] for of in table.of[::2]]
    assert verdicts == ["undecided", "holds", "holds"]
    assert "trials are infinite" in measure("E(pmac_factor)", **keys | {"N": 9}).remark[0]


def test_a_measurement_may_have_its_own_fresh_sets(measure):
    of = "P(pmac_factor(test_share=0.5) < pmac_factor),Q(pmac_factor, 0.5, test_size=1),E(sum(truth >= 0, test_size=7))"
    assert measure(of, objective="karate", N=100).estimate.tolist() == [1, 1, 7]
    with pytest.raises(InputError, match="nothing that is measured there depends on it"):
        measure("E(test_error(test_share=0.5))")


def test_an_exact_model_has_the_error_zero_however_that_is_spelt(measure):
    of = "E(test_error),E(norm(prediction - truth)/norm(truth))"
    assert measure(of, objective="staircase", design="fixed_size", k=6, N=90).estimate.tolist() == [0, 0]


def test_one_trial_names_the_best_set_as_it_does_the_chosen_one(tables):
    shown = tables("optimize", objective="staircase", optimizer="inversion", k=3, N=60, trial=0)
    assert shown["optimum"].best[0] == shown["optimize"].chosen[0] == "6; 7; 8"
    assert shown["optimum"].elements[0] == "5 6 7"
    assert shown["optimum"].proved[0]
    assert shown["optimize"].proved.isna().all()


def test_the_interval_of_a_share_of_fresh_sets_lies_between_0_and_1(measure):
    [row] = measure("E(mean(prediction == truth))", objective="staircase", k=6, N=60, trials=10).itertuples()
    assert 0 < row.ci_low < row.ci_high == 1


def test_the_new_keys_reach_the_fresh_sets(measure):
    factors = measure("Q(pmac_factor, 0.5)", objective="karate", N=100, test_size=[1, 50], test_share=[0.5, 1])
    found = factors.set_index(["test_size", "test_share"]).estimate
    assert found[1, 0.5] == found[1, 1] == 1 < found[50, 0.5] < found[50, 1]
    assert measure("E(test_size + 0*test_error)").estimate[0] == 1000


def test_the_new_names_yield_to_a_users_own(measure):
    def scaled(A, rng, b, test_size=1, test_share=1, f=5):
        return b * test_size * test_share * f

    assert measure("E(scaled)", quantity=scaled, b=2, test_size=0.5, test_share=7).estimate[0] == 35
    assert measure("E(test_error + 0*ratio)", test_error=3).estimate[0] == 3

    def test_size(A, rng):
        return 4

    def truth(A, rng, test_size=1):
        return test_size

    assert measure("E(test_size)", quantity=test_size).estimate[0] == 4
    assert measure("E(truth)", quantity=truth, test_size=0.5).estimate[0] == 0.5


def test_formulas_in_truth_and_prediction_read_the_same_fresh_sets(measure):
    same = "P(abs(norm(prediction - truth)/norm(truth) - test_error) < 1e-6),P(sum(truth >= 0) == test_size)"
    assert measure(same, noise=0.1, test_size=77).estimate.tolist() == [1, 1]
    assert measure("truth", objective="staircase", design="fixed_size").estimate[0] == pytest.approx(13.5, abs=0.1)
    assert measure("E(truth + 0*ratio)", truth=2).estimate[0] == 2
    with pytest.raises(InputError, match="random fits no model"):
        measure("E(max(prediction))", optimizer="random")


def test_rounding_decides_nothing_at_the_ends_of_the_bracket(measure):
    """Where f² is additive, the least solution is exact, so every set lies on the upper end."""
    keys = {"objective": "square_root", "optimizer": "balcan_harvey", "design": "fixed_size", "N": 200, "trials": 5}
    shares = "E(mean(truth <= sqrt(n+1)*prediction)),E(mean(truth < sqrt(n+1)*prediction)),P(pmac_factor == 1)"
    assert measure(shares, **keys).estimate.tolist() == [1, 0, 1]


def test_a_learner_of_least_squares_is_inversion(measure):
    keys = {"optimizer": ["inversion", least_squares], "objective": "staircase", "N": [6, 20], "k": 4, "budget": 2}
    table = measure("E(ratio),E(test_error),Q(pmac_factor, 0.5)", **keys)
    built_in, learner = (rows.estimate.tolist() for _, rows in table.groupby("optimizer"))
    assert learner == pytest.approx(built_in)


def test_a_learner_solves_observations(root, tmp_path):
    def affine(A, b, budget, rng):
        *w, intercept = np.linalg.lstsq(np.column_stack([A, np.ones(len(A))]), b)[0]
        return lambda sets: sets @ w + intercept

    keys = {"file": root / "examples" / "observations.csv", "budget": 3, "out": tmp_path}
    table = run("solve", optimizer=["inversion", affine], **keys).tables["solve"]
    built_in, learner = (set(rows.element) for _, rows in table[table.chosen].groupby("optimizer"))
    assert learner == built_in


def test_the_example_learns_overlaps_that_no_additive_model_sees(measure, root):
    optimizers = ["inversion", f"{root}/examples/pair_learner.py:fit"]
    additive, pairs = measure(
        "E(test_error)", optimizer=optimizers, objective="karate", N=400, design="fixed_size", trials=3
    ).estimate
    assert pairs < 0.7 * additive


@pytest.mark.parametrize("of", ["E(ratio)", "E(test_error)"])
@pytest.mark.parametrize(
    ("model", "message"),
    [("1 // 0", "ZeroDivisionError"), ("sets", "its model returned the shape"), ("sets[:, 0] * 1e999", "not finite")],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_learner_is_blamed_for_its_model(of, model, message, measure, tmp_path):
    (tmp_path / "bad.py").write_text(f"def fit(A, b, budget, rng):\n    return lambda sets: {model}\n")
    with pytest.raises(PluginError, match=f"(?s)bad.py:fit failed in trial 0.*{message}"):
        measure(of, optimizer=f"{tmp_path}/bad.py:fit")


def test_a_plugin_that_only_chooses_has_no_model(measure, root):
    with pytest.raises(PluginError, match="a model is asked for"):
        measure("E(test_error)", optimizer=f"{root}/examples/elite_optimizer.py:pick")


def test_a_quantity_sees_the_trial_of_the_built_in_ones(measure):
    def worth(A, rng, f, chosen):
        return f(np.isin(range(A.shape[1]), chosen)[None])[0]

    def spread(A, rng, b, f):
        errors = b - f(A)
        b[:] = A[:] = 0
        return errors @ errors / len(b)

    keys = {"quantity": [spread, worth], "noise": 2, "optimizer": ["nnls", "average_weight"]}
    table = measure("P(abs(worth - value) < 1e-9 + 0*spread),E(spread)", **keys)
    assert table.estimate[:2].tolist() == [1, 1]
    assert table.estimate[2:].tolist() == [pytest.approx(4, abs=1.5)]  # 4 standard errors, and for no optimizer


def test_f_refuses_what_is_no_matrix_of_sets(measure):
    with pytest.raises(PluginError, match="f takes a matrix of zeros and ones"):
        measure("E(twice)", quantity=twice)


def twice(A, rng, f):
    return f(2 * A)[0]
