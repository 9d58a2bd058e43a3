"""A file is written whole or not at all, and what a killed writer leaves is swept away."""

import os
import subprocess
import sys

import pytest

from learnopt.simulate.engine.writing import sweep_temporaries, write_atomically

KILLED = """
import os, pathlib, sys
from learnopt.simulate.engine.writing import write_atomically
os.fsync = lambda file: os.kill(os.getpid(), 9)
write_atomically(pathlib.Path(sys.argv[1]), b"half")
"""


@pytest.mark.usefixtures("undrawn")
def test_the_next_run_sweeps_away_what_a_killed_one_left(tables, tmp_path):
    for folder in "trials/causes", "tables", ".":
        (tmp_path / "out" / folder).mkdir(parents=True, exist_ok=True)
        subprocess.run([sys.executable, "-c", KILLED, tmp_path / "out" / folder / "file"], check=False)
    assert len(list(tmp_path.rglob(".*.tmp"))) == 3
    tables("rank", n=4, N=4, field="F2", trials=10)
    assert not list(tmp_path.rglob(".*.tmp"))


def test_another_machines_file_stays_for_an_hour_and_a_users_own_for_ever(tmp_path):
    fresh, old, own = (tmp_path / f".{name}.tmp" for name in (f"{'a' * 32}-00000000-999999999", "b" * 32, "notes"))
    for path in fresh, old, own:
        path.touch()
    for path in old, own:
        os.utime(path, (0, 0))
    sweep_temporaries(tmp_path)
    assert set(tmp_path.iterdir()) == {fresh, own}


@pytest.mark.parametrize(("seems_old", "attempts"), [(False, 1), (True, 2)])
def test_a_sweep_does_not_harm_a_write_that_is_under_way(tmp_path, monkeypatch, seems_old, attempts):
    seen = []

    def sweep_meanwhile(file):
        seen.extend(tmp_path.iterdir())
        if seems_old and len(seen) == 1:
            os.utime(seen[0], (0, 0))
        sweep_temporaries(tmp_path)

    monkeypatch.setattr(os, "fsync", sweep_meanwhile)
    write_atomically(tmp_path / "file", b"whole")
    assert ([path.read_bytes() for path in tmp_path.iterdir()], len(seen)) == ([b"whole"], attempts)
