"""What every registered design, field and quantity declares is true of its trials.

Each comparison allows 6 standard errors, or has a binomial p-value of 1e-8: under 2e-5 false alarms in all.
"""

from fractions import Fraction
from functools import partial
from importlib import import_module

import flint
import numpy as np
import pytest
from scipy import stats

from learnopt.analysis.config.grid import expand
from learnopt.analysis.config.keys import Keys
from learnopt.analysis.config.point import QuestionPoint
from learnopt.analysis.config.settings import defaults
from learnopt.analysis.estimation.sampling import reference_requests
from learnopt.analysis.estimation.statistic import Mean
from learnopt.simulate import rank, sample
from learnopt.simulate.designs.bernoulli import Bernoulli
from learnopt.simulate.designs.entries import ENTRIES
from learnopt.simulate.designs.registry import DESIGN_KEYS, DESIGNS, make_design
from learnopt.simulate.designs.size_law import Sizes
from learnopt.simulate.engine.experiment import Experiment
from learnopt.simulate.engine.runner import TrialRequest, collect
from learnopt.simulate.engine.store import Store
from learnopt.simulate.fields.real import R
from learnopt.simulate.fields.registry import FIELDS, find_field
from learnopt.simulate.quantities.rank import RowsNeeded
from learnopt.simulate.quantities.registry import MODULES, QUANTITIES
from learnopt.simulate.quantities.stack import OfMatrix, OnStacks

TRIALS, ALARM = 4000, 1e-8
EACH_DESIGN = pytest.mark.parametrize("name", DESIGNS)
EACH_PATTERN = pytest.mark.parametrize("name", [name for name in DESIGNS if DESIGNS[name].takes_entries()])
EACH_FIELD = pytest.mark.parametrize(
    "field", [*map(find_field, [*FIELDS, "F3", "F2147483647"])], ids=lambda field: field.name
)
KINDS_OF_MATRIX = [*(("binary", name) for name in (*FIELDS, "F3")), ("signs", "R"), ("signs", "F3"), ("uniform", "F3")]


def own_keys(name):
    """A value for each key of a design that has no default."""
    return {"sizes": lambda j: j % 3} if name == "size_law" else {}


def design_at(name, n, N, k, entries="binary", field=None):
    own = {key: Sizes.of("", [Fraction(law(j)) for j in range(n + 1)]) for key, law in own_keys(name).items()}
    return ENTRIES[entries](make_design(name, n, k=k, N=N, **own), field)


def matrices(design, N, trials=TRIALS):
    return design.matrices(1, np.arange(trials), N).astype(float)


def flint_rank(A, field):
    entries = A.astype(int).tolist()
    return (flint.nmod_mat(entries, field.characteristic) if field.characteristic else flint.fmpz_mat(entries)).rank()


@EACH_DESIGN
def test_a_designs_trial_depends_on_its_seed_and_number_alone(name):
    assert DESIGNS[name].name == name
    assert DESIGNS[name].label
    draw = partial(sample, name, 70, **own_keys(name), k=4 if DESIGNS[name].takes_a_density() else None)
    A = draw(70, trial=3)
    assert np.array_equal(A, draw(70, trial=3))
    assert not np.array_equal(A, draw(70, trial=4))
    assert not np.array_equal(A, draw(70, trial=3, seed=1))
    if not design_at(name, 70, 70, 4).rows:
        assert np.array_equal(A[:9], draw(9, trial=3))


@EACH_PATTERN
def test_a_design_has_the_moments_that_it_declares(name):
    design = design_at(name, 6, 6, 2)
    A = matrices(design, 6)
    seen = {"density": A[:, :, 0].mean(axis=1), "pair_probability": (A[:, :, 0] * A[:, :, 4]).mean(axis=1)}
    for moment, values in seen.items():
        if (declared := getattr(design, moment)) is not None:
            assert values.mean() == pytest.approx(float(declared), abs=6 * stats.sem(values) + 1e-12), moment
    assert design.row_sum is None or (A.sum(axis=2) == design.row_sum).all()
    signs = matrices(design_at(name, 6, 6, 2, "signs"), 6)
    products, declared = (signs[:, :, 0] * signs[:, :, 4]).mean(axis=1), design_at(name, 6, 6, 2, "signs").second_moment
    assert declared == (1, pytest.approx(products.mean(), abs=6 * stats.sem(products) + 1e-12))


@EACH_PATTERN
@pytest.mark.parametrize(("entries", "field"), KINDS_OF_MATRIX)
@pytest.mark.parametrize(
    ("n", "k"), [(4, 2), *(pytest.param(*each, marks=pytest.mark.slow) for each in [(4, 3), (6, 1), (6, 3)])]
)
def test_a_designs_closed_forms_hold_over_every_field(name, entries, field, n, k):
    N, field = n if DESIGNS[name].is_square else 2 * n, find_field(field)
    design = design_at(name, n, N, k, entries, field)
    ranks = design.ranks(field, 1, np.arange(TRIALS), N)
    assert ranks[:200].tolist() == [flint_rank(A, field) for A in matrices(design, N, 200)]
    assert ((design.rows_needed(field, 1, np.arange(TRIALS), N) > 0) == (ranks == n)).all()
    successes = int((ranks == n).sum())
    if (exact := design.full_rank_probability(field, N)) is not None:
        assert stats.binomtest(successes, TRIALS, float(exact)).pvalue > ALARM
    bounds = design.lower_bound(field, N), design.union_bound(field, N), design.proved_euler_bound(N)
    lower = [float(bound) for bound in bounds if bound is not None]
    if design.pattern.has_independent_entries:  # so that the comparisons below are known to have something to compare
        assert max(lower) > 0
    for bound in lower:
        assert stats.binom.cdf(successes, TRIALS, bound) > ALARM
        assert exact is None or bound <= float(exact) + 1e-15
    if (bound := design.upper_bound(field, N)) is not None:
        assert stats.binom.sf(successes - 1, TRIALS, float(bound)) > ALARM
        assert exact is None or float(exact) <= float(bound) + 1e-15
    assert not (successes and design.why_never_full_rank(field))


@EACH_DESIGN
def test_a_new_version_of_a_design_has_trials_of_its_own(name, monkeypatch):
    def identity():
        return RowsNeeded(design_at(name, 6, 6, 2), R, 6, 0).identity

    before = identity()
    monkeypatch.setattr(DESIGNS[name], "version", DESIGNS[name].version + 1)
    assert identity() != before


@EACH_FIELD
def test_a_fields_ranks_are_flints(field):
    assert find_field(field.name.lower()) is field
    design = make_design("bernoulli", 6, p=0.4)
    stored = RowsNeeded(design, field, 9, 1).run(range(300))["rows_needed"].filled(0)
    for A, needed in zip(matrices(design, 9), stored, strict=False):
        assert rank(3 * A[:6] - A[3:], field.name) == flint_rank(3 * A[:6] - A[3:], field)
        assert needed == next((N for N in range(6, 10) if flint_rank(A[:N], field) == 6), 0)


@pytest.mark.parametrize("quantity", QUANTITIES.values(), ids=QUANTITIES)
def test_a_quantity_has_its_kind_its_range_and_its_keys(quantity, tmp_path):
    """The point has no keys but those that the quantity declares."""
    texts = defaults("claims") | {"n": "4", "k": "2", "N": "4" if "det" in quantity.name else "12", "field": "R"}
    keys = Keys({key: texts[key] for key in [*DESIGN_KEYS, "seed", *quantity.keys]}, {"k": "2"})
    [point] = expand(keys, QuestionPoint).points
    mean, store = Mean.of(quantity, point), Store(tmp_path)
    collect([*reference_requests([mean]), TrialRequest(mean.experiments, (40,))], store, jobs=1)
    [values] = mean.variable.values(store, 40)
    least, most = quantity.limits(point, store)
    assert len(values) == 40
    assert ((least <= values) & (values <= most)).all()
    assert quantity.kind == "float" or (values % 1 == 0).all()
    assert quantity.label
    assert quantity.seconds(point) > 0


def test_no_two_experiments_or_quantities_have_one_name():
    classes = [each for each in Experiment.__subclasses__() if each.__module__.startswith("learnopt.")]
    kinds = [each.kind for each in classes if each is not OnStacks]
    kinds += {name for name, quantity in QUANTITIES.items() if isinstance(quantity, OfMatrix)} - {"rank"}
    kinds += ["spectrum", "singular_values", "zeros", "determinant"]
    offered = [
        quantity for name in MODULES for quantity in import_module(f"learnopt.simulate.quantities.{name}").OFFERED
    ]
    assert (len(set(kinds)), len(QUANTITIES)) == (len(kinds), len(offered))


@pytest.mark.parametrize(("base", "method"), [(Bernoulli, "draw"), (RowsNeeded, "run")])
def test_a_subclass_cannot_pass_for_its_base(base, method):
    with pytest.raises(TypeError, match="its own"):
        type("Other", (base,), {method: print})
