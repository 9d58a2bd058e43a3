"""What a long run says of its time and its memory. The clock and the free memory are the tests' own."""

from contextlib import closing
from dataclasses import replace

import pytest

from learnopt.simulate import kernels
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.engine import blocks, memory, progress, scheduler
from learnopt.simulate.engine.backends import open_pool
from learnopt.simulate.engine.blocks import Outcome
from learnopt.simulate.fields.registry import FIELDS
from learnopt.simulate.quantities.rank import RowsNeeded

CELL, OTHER = ("cell",), ("other",)


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": staticmethod(lambda: now[0])}))
    return now


def after_ten_blocks(clock, is_last_round, trials, rates):
    """Each takes a second for 100 trials."""
    with closing(progress.Progress()) as shown:
        shown.is_last_round, shown.rates = is_last_round, rates
        shown.expect(trials)
        for block in range(10):
            clock[0] += 1
            shown.record(Outcome(CELL, range(100 * block, 100 * block + 100), [], 1, 100, None), workers=1)
        return shown.line(clock[0])


def test_the_time_left_follows_the_clock_though_the_rate_was_too_hopeful(clock):
    assert after_ten_blocks(clock, True, {CELL: 7000}, {CELL: 400}) == "1,000 trials in 0:00:10, about 0:01:00 left"


def test_no_time_is_told_while_trials_may_be_added_or_a_cell_is_not_timed(clock):
    assert "left" not in after_ten_blocks(clock, False, {CELL: 1100}, {CELL: 100})
    assert "left" not in after_ten_blocks(clock, True, {CELL: 1100, OTHER: 5}, {CELL: 100})


def test_a_run_of_days_says_so_after_its_first_block():
    with closing(progress.Progress()) as shown:
        shown.expect({CELL: 100 * 3 * progress.DAY})
        with pytest.warns(UserWarning, match="3.0 days"):
            shown.record(Outcome(CELL, range(100), [], 1, 100, None), workers=1)


@pytest.mark.filterwarnings("error:at this rate")
def test_a_precision_that_may_take_days_says_so_at_once(tables):
    with pytest.raises(UserWarning, match="may take"):
        tables("rank", n=256, N="n", field="F2", precision=1e-6, trials=1e12)


def test_the_memory_limit_of_a_batch_job_is_found(monkeypatch, tmp_path):
    (tmp_path / "job" / "step").mkdir(parents=True)
    for path, text in {"own": "1:cpu:/\n0::/job/step", "job/memory.max": "4096", "job/step/memory.max": "max"}.items():
        (tmp_path / path).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    monkeypatch.setattr(memory, "active_children", list)
    assert memory.available_bytes() == 4096


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/job", {"job/memory.max": 2e9, "job/memory.current": 14e8, "job/memory.stat": "inactive_file 500000000"}),
        (
            "4:memory:/",
            {
                "memory/memory.limit_in_bytes": 2e9,
                "memory/memory.usage_in_bytes": 14e8,
                "memory/memory.stat": "active_file 1\ntotal_active_file 200000000\ntotal_inactive_file 300000000",
            },
        ),
    ],
)
def test_workers_of_small_trials_fit_in_what_a_batch_job_has_left(tables, monkeypatch, tmp_path, own, files):
    """Of 2 GB, 1.4 are in use, but 0.5 of those only hold cached files. So 1.1 are free, and a worker takes 0.25."""
    for path, content in {"own": own, **files}.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(content if isinstance(content, str) else f"{content:.0f}\n")
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    monkeypatch.setattr(memory, "active_children", list)
    opened = []
    monkeypatch.setattr(scheduler, "open_pool", lambda _, jobs, __: opened.append(jobs) or open_pool("loky", 1, None))
    with pytest.warns(UserWarning, match="memory for only 4 of 64 workers"):
        tables("rank", n=4, N=4, field="F2", trials=10, jobs=64)
    assert opened == [4]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("design=fixed_size k=2 n=range(200,1300) seed=range(10)", "tables of about"),
        ("study=measure of=P(full_rank) entries=signs field=R n=8000 p=1e-5 N=100*n trials=1", "a trial of rank"),
        ("study=spectrum n=2000 N=1e5 trials=1", "a trial of spectrum"),
        ("study=optimize optimizer=inversion n=10000 k=2000 N=40000 trials=1", "a trial of optimize"),
    ],
)
def test_what_would_not_fit_is_refused_before_any_trial(cli, monkeypatch, tmp_path, line, cause):
    monkeypatch.setattr(memory, "available_bytes", lambda: 2e9)
    code, _, error = cli(line)
    assert (code, error.count("\n"), cause in error, "2.0 are free" in error) == (2, 1, True, True)
    assert not list(tmp_path.rglob("*.parquet"))


@pytest.mark.usefixtures("undrawn")
def test_fewer_workers_run_where_not_all_would_fit(tables, monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 7e8)
    with pytest.warns(UserWarning, match="memory for only 1 of 8 workers"):
        tables("spectrum", n=50, N=200_000, trials=1, jobs=8)


def test_a_fault_of_learnopt_does_not_exit_as_a_refuted_claim_does(cli, monkeypatch):
    monkeypatch.setattr("learnopt.analysis.execute.make_plan", lambda settings: {}["absent"])
    assert cli("n=4")[0] == 2


def test_a_step_that_loaded_code_gives_no_rate(monkeypatch):
    """With such a rate a cell would be cut into blocks of one trial, and be said to take days."""

    def loading(experiments, trials):
        kernels.LOADED.append("kernel")
        return [experiments[0].run(trials)]

    block = blocks.Block((RowsNeeded(make_design("bernoulli", 3), FIELDS["F2"], 10, 0),), range(3), 60)
    assert blocks.run_block(replace(block, trials=range(50))).rate > 0
    monkeypatch.setattr(blocks, "run_on_one_thread", loading)
    assert blocks.run_block(block).rate == 0
