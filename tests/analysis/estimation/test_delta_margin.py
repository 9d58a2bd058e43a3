"""Each guard of the delta method by itself, and its margin against influence functions derived by hand."""

import math

import numpy as np
import pytest
from scipy import stats

from learnopt.analysis.estimation.look import Look
from learnopt.analysis.estimation.methods.delta import delta_margin
from learnopt.simulate import sample


def margin(formula, terms, trials=None):
    """Return the margin of a formula in the means of these terms, which have a value for each of the first trials."""
    terms = np.array(terms)
    means, count = terms.mean(axis=1), terms.shape[1]
    influences = (terms - means[:, None]) / count
    return delta_margin(lambda rows: formula(*rows), means, influences, Look(None, trials or count, 0.95))


def signs(trials):
    return np.repeat([-1.0, 1.0], trials // 2)


def one_in_ten(trials):
    """Return values whose squared skewness is 64/9, so that they need 712 trials."""
    return np.resize([1.0] + [0.0] * 9, trials)


def test_the_first_trials_give_the_margin_of_all():
    x, y = signs(20_000), one_in_ten(20_000)
    expected = stats.norm.ppf(0.975) * (x - y).std() / math.sqrt(2_000_000)
    assert margin(np.subtract, [x, y], trials=2_000_000) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(("trials", "applies"), [(700, False), (720, True)])
def test_a_skewed_term_needs_more_trials(trials, applies):
    assert (margin(np.add, [10 * signs(trials), one_in_ten(trials)]) is not None) == applies


@pytest.mark.parametrize(("trials", "applies"), [(700, False), (720, True)])
def test_a_skewed_difference_of_symmetric_terms_needs_more_trials(trials, applies):
    common = 10 * signs(trials)
    assert (margin(np.subtract, [common + one_in_ten(trials), common]) is not None) == applies


@pytest.mark.parametrize(("bend", "applies"), [(0.07, True), (0.14, False)])
def test_a_formula_may_stray_from_its_plane_by_a_tenth(bend, applies):
    """For z normal with the deviation 2, c·z² has 2√3·c times the root mean square of z."""
    c, standard_error = bend / (2 * math.sqrt(3)), 1 / math.sqrt(400)
    assert (margin(lambda x: x / standard_error + c * (x / standard_error) ** 2, [signs(400)]) is not None) == applies


@pytest.mark.usefixtures("undrawn")
def test_a_variance_and_a_conditional_mean_have_their_influence_functions(tables):
    x = np.array([(sample("bernoulli", 12, 1, trial=trial) == 0).sum() for trial in range(1500)])
    meets = x > 6
    numerators = {
        "Var(zero_columns)": (x.var(), (x - x.mean()) ** 2),
        "E(zero_columns, given=zero_columns > 6)": (x[meets].mean(), meets * (x - x[meets].mean()) / meets.mean()),
    }
    for numerator, (value, influences) in numerators.items():
        row = tables("measure", of=f"{numerator}/E(zero_columns)", n=12, N=1, trials=1500)["measure"].iloc[0]
        spread = np.std(influences - value / x.mean() * x) / x.mean()
        expected = spread * (stats.t.ppf(0.975, 1499) / math.sqrt(1499) + math.log(20) / 1500)
        assert row["ci_high"] - row["estimate"] == pytest.approx(expected, rel=0.01), numerator
