import csv
import shlex
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import settings

from learnopt.analysis import run
from learnopt.analysis.cli import main
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.fields.registry import FIELDS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def data():
    """The folder of reference data beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data is absent")
    return folder


@pytest.fixture(scope="session")
def reference():
    """Exact probabilities of full rank for n ≤ 5, from a Markov chain over subspaces: each row, with its design."""
    with (ROOT / "tests" / "exact_full_rank.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        density = {"k": int(row["k"])} if row["k"] else {"p": Fraction(row["p"])}
        design = make_design(row["design"], int(row["n"]), **density)
        row |= {"design": design, "field": FIELDS[row["field"]], "N": int(row["N"])}
    return rows


@pytest.fixture
def tables(tmp_path):
    """Run a study in this process, into the test's own folder, and return its tables."""
    return lambda study, **keys: run(study, **{"out": tmp_path / "out", "jobs": 1} | keys).tables


@pytest.fixture
def cli(tmp_path, capsys, monkeypatch):
    """Run a command line in this process, in the test's own folder: its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def call(line):
        code = main(shlex.split(line))
        return code, *capsys.readouterr()

    return call


@pytest.fixture
def undrawn(monkeypatch):
    """Skip drawing, which is most of the time of a small run."""
    monkeypatch.setattr("learnopt.analysis.output.folder.render", lambda plot: {"png": b"", "pdf": b""})
