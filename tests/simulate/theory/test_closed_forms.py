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
