import json
import re
import subprocess
import sys

import pandas as pd
import pytest

from learnopt.analysis.config.settings import STUDIES, defaults

SMALL = "n=6 trials=50 jobs=1"


def contents(folder, pattern="tables/*"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("p=1.5", "p must be from 0 to 1"),
        ("p=nan", "finite"),
        ("trials=1.5", "whole number"),
        ("trials=5,6", "one value"),
        ("n=8 k=9", "k = 9 is larger than n = 8"),
        ("trails=5", "did you mean trials"),
        ("objective=pareto", "unknown rank key"),
        ("n=1e9", "100,000"),
        ("N=9**9**9", "past the limit"),
        ("n=range(1,1000) N=range(1,1000) p=range(0,1,0.001)", "grid has more points"),
        ("N=range(1e9)", "past the limit"),
        ("N=2*m", "unknown name 'm'"),
        ("n=N N=n", "depend on each other"),
        ("N=1/(n-32)", "n=32: it divides by zero"),
        ("N=", "not a formula"),
        ("N=range(5,5)", "no values"),
        ("field=Q", "choose from R, F2"),
        ("design=bernouli", "did you mean bernoulli"),
        ("design=regular_graph N=2*n", "square"),
        ("design=regular_graph n=5 k=3", "no simple graph"),
        ("study=ranks", "did you mean rank"),
        ("rank", "write study=rank"),
        ("n=4 n=5", "twice"),
        ("causes=true", "needs N"),
        ("confidence=95", "confidence must be"),
        ("shard=0/2", "i/m"),
        ("jobs=0", "jobs must be"),
        ("scheduler=tcp://127.0.0.1:1", "backend=dask"),
        ("--bogus", "unrecognized"),
        ("--config-name absent", "cannot read"),
        ("study=spectrum n=1e4 N=1e7", "past the limit"),
    ],
)
def test_bad_input_gets_one_line_before_any_trial(cli, tmp_path, line, cause):
    code, out, error = cli(line)
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert cause in error
    assert not list(tmp_path.iterdir())


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("n: [4\ntrials: 5", "line 2: broken YAML"),
        ("n: 4\nn: 5", "appears twice"),
        ("- 1", "key: value"),
        ("n: " + "[" * 5000, "nesting"),
        (BOMB, "number of values"),
        ("n: {a: 1}", "not a mapping"),
        ("n: ${absent}", "absent"),
        ("#" * 2**21, "larger than the limit"),
    ],
    ids=range(8),
)
def test_broken_yaml_gets_one_line(cli, tmp_path, text, cause):
    (tmp_path / "run.yaml").write_text(text)
    code, _, error = cli("--config-name run")
    assert (code, error.count("\n")) == (2, 1)
    assert cause in error


def test_help_lists_studies_and_keys_without_loading_the_heavy_libraries(cli):
    assert all(f"learnopt study={study}" in cli("")[1] for study in STUDIES)
    for study in STUDIES:
        listed = re.findall(r"^  (\w+)", cli(f"study={study} --help")[1], re.MULTILINE)
        assert set(defaults(study)) <= set(listed)
    script = "import sys; from learnopt.analysis.cli import main; main(['study=rank', '-h']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1].split()
    assert not {"numba", "pandas", "matplotlib", "torch"} & set(loaded)


@pytest.mark.usefixtures("undrawn")
def test_hydras_habits(cli, tmp_path):
    (tmp_path / "conf, é").mkdir()
    (tmp_path / "conf, é" / "mine.yaml").write_text("defaults: [{study: spectrum}, _self_]\nn: 4\nN: ${n}\ntrials: 5\n")
    assert cli("-m --config-dir 'conf, é' --config-name mine +k=1 'out=résultats, 2'")[0] == 0
    table = pd.read_csv(tmp_path / "résultats, 2" / "tables" / "spectrum.csv")
    assert table[["n", "N", "p", "trials"]].drop_duplicates().to_numpy().tolist() == [[4, 4, 0.25, 5]]
    assert cli("n=7 --cfg job")[1] == cli("--cfg n=7")[1]
    assert "n: '7'" in cli("--cfg n=7")[1]
    assert re.fullmatch(r"learnopt \d+\.\d+\.\d+\n", cli("--version")[1])


@pytest.mark.usefixtures("undrawn")
def test_a_second_command_replaces_tables_and_loses_nothing_else(cli, tmp_path):
    out = tmp_path / "outputs" / "rank"
    cli("n=5,6,7 N=n causes=true trials=50 jobs=1")
    (out / "tables" / "mine.csv").write_text("mine")
    parts = contents(out, "trials/rank/*")
    code, printed, _ = cli("n=8 trials=50 jobs=1")
    assert (code, printed.splitlines()[-1]) == (0, "Tables, figures and report.html are in outputs/rank")
    assert set(pd.read_csv(out / "tables" / "rank.csv")["n"]) == {8}
    assert {path.stem for path in out.glob("[tf]*es/*")} == {"mine", "rank", "rows_needed", "full_rank", "failure"}
    assert pd.read_parquet(out / "trials" / "rank").groupby("n").size().to_dict() == dict.fromkeys([5, 6, 7, 8], 100)
    assert parts.items() <= contents(out, "trials/rank/*").items()


@pytest.mark.usefixtures("undrawn")
def test_a_users_file_under_an_outputs_name_and_an_edited_output_are_kept(cli, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    cli("n=5 N=n causes=true trials=50 jobs=1 out=.")
    (tmp_path / "tables" / "causes.tex").write_text("edited")
    cli("n=6 trials=50 jobs=1 out=.")
    assert sorted(path.read_text() for path in tmp_path.glob("replaced/*")) == ["edited", "mine"]


@pytest.mark.slow
def test_config_yaml_repeats_the_run_to_the_byte(cli, tmp_path):
    cli(f"{SMALL} seed=9007199254740993 p=1/3 out=a")
    first = contents(tmp_path / "a", "[tf]*es/*")
    parts = contents(tmp_path / "a", "trials/rank/*")
    assert cli("--config-name a/config.yaml out=b")[0] == cli("--config-dir a --config-name config")[0] == 0
    assert first == contents(tmp_path / "a", "[tf]*es/*") == contents(tmp_path / "b", "[tf]*es/*")
    assert parts == contents(tmp_path / "a", "trials/rank/*")
    for name in "config.yaml", "report.html", "tables/rank.csv", "tables/rank.tex":
        assert "9007199254740993" in (tmp_path / "b" / name).read_text()
    assert "seed=9007199254740993" in json.loads((tmp_path / "b" / "runs.jsonl").read_text())["command"]


def test_a_figure_is_drawn_again_only_when_it_has_changed(cli, tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr(
        "learnopt.analysis.output.folder.render", lambda plot: drawn.append(plot.name) or {"png": b"", "pdf": b""}
    )
    cli(f"{SMALL} out=a")
    drawn.clear()
    (tmp_path / "a" / "figures" / "failure.pdf").write_text("spoilt")
    cli(f"{SMALL} out=a")
    cli(f"{SMALL} out=a seed=1")
    assert drawn == ["failure", "full_rank", "failure"]


def test_a_users_own_config_and_a_newer_store_are_left_untouched(cli, tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert "a file of your own" in cli(f"{SMALL} out=.")[2]
    (tmp_path / "new" / "trials").mkdir(parents=True)
    (tmp_path / "new" / "trials" / "_format_2").touch()
    assert cli(f"{SMALL} out=new")[0] == 2
    assert [path.name for path in (tmp_path / "new").rglob("*")] == ["trials", "_format_2"]
    assert "cannot write to out=" in cli(f"{SMALL} out=config.yaml/below")[2]


@pytest.mark.usefixtures("undrawn")
def test_one_trial_alone_is_the_stored_one(tables, tmp_path):
    tables("rank", n=9, k=1, field="R", trials=20)
    stored = pd.read_parquet(tmp_path / "out" / "trials").set_index("trial")["rows_needed"]
    assert tables("rank", n=9, k=1, field="R", trial=17)["rank"]["rows_needed"].tolist() == [stored[17]]
