"""What a release stored must open, and come out again, in every later one. Never regenerate `format_1`."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from learnopt.analysis import run
from learnopt.simulate.files import read_yaml

FORMAT_1 = Path(__file__).with_name("format_1")
RUNS = read_yaml(FORMAT_1 / "runs.yaml")
PAPER = Path(__file__).parents[1] / "outputs" / "paper" / "tables"

pytestmark = pytest.mark.usefixtures("undrawn")


def assert_same(found, expected):
    """Later releases may add columns. Counts are the same, and other numbers agree to a relative 1e-6."""
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False, rtol=1e-6, atol=1e-12)
    counts = list(expected.select_dtypes("int"))
    assert (found[counts] == expected[counts]).all(axis=None)


def assert_tables(name, out):
    run(**RUNS[name], out=out, jobs=1)
    expected = list((FORMAT_1 / "tables" / name).glob("*.csv"))
    assert expected
    for table in expected:
        assert_same(pd.read_csv(out / "tables" / table.name), pd.read_csv(table))


@pytest.mark.parametrize("name", RUNS)
def test_a_store_of_format_1_gives_its_tables_without_a_new_trial(name, tmp_path, monkeypatch):
    shutil.copytree(FORMAT_1 / "trials", tmp_path / "trials")
    monkeypatch.setattr(
        "learnopt.simulate.engine.scheduler.run_block", lambda block: pytest.fail(f"{block} was not found")
    )
    assert_tables(name, tmp_path)


@pytest.mark.parametrize("name", [name for name in RUNS if name != "rnnsvd"])  # a fit magnifies rounding
def test_its_trials_come_out_again(name, tmp_path):
    assert_tables(name, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "entry"), [("rank", "square"), ("tail", "depth"), ("spectrum", "by_rows"), ("optimize", "counterexample")]
)
def test_the_committed_paper_is_current(root, tmp_path, study, entry):
    typed = read_yaml(root / "conf" / "paper.yaml")[f"{study}_{entry}"]
    run(**{key: typed[key] for key in typed.keys() - {"quick", "figures", "tables"}}, out=tmp_path, jobs=1)
    found, paper = pd.read_csv(tmp_path / "tables" / f"{study}.csv"), pd.read_csv(PAPER / f"{study}.csv")
    keys = [key for key in ("objective", "design", "n", "k", "field", "N", "optimizer", "quantity") if key in found]
    cells = found.assign(p=found["p"].round(9))[[*keys, "p", "trials"]]
    assert_same(found, cells.merge(paper.assign(p=paper["p"].round(9)), how="left")[list(found)])
