"""What every registered design, field and quantity declares is true of its trials.

Each comparison allows 6 standard errors, or has a binomial p-value of 1e-8: under 1e-5 false alarms in all.
"""

from importlib import import_module

import flint
import numpy as np
import pytest
from scipy import stats

from learnopt.analysis.config.grid import expand
from learnopt.analysis.config.point import QuestionPoint
from learnopt.analysis.config.settings import defaults
from learnopt.analysis.estimation.estimator import Estimator, reference_requests
from learnopt.simulate import rank, sample
from learnopt.simulate.designs.bernoulli import Bernoulli
from learnopt.simulate.designs.registry import DESIGN_KEYS, DESIGNS, make_design
from learnopt.simulate.engine.experiment import Experiment
from learnopt.simulate.engine.runner import TrialRequest, collect
from learnopt.simulate.engine.store import Store
from learnopt.simulate.fields.real import R
from learnopt.simulate.fields.registry import FIELDS
from learnopt.simulate.kernels.bits import unpack
from learnopt.simulate.quantities.rank import RowsNeeded
from learnopt.simulate.quantities.registry import MODULES, QUANTITIES

TRIALS, ALARM = 4000, 1e-8
EACH_DESIGN = pytest.mark.parametrize("name", DESIGNS)
EACH_FIELD = pytest.mark.parametrize("field", FIELDS.values(), ids=FIELDS)


def matrices(design, N):
    return np.array([unpack(design.draw(1, trial, N), design.n) for trial in range(TRIALS)])


def flint_rank(A, field):
    entries = A.astype(int).tolist()
    return (flint.nmod_mat(entries, field.characteristic) if field.characteristic else flint.fmpz_mat(entries)).rank()


@EACH_DESIGN
def test_a_designs_trial_depends_on_its_seed_and_number_alone(name):
    assert DESIGNS[name].name == name
    assert DESIGNS[name].label
    A = sample(name, 70, 70, k=4, trial=3)
    assert np.array_equal(A, sample(name, 70, 70, k=4, trial=3))
    assert not np.array_equal(A, sample(name, 70, 70, k=4, trial=4))
    assert not np.array_equal(A, sample(name, 70, 70, k=4, trial=3, seed=1))
    if not DESIGNS[name].is_square:
        assert np.array_equal(A[:9], sample(name, 70, 9, k=4, trial=3))


@EACH_DESIGN
def test_a_design_has_the_moments_that_it_declares(name):
    design = make_design(name, 6, k=2)
    A = matrices(design, 6)
    seen = {"density": A[:, :, 0].mean(axis=1), "pair_probability": (A[:, :, 0] * A[:, :, 4]).mean(axis=1)}
    for moment, values in seen.items():
        if (declared := getattr(design, moment)) is not None:
            assert values.mean() == pytest.approx(float(declared), abs=6 * stats.sem(values) + 1e-12), moment
    assert design.row_sum is None or (A.sum(axis=2) == design.row_sum).all()


@EACH_DESIGN
@EACH_FIELD
@pytest.mark.parametrize(("n", "k"), [(4, 2), (4, 3), (6, 1), (6, 3)])
def test_a_designs_closed_forms_hold_over_every_field(name, field, n, k):
    design = make_design(name, n, k=k)
    N = n if design.is_square else 2 * n
    successes = sum(flint_rank(A, field) == n for A in matrices(design, N))
    if (exact := design.full_rank_probability(field, N)) is not None:
        assert stats.binomtest(successes, TRIALS, float(exact)).pvalue > ALARM
    assert stats.binom.cdf(successes, TRIALS, float(design.lower_bound(field, N) or 0)) > ALARM
    assert not (successes and design.why_never_full_rank(field))


@EACH_DESIGN
def test_a_new_version_of_a_design_has_trials_of_its_own(name, monkeypatch):
    def identity():
        return RowsNeeded(make_design(name, 6, k=2), R, 6, 0).identity

    before = identity()
    monkeypatch.setattr(DESIGNS[name], "version", DESIGNS[name].version + 1)
    assert identity() != before


@EACH_FIELD
def test_a_fields_ranks_are_flints(field):
    assert FIELDS[field.name] is field
    design = make_design("bernoulli", 6, p=0.4)
    stored = RowsNeeded(design, field, 9, 1).run(range(300))["rows_needed"].filled(0)
    for A, needed in zip(matrices(design, 9), stored, strict=False):
        assert rank(3 * A[:6] - A[3:], field.name) == flint_rank(3 * A[:6] - A[3:], field)
        assert needed == next((N for N in range(6, 10) if flint_rank(A[:N], field) == 6), 0)


@pytest.mark.parametrize("quantity", QUANTITIES.values(), ids=QUANTITIES)
def test_a_quantity_has_its_kind_its_range_and_its_keys(quantity, tmp_path):
    """The point has no keys but those that the quantity declares."""
    texts = defaults("claims") | {"n": "4", "k": "2", "N": "12", "field": "R"}
    [point] = expand({key: texts[key] for key in [*DESIGN_KEYS, "seed", *quantity.keys]}, QuestionPoint).points
    estimator, store = Estimator.of(quantity, point), Store(tmp_path)
    collect([*reference_requests([estimator]), TrialRequest(estimator.experiments, (40,))], store, jobs=1)
    [values] = estimator.values(store, 40)
    least, most = quantity.limits(point, store)
    assert len(values) == 40
    assert ((least <= values) & (values <= most)).all()
    assert quantity.kind == "float" or (values % 1 == 0).all()
    assert quantity.label
    assert quantity.seconds(point) > 0


def test_no_two_experiments_or_quantities_have_one_name():
    kinds = [each.kind for each in Experiment.__subclasses__() if each.__module__.startswith("learnopt.")]
    offered = [
        quantity for name in MODULES for quantity in import_module(f"learnopt.simulate.quantities.{name}").OFFERED
    ]
    assert (len(set(kinds)), len(QUANTITIES)) == (len(kinds), len(offered))


@pytest.mark.parametrize(("base", "method"), [(Bernoulli, "draw"), (RowsNeeded, "run")])
def test_a_subclass_cannot_pass_for_its_base(base, method):
    with pytest.raises(TypeError, match="its own"):
        type("Other", (base,), {method: print})
