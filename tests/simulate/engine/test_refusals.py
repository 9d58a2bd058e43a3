"""What cannot run says what it lacks, and all else runs."""

import math
import sys
from importlib.metadata import Distribution, PackageNotFoundError

import pytest

from learnopt.simulate.errors import PluginError

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.mark.parametrize("p", ["1e-50", "1-1e-50"])
def test_tail_runs_at_the_least_density(tables, p):
    """Nearly every column is all zeros, or all ones, so failure is as good as certain."""
    table = tables("tail", n=8, p=p, N="8,1000", trials=100)["tail"]
    assert table["log10_failure"].tolist() == pytest.approx([0] * len(table), abs=1e-12)


def test_tail_is_right_at_the_least_density_where_failure_is_rare(tables):
    """One column fails only if all its N entries are zero."""
    table = tables("tail", n=1, p="1-1e-50", N=3, trials=100)["tail"]
    assert all(math.isclose(value, -150) for value in table["log10_failure"])


@pytest.mark.parametrize(
    ("keys", "remedy"),
    [
        ("design=size_law sizes=j", "bernoulli, fixed_size, at_most_k"),
        ("p=9e-51", "at least 1e-50"),
        ("field=F3", "field=R or field=F2"),
    ],
)
def test_tail_says_what_would_work(cli, keys, remedy):
    code, _, error = cli(f"study=tail n=8 N=12 {keys}")
    assert (code, error.count("\n"), remedy in error) == (2, 1, True), error


def test_without_torch_all_runs_but_what_needs_it(cli, monkeypatch, tmp_path):
    def from_name(name, usual=Distribution.from_name):
        if name == "torch":
            raise PackageNotFoundError(name)
        return usual(name)

    cli("study=rnnsvd n=4 trials=2 jobs=1 out=before")  # scipy looks for torch among the modules as it is imported
    monkeypatch.setattr(Distribution, "from_name", from_name)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert cli("n=4 trials=10 jobs=1")[0] == 0
    code, _, error = cli("study=rnnsvd n=4 trials=2 solver=lbfgs jobs=1 out=needs")
    assert (code, error.count("\n"), "need torch" in error) == (2, 1, True), error
    assert not (tmp_path / "needs").exists()


def test_a_function_that_fails_is_repeated_from_python(tables):
    keys = {
        "design": lambda rng, count, n, p, k: [[1 // int(rng.integers(2))] * n] * count,
        "n": 2,
        "N": 2,
        "trials": 50,
    }
    with pytest.raises(PluginError, match=r"call run again with trial=\d+") as first:
        tables("rank", **keys)
    with pytest.raises(PluginError, match=f"failed in trial {first.value.trial}"):
        tables("rank", **keys, trial=first.value.trial)
