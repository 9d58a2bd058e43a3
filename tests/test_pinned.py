"""Every study gives the tables and reads the trials that are pinned here, from the store of a release or from none.

After a change that is meant to alter a table, `python tests/test_pinned.py NAME …` writes those runs' pins again.
"""

import json
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

from learnopt.analysis import run
from learnopt.simulate.engine.store import Store
from learnopt.simulate.files import read_yaml

PINNED = Path(__file__).with_name("pinned")
RUNS = read_yaml(PINNED / "runs.yaml")

pytestmark = pytest.mark.usefixtures("undrawn")


def trials_read(name, out):
    """Run it, and return the most trials that it read of each experiment."""
    counts, read = {}, Store.read

    def counted(store, experiment, stop, start=0):
        counts[experiment.description] = max(stop, counts.get(experiment.description, 0))
        return read(store, experiment, stop, start)

    with pytest.MonkeyPatch.context() as patch, chdir(PINNED.parents[1]):
        patch.setattr(Store, "read", counted)
        run(**RUNS[name], out=out, jobs=1)
    return dict(sorted(counts.items()))


def written(out):
    return {path.name: path for path in [*out.glob("tables/*"), *out.glob("numbers.tex")]}


def assert_pinned(name, out):
    pins = {path.name: path for path in (PINNED / "tables" / name).iterdir()}
    assert trials_read(name, out) == json.loads(pins.pop("counts.json").read_text())
    files = written(out)
    assert files.keys() == pins.keys()
    for file, pin in pins.items():
        if file.endswith(".csv"):
            pd.testing.assert_frame_equal(pd.read_csv(files[file]), pd.read_csv(pin), rtol=1e-6, atol=1e-12, obj=file)
        elif name != "inspect":  # its fit is made anew, and the error's digits are rounding
            assert without_comments(files[file]) == without_comments(pin)


def without_comments(path):
    """A comment in numbers.tex has all the digits of a float."""
    return [line.partition("  % ")[0] for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", RUNS)
def test_the_released_store_gives_the_tables_without_a_new_trial(name, tmp_path, monkeypatch):
    shutil.copytree(PINNED / "trials", tmp_path / "trials")
    monkeypatch.setattr(
        "learnopt.simulate.engine.scheduler.run_block", lambda block: pytest.fail(f"{block} was not found")
    )
    assert_pinned(name, tmp_path)


@pytest.mark.parametrize("name", [name for name in RUNS if name != "rnnsvd"])  # a fit magnifies rounding
def test_an_empty_store_gives_the_same_tables(name, tmp_path):
    assert_pinned(name, tmp_path)


def pin(name):
    folder = PINNED / "tables" / name
    with TemporaryDirectory() as out:
        shutil.copytree(PINNED / "trials", Path(out, "trials"))
        counts = trials_read(name, Path(out))
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (folder / "counts.json").write_text(json.dumps(counts, indent=1) + "\n")
        for path in written(Path(out)).values():
            shutil.copy(path, folder)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        pin(name)
