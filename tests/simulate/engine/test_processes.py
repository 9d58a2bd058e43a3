"""Real processes, stopped and killed. Whatever happens, the tables are those of an undisturbed run."""

import os
import re
import resource
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from llvmlite import binding as llvm

from learnopt.simulate import sample

BIN = Path(sys.executable).parent
# A design whose trials are slow while the file `slow` exists, and which kills its worker while `fatal` does.
DESIGN = """
import os, signal, time
def rows(rng, count, n, p, k):
    if os.path.exists("{folder}/slow"):
        open(f"{folder}/ran_in_{{os.getpid()}}", "a").close()
        time.sleep(0.02)
    if os.path.exists("{folder}/fatal"):
        open("{folder}/fatal", "a").write("x")
        os.kill(os.getpid(), signal.SIGKILL)
    return rng.random((count, n)) < p
"""
ONE_LONG_STEP = "sum(range(10**15))"  # during which no other thread or signal handler runs
TRIALS = 600
SWEEP = ["design=design.py:rows", "n=6", "N=6,8", "field=F2", f"trials={TRIALS}"]
BUILT_IN = ["design=bernoulli,fixed_size", "n=16", "k=3", "trials=3e5"]


@contextmanager
def running(program, *arguments, cwd, env=None):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job, as the tests may be, hands down a Ctrl-C that is ignored.
    own = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen([BIN / program, *arguments], cwd=cwd, env=env, **own, **pipes) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def learnopt(*arguments, cwd, code=0, **options):
    done = subprocess.run(
        [BIN / "learnopt", *arguments], cwd=cwd, capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == code, done.stderr
    return done.stderr


def tables(out):
    found = {path.name: path.read_bytes() for path in out.glob("tables/*")}
    assert found
    return found


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def stored(out):
    return sorted(out.glob("trials/rank/*.parquet"))


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("processes")
    (folder / "design.py").write_text(DESIGN.format(folder=folder))
    learnopt(*SWEEP, "jobs=1", "out=undisturbed", cwd=folder)
    return folder


@pytest.fixture
def slow(home):
    (home / "slow").touch()
    yield home / "slow"
    (home / "slow").unlink(missing_ok=True)


@pytest.mark.slow
def test_tables_do_not_depend_on_workers_top_ups_shards_or_back_ends(tmp_path):
    learnopt(*BUILT_IN, "jobs=1", "out=one", cwd=tmp_path)
    learnopt(*BUILT_IN, "jobs=2", "out=two", cwd=tmp_path)
    learnopt(*BUILT_IN, "jobs=2", "backend=dask", "out=dask", cwd=tmp_path)
    learnopt(*BUILT_IN[:-1], "trials=1234", "out=topped", cwd=tmp_path)
    learnopt(*BUILT_IN, "out=topped", cwd=tmp_path)
    for i in 1, 2:
        learnopt(*BUILT_IN, f"shard={i}/2", f"out=shard{i}", cwd=tmp_path)
        assert not (tmp_path / f"shard{i}" / "tables").exists()
        shutil.copytree(tmp_path / f"shard{i}" / "trials", tmp_path / "merged" / "trials", dirs_exist_ok=True)
    parts = stored(tmp_path / "merged")
    learnopt(*BUILT_IN, "out=merged", cwd=tmp_path)
    assert stored(tmp_path / "merged") == parts
    for name in "two", "dask", "topped", "merged":
        assert tables(tmp_path / name) == tables(tmp_path / "one"), name


@pytest.mark.slow
def test_a_users_own_question_shards_and_runs_on_dask(root, tmp_path):
    own = f"quantity={root}/examples/group_testing.py:comp", "d=1,2", "of=P(comp),E(det),Q(corank,0.5)"
    keys = "study=measure", *own, "n=8", "trials=20000"
    learnopt(*keys, "jobs=2", "backend=dask", "out=dask", cwd=tmp_path)
    for i in 1, 2:
        learnopt(*keys, f"shard={i}/2", "jobs=1", "out=shards", cwd=tmp_path)
    parts = set((tmp_path / "shards").rglob("*.parquet"))
    learnopt(*keys, "jobs=1", "out=shards", cwd=tmp_path)
    assert set((tmp_path / "shards").rglob("*.parquet")) == parts
    assert tables(tmp_path / "shards") == tables(tmp_path / "dask")


@pytest.mark.slow
def test_fits_do_not_depend_on_whether_their_kernels_were_just_compiled(tmp_path):
    """A fit magnifies a difference in the last bit."""
    own_cache = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for out, jobs in ("compiled", 1), ("cached", 2):
        keys = "study=rnnsvd", "n=8,12,17", "k=1,3", "trials=20", f"jobs={jobs}", f"out={out}"
        learnopt(*keys, cwd=tmp_path, env=own_cache)
    assert tables(tmp_path / "compiled") == tables(tmp_path / "cached")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "backend"),
    [(signal.SIGINT, "loky"), (signal.SIGTERM, "loky"), (signal.SIGKILL, "loky"), (signal.SIGKILL, "dask")],
)
def test_a_stopped_parent_loses_no_finished_block_and_leaves_no_worker(home, slow, tmp_path, stop, backend):
    with running("learnopt", *SWEEP, "jobs=2", f"backend={backend}", f"out={tmp_path}", cwd=home) as parent:
        wait_for(lambda: len(stored(tmp_path)) >= 3)
        children, kept = psutil.Process(parent.pid).children(recursive=True), stored(tmp_path)
        (os.killpg if stop == signal.SIGINT else os.kill)(parent.pid, stop)  # Ctrl-C reaches the whole group
        _, error = parent.communicate(timeout=60)
        wait_for(lambda: all(map(is_gone, children)))
    assert len(children) >= 2
    assert len(pd.read_parquet(tmp_path / "trials")) < TRIALS
    if stop != signal.SIGKILL:
        assert (parent.returncode, "Traceback" in error) == (130, False)
        assert "run the same command again" in error
    slow.unlink()
    learnopt(*SWEEP, "jobs=1", f"out={tmp_path}", cwd=home)
    assert set(kept) <= set(stored(tmp_path))
    assert len(pd.read_parquet(tmp_path / "trials")) == TRIALS
    assert tables(tmp_path) == tables(home / "undisturbed")


@pytest.mark.slow
def test_a_killed_worker_is_replaced(home, slow, tmp_path):
    with running("learnopt", *SWEEP, "jobs=2", f"out={tmp_path}", cwd=home) as parent:
        wait_for(lambda: len(stored(tmp_path)) >= 3)
        next(
            child
            for child in psutil.Process(parent.pid).children(recursive=True)
            if "LokyProcess" in str(child.cmdline())
        ).kill()
        slow.unlink()
        _, error = parent.communicate(timeout=120)
    assert parent.returncode == 0, error
    assert "a worker died" in error
    assert tables(tmp_path) == tables(home / "undisturbed")


@pytest.mark.slow
def test_a_block_that_kills_every_worker_is_given_up(tmp_path):
    (tmp_path / "design.py").write_text(DESIGN.format(folder=tmp_path))
    (tmp_path / "fatal").touch()
    assert "a worker died 4 times" in learnopt(*SWEEP, "jobs=2", cwd=tmp_path, code=2)
    assert 4 <= len((tmp_path / "fatal").read_text()) <= 8


@pytest.mark.slow
def test_two_runs_at_once_corrupt_nothing(home, slow, tmp_path):
    arguments = *SWEEP, "jobs=1", f"out={tmp_path}"
    with running("learnopt", *arguments, cwd=home) as first, running("learnopt", *arguments, cwd=home) as second:
        wait_for(lambda: len(stored(tmp_path)) >= 5)
        slow.unlink()
        assert [first.wait(120), second.wait(120)] == [0, 0]
    assert tables(tmp_path) == tables(home / "undisturbed")
    assert pd.read_parquet(tmp_path / "trials").groupby("trial")["rows_needed"].nunique().tolist() == [1] * TRIALS


@pytest.mark.slow
def test_a_write_that_fails_gets_one_line_and_leaves_no_broken_part(home, tmp_path):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    error = learnopt(*SWEEP, "jobs=1", f"out={tmp_path}", cwd=home, code=2, preexec_fn=fill_the_disk)
    assert "File too large" in error.splitlines()[-1]
    assert "Traceback" not in error
    assert not list(tmp_path.glob("trials/rank/*"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "code"), [(["n=0"], 2), (["study=claims", "check=P(full_rank) >= 0.9", "n=4", "N=4", "strict=true"], 1)]
)
def test_a_closed_pipe_does_not_change_the_exit_code(tmp_path, keys, code):
    with running("learnopt", *keys, cwd=tmp_path) as process:
        process.stdout.close()
        process.stderr.close()
        assert process.wait(120) == code


def test_a_caller_that_ignores_its_children_gets_the_runs_own_exit_code(tmp_path):
    ignoring = {"preexec_fn": lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)}
    assert learnopt("--version", cwd=tmp_path, **ignoring) == ""
    assert learnopt("--colour", cwd=tmp_path, code=2, **ignoring).count("\n") == 1


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def dask_cluster(cwd, workers, env=None, scheduler_env=None):
    """Gives the address, the workers, and a function that starts one more."""
    address, quiet = free_address(), ("--no-dashboard", "--dashboard-address=127.0.0.1:0")
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            running("dask", "scheduler", f"--host={address}", *quiet, cwd=cwd, env=scheduler_env)
        )

        def start(env=env):
            options = "--nthreads=1", "--no-nanny", "--host=127.0.0.1", *quiet
            worker = stack.enter_context(running("dask", "worker", address, *options, cwd=cwd, env=env))
            next(line for line in scheduler.stderr if "Register worker" in line)
            return worker

        yield ("backend=dask", f"scheduler={address}"), [start() for _ in range(workers)], start


@pytest.mark.slow
def test_a_dask_cluster_uses_its_only_worker_and_one_that_joins_and_survives_a_killed_one(home, slow, tmp_path):
    with (
        dask_cluster(tmp_path, 1) as (keys, [first], start),
        running("learnopt", *SWEEP, *keys, f"out={tmp_path}/out", cwd=home) as parent,
    ):
        wait_for(lambda: stored(tmp_path / "out"))
        second = start()
        wait_for(lambda: (home / f"ran_in_{second.pid}").exists())
        first.kill()
        slow.unlink()
        _, error = parent.communicate(timeout=120)
    assert parent.returncode == 0, error
    assert (home / f"ran_in_{first.pid}").exists()
    assert tables(tmp_path / "out") == tables(home / "undisturbed")


@pytest.mark.usefixtures("undrawn")
def test_an_adaptive_cluster_with_no_worker_is_given_work_and_waited_for(tables, capsys):
    keys = {"n": 6, "N": 8, "field": "F2", "trials": 500}
    local = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=0, threads_per_worker=1, **local) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=50)
        found = tables("rank", backend="dask", scheduler=cluster.scheduler_address, **keys)
    assert capsys.readouterr().err.count("has no worker. Waiting") == 1
    assert found["rank"]["trials"].tolist() == [500]


def one_line(error):
    [line] = [line for line in error.splitlines() if " trials in " not in line]
    return line


@pytest.mark.slow
@pytest.mark.parametrize("who", ["scheduler", "worker"])
def test_a_cluster_without_learnopt_is_refused(tmp_path, who):
    (tmp_path / "learnopt.py").write_text("raise ImportError")
    without = os.environ | {"PYTHONPATH": str(tmp_path)}
    with dask_cluster(tmp_path, 1, **{"env" if who == "worker" else "scheduler_env": without}) as (keys, _, _):
        error = learnopt("n=6", "trials=10", *keys, cwd=tmp_path, code=2)
    assert re.search(f"Dask {who} .*lacks learnopt", one_line(error))


@pytest.mark.slow
def test_a_plug_in_that_ends_dasks_workers_gets_one_line(tmp_path):
    (tmp_path / "design.py").write_text("import os\ndef rows(rng, count, n, p, k):\n    os._exit(0)")
    assert "keep dying" in one_line(learnopt(*SWEEP, "backend=dask", "jobs=2", cwd=tmp_path, code=2))


@pytest.mark.slow
def test_dask_runs_from_a_script_with_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "from learnopt.analysis import run\n"
        "print(run('rank', n=4, N=4, field='F2', trials=50, backend='dask', jobs=1).tables['rank']['trials'][0])"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (0, "50\n", False)


def test_an_unreachable_scheduler_and_a_missing_extra_get_a_message(cli, monkeypatch):
    monkeypatch.setattr("learnopt.simulate.engine.cluster.CONNECT_SECONDS", 0.5)
    code, _, error = cli(f"backend=dask scheduler={free_address()}")
    assert (code, "cannot reach the Dask scheduler" in error) == (2, True)
    monkeypatch.setitem(sys.modules, "distributed", None)
    code, _, error = cli("backend=dask")
    assert (code, "[dask]" in error) == (2, True)


def stop_it(parent, stop):
    """Its work would go on for minutes, so any end within the timeout shows that the signal was heard."""
    family = psutil.Process(parent.pid).children(recursive=True)
    (os.killpg if stop == signal.SIGINT else os.kill)(parent.pid, stop)
    _, error = parent.communicate(timeout=30)
    wait_for(lambda: all(map(is_gone, family)))
    assert (parent.returncode, "Traceback" in error) == (130, False), error


@pytest.mark.slow
@pytest.mark.parametrize(("body", "jobs"), [("while True: pass", 1), (ONE_LONG_STEP, 2)])
def test_a_plug_in_that_hangs_is_named_in_whole_lines_and_can_be_stopped(tmp_path, body, jobs):
    (tmp_path / "design.py").write_text(f"def rows(rng, count, n, p, k):\n    {body}")
    with running("learnopt", *SWEEP, f"jobs={jobs}", cwd=tmp_path) as parent:
        assert select.select([parent.stderr], [], [], 60)[0]
        line = parent.stderr.buffer.readline().decode()
        stop_it(parent, signal.SIGTERM)
    assert re.fullmatch(r"learnopt: 0 trials in [\d:]+, at work on rank design=design.py:rows n=6 [^\r]*\n", line)


@pytest.mark.slow
def test_ctrl_c_stops_a_run_inside_one_step_of_python(tmp_path):
    (tmp_path / "design.py").write_text(f"def rows(rng, count, n, p, k):\n    open('began', 'w'); {ONE_LONG_STEP}")
    with running("learnopt", *SWEEP, "jobs=1", cwd=tmp_path) as parent:
        wait_for((tmp_path / "began").exists)
        stop_it(parent, signal.SIGINT)


@pytest.mark.slow
def test_ctrl_c_stops_the_compiler(tmp_path):
    own_cache = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    with running("learnopt", "n=16", "trials=1e11", cwd=tmp_path, env=own_cache) as parent:
        assert "compiling" in parent.stderr.readline()
        stop_it(parent, signal.SIGINT)


@pytest.mark.slow
def test_a_damaged_or_unwritable_cache_is_compiled_again_and_that_is_said_once(tmp_path):
    def compilations(cache):
        script = "from learnopt.simulate import sample; print(sample('bernoulli', 3, 2).sum())"
        env = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        del env["LEARNOPT_RUN"]  # or it would count as a worker of this process
        done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, check=True)
        assert float(done.stdout) == sample("bernoulli", 3, 2).sum()
        return done.stderr.count("compiling")

    assert [compilations(tmp_path), compilations(tmp_path)] == [1, 0]
    [folder] = tmp_path.iterdir()
    assert llvm.get_host_cpu_name() in folder.name
    for path in folder.rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:20])
    assert [compilations(tmp_path), compilations(tmp_path)] == [1, 0]
    for path in folder.rglob("*.nbc"):
        damaged = bytearray(path.read_bytes())
        damaged[len(damaged) // 2] ^= 1
        path.write_bytes(damaged)
    assert compilations(tmp_path) == 1
    assert compilations(folder / "announced" / "below_a_file") == 1
