import itertools
import math
from fractions import Fraction

import pytest
from scipy import stats

from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.fields.real import R
from learnopt.simulate.fields.registry import FIELDS
from learnopt.simulate.theory.probability import NEVER, euler_bound, least_rows


def exact(design, field, N):
    return design.full_rank_probability(FIELDS[field], N)


def lower_bound(design, field, N):
    return design.lower_bound(FIELDS[field], N)


def test_exact_values_are_those_of_the_reference(reference):
    for row in reference:
        found, truth = row["design"].full_rank_probability(row["field"], row["N"]), Fraction(row["fraction"])
        assert abs(found.number - truth) <= min(truth, 1 - truth) / 10**60, row


@pytest.mark.parametrize(
    ("field", "counts"), [("R", [1, 6, 174, 22560, 12514320]), ("F2", [1, 6, 168, 20160, 9999360])]
)
def test_invertible_matrices_are_counted_as_in_oeis_a055165_and_a002884(field, counts):
    for n, count in enumerate(counts, 1):
        assert float(exact(make_design("bernoulli", n), field, n)) == count / 2 ** (n * n)


@pytest.mark.parametrize("n", [6, 300])
def test_the_coupon_collector_survives_cancellation(n):
    for name, k, rows in ("fixed_size", 1, n), ("fixed_size", n - 1, n), ("at_most_k", 1, n + 1):
        design = make_design(name, n, k=k)
        assert float(exact(design, "R", n)) == pytest.approx(math.factorial(n) / rows**n, rel=1e-14, abs=0)
        assert float(design.mean_rows_needed(R)) == pytest.approx(sum(rows / j for j in range(1, n + 1)))


def test_the_lower_bound_is_below_every_exact_value():
    for n, k, field, N in itertools.product(range(2, 6), range(1, 5), ["R", "F2"], [2, 5, 9, 40, 300]):
        for design in make_design("bernoulli", n, p=k / 5), make_design("fixed_size", n, k=min(k, n)):
            bound = lower_bound(design, field, N) or NEVER
            assert bound.log10_failure >= exact(design, field, N).log10_failure - 1e-12


def test_the_bounds_are_their_formulas():
    assert 1 - float(euler_bound(20, 59)) == pytest.approx((1 - 0.28878809508660242) ** 2)
    bernoulli, fixed = make_design("bernoulli", 20, p=0.9), make_design("fixed_size", 20, k=4)
    assert float(lower_bound(bernoulli, "R", 50)) == pytest.approx(math.prod(1 - 0.9 ** (50 - i) for i in range(20)))
    assert float(lower_bound(fixed, "R", 150)) == pytest.approx(stats.binom.sf(19, 150, 64 / 380))
    assert lower_bound(fixed, "F2", 150) is None
    least = least_rows(lambda N: lower_bound(fixed, "R", N), 20, 0.95)
    assert stats.binom.sf(19, least - 1, 64 / 380) < 0.95 <= stats.binom.sf(19, least, 64 / 380)


def test_the_sharper_bounds_lie_on_either_side_of_every_exact_value(reference):
    for row in reference:
        design, field, N = row["design"], row["field"], row["N"]
        exact = float(design.full_rank_probability(field, N))
        assert float(design.union_bound(field, N) or NEVER) <= exact + 1e-15
        assert float(design.upper_bound(field, N)) >= exact - 1e-15


def test_the_sharper_bounds_meet():
    design = make_design("fixed_size", 32, k=3)
    failures = [1 - float(bound(FIELDS["R"], 89)) for bound in (design.upper_bound, design.union_bound)]
    assert failures == pytest.approx([0.005005, 0.005032], abs=1e-6)
    assert make_design("fixed_size", 32, k=4).union_bound(FIELDS["R"], 89) is None


@pytest.mark.parametrize("N", [300, 380, 450, 1000, 5000])
def test_the_upper_bound_is_the_whole_sum_or_a_little_more(N):
    n, k = 400, 2
    whole = sum((-1) ** j * math.comb(n, j) * math.comb(n - j, k) ** N for j in range(n + 1))
    exact = Fraction(whole, math.comb(n, k) ** N)
    bound = make_design("fixed_size", n, k=k).upper_bound(FIELDS["R"], N)
    assert float(bound) >= float(exact) * (1 - 1e-15)
    if N >= 1000:
        assert bound.log10_failure == pytest.approx(math.log10(1 - exact), abs=1e-12)


@pytest.mark.parametrize(("n", "N"), [(2000, 1_330_000), (2000, 1_200_000), (2000, 1_600_000), (9, 9), (9, 900)])
def test_both_tails_of_the_binomial_bound(n, N):
    bound, law = lower_bound(make_design("fixed_size", n, k=3), "R", N), stats.binom(N, 3 * (n - 3) / n / (n - 1))
    assert (float(bound), float(bound.failure)) == pytest.approx((law.sf(n - 1), law.cdf(n - 1)), rel=1e-9, abs=0)
