"""What a user sees while a run goes on, and what a command does not wait for."""

import subprocess
import sys
import time

import networkx as nx
import pytest

from learnopt.analysis import run
from learnopt.simulate.engine.progress import Progress


def test_the_table_is_printed_before_drawing_and_a_failure_there_is_exit_code_2(cli, monkeypatch):
    monkeypatch.setattr("learnopt.analysis.output.folder.render", lambda plot: 1 / 0)
    code, printed, error = cli("study=measure of=P(full_rank) n=3 field=F2 trials=10 jobs=1")
    assert (code, "0.3281" in printed, "report.html" in printed) == (2, True, False)
    assert "ZeroDivisionError" in error


def test_a_mistake_is_refused_without_the_slow_libraries():
    lines = ["feld=F2", "study=measure of=P(ful_rank)", "study=measure of=P(full_rank) trails=5"]
    lines += ["study=claims check=P(ful_rank)>0", "study=threshold check=P(ful_rank)>0.5"]
    lines += [f"study={study} trails=5" for study in ("tail", "spectrum", "optimize")]
    slow = {"pandas", "joblib", "jinja2", "matplotlib", "scipy.linalg", "scipy.sparse", "scipy.special"}
    program = f"""
import sys
from learnopt.analysis.cli import main
print({{main(line.split()) for line in {lines}}}, sorted({slow} & set(sys.modules)))"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr.count("did you mean")) == ("{2} []\n", len(lines))


@pytest.mark.usefixtures("undrawn")
def test_the_line_of_progress_names_the_entry_of_a_paper(tmp_path, monkeypatch):
    told, start = set(), Progress.start

    def watched(progress, block):
        start(progress, block)
        told.add((block.first.design.n, progress.line(time.monotonic()).split(", ")[1]))
        return block

    monkeypatch.setattr(Progress, "start", watched)
    search = "{study: threshold, check: P(zero_columns == 0) >= 0.5, n: 5, trials: 64}"
    (tmp_path / "mine.yaml").write_text(f"curve: {{n: 3, field: F2, trials: 9}}\nsearch: {search}")
    run("paper", file=tmp_path / "mine.yaml", out=tmp_path, jobs=1)
    assert told == {(3, "entry curve"), (5, "entry search")}


def test_one_trial_shows_the_set_that_has_its_value():
    graph, keys = nx.florentine_families_graph(), {"design": "fixed_size", "k": 3, "N": 12, "trial": 4}
    table = run("optimize", objective=graph, optimizer="average_weight,inversion,random", **keys).tables["optimize"]
    for chosen, value in zip(table["chosen"].str.split("; "), table["value"], strict=True):
        assert (len(chosen), value) == (3, len({near for name in chosen for near in (name, *graph[name])}))
