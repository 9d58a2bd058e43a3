"""Input past a limit is refused in a process that has too little memory and CPU time to attempt it."""

import io
import resource
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.lib import format as npy

MEMORY, CPU_SECONDS = 2**30, 60


def array_header():
    file = io.BytesIO()
    npy.write_array_header_1_0(file, {"descr": "<i8", "fortran_order": False, "shape": (10**9, 8)})
    return file.getvalue()


ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))
FILES = {
    "rows.mtx": b"%%MatrixMarket matrix coordinate pattern general\n1000000000 8 1\n1 1\n",
    "rows.alist": b"8 1000000000\n1 1\n",
    "rows.npy": array_header(),
    "rows.txt": b"1000000000 1000000000\n1 1\n",
    "aliases.yaml": ALIASES.encode(),
    "deep.yaml": b"n: " + b"[" * 100_000,
}
CAUSES = {
    "n=1e9": "n must be from 1 to 100,000",
    "n=20000": "n is 20,000, past the limit of 16,384",
    "design=fixed_size k=3 n=20000": "Only field=F2",
    "study=tail design=fixed_size k=3 n=20000 N=1e5 field=F2": "past the limit of 16,384",
    "study=optimize design=fixed_size k=3 n=20000 optimizer=average_weight": "past the limit of 16,384",
    "N=9**9**9": "past the limit of 2^",
    "N=1e9": "N must be from 1 to 10,000,000",
    "trials=1e30": "trials must be from 1 to 1,000,000,000,000",
    "n=range(1,1001) N=range(1,1001) seed=range(1000)": "more points than the limit of 200,000",
    "seed=range(1e15)": "values is past the limit of 200,000",
    "N=" + "1+" * 20_000 + "1": "a formula's length is 40,001",
    "study=spectrum n=10000 N=1e6": "N·n is 10,000,000,000, past the limit of 200,000,000",
    "study=optimize n=10000 N=1e7 k=100": "N·n is 100,000,000,000, past the limit",
    "study=inspect file=rows.mtx": "rows in rows.mtx is 1,000,000,000, past the limit",
    "study=inspect file=rows.alist": "rows in rows.alist is 1,000,000,000, past the limit",
    "study=inspect file=rows.npy": "does not have the 8,000,000,000 entries",
    "study=optimize objective=rows.txt format=orlib": "1,000,000,000, past the limit",
    "study=solve file=large.csv": "larger than the limit of 200 MB",
    "study=claims file=aliases.yaml": "the number of values in aliases.yaml",
    "--config-name deep.yaml": "the nesting in deep.yaml",
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


QUICK = "N=9**9**9", "study=inspect file=rows.mtx", "--config-name deep.yaml"  # each starts a process of its own


@pytest.mark.parametrize(
    "line", [pytest.param(line, id=line[:50], marks=() if line in QUICK else pytest.mark.slow) for line in CAUSES]
)
def test_it_is_refused_under_a_cap(tmp_path, monkeypatch, line):
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    with (tmp_path / "large.csv").open("wb") as sparse:
        sparse.truncate(2 * MEMORY)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # it reserves memory for each core
    command = [Path(sys.executable).with_name("learnopt"), *shlex.split(line)]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=cap, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert CAUSES[line] in done.stderr
    assert not (tmp_path / "outputs").exists()
