"""Threads share the settings of FLINT, BLAS and the warnings. No result may depend on what another thread does."""

import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
from distributed import LocalCluster
from flint import ctx
from threadpoolctl import threadpool_info, threadpool_limits

from learnopt.analysis import run
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.formulas.formula import parse
from learnopt.simulate.process_state import ignoring_warnings, one_thread
from learnopt.simulate.tail.experiment import mixture
from learnopt.simulate.tail.mixture import Mixture
from learnopt.simulate.tail.repeats import log_expected_waste, log_too_few_rows

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def interleaved():
    """Make threads take turns after almost every step, so that a race shows in every run."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


def written(study, out, **keys):
    mixture.cache_clear()
    run(study, out=out, **{"jobs": 1} | keys)
    return {path.name: path.read_bytes() for path in out.glob("tables/*")}


@pytest.mark.usefixtures("interleaved")
def test_balls_and_series_are_the_same_in_four_threads():
    def exact_parts(n):
        design = make_design("bernoulli", n, p=Fraction(2, 5))
        cancelling = parse("(1 + exp(-20*n)) - 1")({"n": n})
        return log_too_few_rows(design, n + 1 + n % 4), log_expected_waste(design), cancelling

    sizes, before = list(range(8, 40)) * 2, (ctx.prec, ctx.cap)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(exact_parts, sizes)) == list(map(exact_parts, sizes))
    assert (ctx.prec, ctx.cap) == before


@pytest.mark.parametrize(
    "keys",
    [
        {"study": "tail", "n": 12, "p": 0.4, "N": "n+2,3000", "field": "R", "trials": 20},
        {"study": "rank", "n": "4,20", "N": "n,n+9", "trials": 20},
        {"study": "measure", "of": "P(not full_rank)", "n": 8, "N": "9,4000", "field": "F2", "trials": 20},
    ],
    ids=lambda keys: keys["study"],
)
def test_no_table_depends_on_the_precision_that_another_thread_has_set(keys, tmp_path):
    usual = written(out=tmp_path / "usual", **keys)
    with ctx.workprec(3):
        assert written(out=tmp_path / "coarse", **keys) == usual


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def overlapping(context, look):
    """Open the context in two threads and close the first one first. Return what the second sees, and what is left."""
    first, second = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
    with first, second:
        early, late = context(), context()
        first.submit(early.__enter__).result()
        second.submit(late.__enter__).result()
        first.submit(early.__exit__, None, None, None).result()
        inside = second.submit(look).result()
        second.submit(late.__exit__, None, None, None).result()
        return inside, look()


def test_blas_stays_on_one_thread_until_the_last_trial_ends():
    def set_from_elsewhere(limits):
        setter = threading.Thread(target=threadpool_limits, args=(limits,))
        setter.start()
        setter.join()

    with one_thread():  # which loads every BLAS
        pass
    usual = threadpool_info()
    set_from_elsewhere(2)
    try:
        assert overlapping(one_thread, blas_threads) == ({1}, {2})
    finally:
        set_from_elsewhere(usual)


def test_a_warning_is_ignored_until_the_last_thread_is_done():
    def is_shown():
        with warnings.catch_warnings(record=True) as shown:
            warnings.warn("seen", BytesWarning, stacklevel=1)
        return bool(shown)

    warnings.simplefilter("always")
    assert overlapping(lambda: ignoring_warnings(BytesWarning), is_shown) == (False, True)


TAIL = {"n": "30,34,38,42", "p": 0.4, "N": "n+1,n+2,n+3,n+4", "field": "R", "trials": 20}


@pytest.mark.slow
@pytest.mark.usefixtures("interleaved")
def test_a_dask_worker_with_four_threads_stores_the_same_trials(tmp_path, monkeypatch):
    # This worker lives in the test's process, and must not find the samplers that the coordinator has made.
    monkeypatch.setattr("learnopt.simulate.tail.experiment.mixture", Mixture)
    with LocalCluster(
        n_workers=1, threads_per_worker=4, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        threaded = written("tail", tmp_path / "dask", backend="dask", scheduler=cluster.scheduler_address, **TAIL)
    assert threaded == written("tail", tmp_path / "alone", **TAIL)


@pytest.mark.slow
def test_runs_in_several_threads_write_the_same_tables(tmp_path):
    runs = [
        {"study": "tail", **TAIL},
        {"study": "tail", **TAIL, "p": 0.3},
        {"study": "rank", "n": "4,16", "trials": 2000},
        {"study": "spectrum", "n": 128, "N": 256, "trials": 40},
        {"study": "rnnsvd", "n": 8, "trials": 10},
        {"study": "optimize", "n": 64, "N": 128, "optimizer": "inversion,average_weight", "trials": 50},
        {"study": "claims", "check": "P(not full_rank) <= exp(-n)", "n": 8, "N": "20,2000", "field": "F2"},
        {"study": "worst_case", "n": 6, "budget": 2},
    ]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda place: written(out=tmp_path / f"{place}", **runs[place]), range(len(runs))))
    assert together == [written(out=tmp_path / f"alone{place}", **keys) for place, keys in enumerate(runs)]
