"""Run files and Hydra's habits. What Hydra itself makes of the same files is the reference."""

import itertools
import shlex
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import hydra
import pandas as pd
import pytest
import yaml
from hydra.core.global_hydra import GlobalHydra
from omegaconf import OmegaConf

from learnopt.analysis.config.grid import make_grid
from learnopt.analysis.config.settings import STUDIES, make_settings, study_config

GLOBAL = "# @package _global_\n"
FILES = {
    "interpolated": "study: rank\nn: 8\nN: ${n}\nfield: F2\ntrials: 200\nout: outputs/n${n}\n",
    "config": "defaults: [{size: small}, _self_]\nN: ${n}\nseed: 3\n",
    "size/small": GLOBAL + "n: 4\n",
    "size/large": GLOBAL + "n: 12\ntrials: 50\n",
    "experiment/a": GLOBAL + "defaults: [{override /size: large}]\nseed: 7\n",
    "nested": "defaults: [{shape: wide}, _self_]\nname: first\nn: ${shape.n}\nN: ${shape.rows}\nout: runs/${name}\n",
    "shape/wide": "n: 6\nrows: ${.n}\n",
    "shape/tall": "n: 3\nrows: 9\n",
    "designed": "defaults: [{design: bernoulli}, _self_]\n",
    "design/bernoulli": GLOBAL + "design: bernoulli\n",
    "design/fixed_size": GLOBAL + "design: fixed_size\nk: 3\n",
    "mandatory": "n: ???\nN: ${n}\n",
    "late": "defaults: [_self_, {study: tail}]\nn: 6\nN: 9\nout: x\n",
    "swept": "defaults: [config, _self_]\nhydra:\n  run: {dir: one}\n  sweep: {dir: all}\n  sweeper:\n"
    "    params: {n: '4,6', seed: 'range(1,3)'}\n",
    "hydra/default": "run: {dir: from_a_group}\n",
}


@pytest.fixture
def conf(tmp_path):
    def save(name, text):
        (path := tmp_path / "conf" / f"{name}.yaml").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    for name, text in FILES.items():
        save(name, text)
    return save


@pytest.fixture
def keys(cli, conf):
    """The keys that a command gives, with the folder of files above."""

    def keys(line, text=None):
        if text:
            conf("mine", text)
        code, printed, error = cli(f"--cfg --config-dir conf {'--config-name mine' if text else ''} {line}")
        assert code == 0, error
        return yaml.safe_load(printed)

    return keys


def by_hydra(name, overrides):
    with hydra.initialize_config_dir(str(Path("conf").resolve()), version_base="1.3"):
        config = hydra.compose(name, ["hydra.searchpath=[pkg://learnopt.conf]", *overrides])
    return OmegaConf.to_container(config, resolve=True)


def points(keys, *names):
    return {tuple(point[name] for name in names) for point in make_grid(make_settings(keys)).points}


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("interpolated", "n=16"),
        ("interpolated", "~trials ~field=F2 '+seed=${n}'"),
        ("config", "size=large"),
        ("config", "+experiment=a"),
        ("config", "+experiment=a size=small ++n=5"),
        ("config", "~size +n=3"),
        ("config", "'+out=outputs/${now:%Y}/${oc.env:ABSENT_VARIABLE,here}'"),
        ("nested", "shape.n=5 name=second"),
        ("nested", "shape=tall"),
        ("designed", "design=fixed_size"),
        ("mandatory", "n=5"),
    ],
)
def test_keys_are_composed_as_hydra_does(keys, name, line):
    theirs = {key: str(value) for key, value in by_hydra(name, shlex.split(line)).items()}
    expected = {"study": "rank"} | {key: theirs[key] for key in theirs.keys() - {"shape", "name"}}
    assert keys(f"--config-name {name} {line}") == expected


def test_a_study_that_comes_after_the_file_overrules_it(keys):
    settings, theirs = make_settings(keys("--config-name late")), by_hydra("late", [])
    assert (settings.values["n"], settings.values["N"], settings["out"]) == (str(theirs["n"]), theirs["N"], "x")


@pytest.mark.parametrize("values", ["4,6", "[4,6]", "choice(4,6)", "range(start=4,stop=8,step=2)", "range(4,8,step=2)"])
@pytest.mark.parametrize(("name", "key"), [("config", "n"), ("nested", "shape.n")])
def test_an_interpolation_follows_a_sweep_as_in_a_multirun(keys, name, key, values):
    jobs = [by_hydra(name, [f"{key}={n}"]) for n in (4, 6)]
    assert points(keys(f"-m --config-name {name} '{key}={values}'"), "n", "N") == {(j["n"], j["N"]) for j in jobs}


@pytest.mark.parametrize("formula", ["${n}+${c}", "${c}*${n}", "${n}*${c}+${n}"])
def test_a_formula_follows_two_sweeps(keys, formula):
    found = points(keys(f"n=4,6 c=1,2 'N={formula}'"), "n", "c", "N")
    assert found == {(n, c, eval(formula.replace("$", "").format(n=n, c=c))) for n in (4, 6) for c in (1, 2)}


@pytest.mark.parametrize(
    ("formula", "c", "N"),
    [
        ("2/${c}", "1/4", 8),
        ("${c}**2", "-3", 9),
        ("2*${c}", "n+1", 10),
        ("20 - ${c}", "n-1", 17),
        ("3*${twice}", "n+1", 33),
        ("${twice}^2", "1/2", 4),
    ],
)
def test_one_value_means_what_it_does_in_a_list(keys, formula, c, N):
    text = f"n: 4\nN: {formula}\n" + ("twice: ${c}*2+1\n" if "twice" in formula else "")
    assert points(keys(f"c={c}", text), "N") == points(keys(f"c={c},{c}", text), "N") == {(N,)}


def test_the_sweepers_params_are_lists_beneath_the_command_line(keys):
    jobs = [by_hydra("swept", [f"n={n}", f"seed={seed}"]) for n, seed in itertools.product((4, 6), (1, 2))]
    assert points(keys("--config-name swept"), "n", "N", "seed") == {(j["n"], j["N"], j["seed"]) for j in jobs}
    assert points(keys("--config-name swept n=5 hydra.sweeper.params.seed=8,9"), "N", "seed") == {(5, 8), (5, 9)}


@pytest.mark.parametrize(
    ("line", "text", "expected"),
    [
        ("'N=${n}'", None, {"N": "32"}),
        ("'N=2*${n}' n=4,6", None, {"N": "2*n"}),
        (
            "'n=range(4,6)' 'N=[${n},9]' 'figure.title=n in ${n}'",
            None,
            {"N": "[n,9]", "figure.title": "n in range(4,6)"},
        ),
        ("'out=${hydra:runtime.cwd}/a'", None, {"out": "{cwd}/a"}),
        ("--config-name config 'out=${hydra:runtime.choices.size}'", None, {"out": "small"}),
        (
            "'figure.title=${n}$' 'figure.xlabel=${}_2F_1$'",
            None,
            {"figure.title": "${n}$", "figure.xlabel": "${}_2F_1$"},
        ),
        ("\"design=choice('bernoulli','fixed_size')\"", None, {"design": ["bernoulli", "fixed_size"]}),
        ("hydra.run.dir=a", "out: b", {"out": "a"}),
        ("hydra.sweep.dir=a", None, {"out": "a"}),
        ("out=b", "hydra: {run: {dir: a}}", {"out": "b"}),
        ("--config-name swept", None, {"out": "one"}),
        ("--config-name swept -m", None, {"out": "all"}),
        ("", "hydra: {run: {dir: 'outputs/${now:%Y}'}}", {"out": f"outputs/{datetime.now().year}"}),
        ("", "hydra: {run: {dir: a}}\nout: ${hydra:runtime.output_dir}/b", {"out": "a/b"}),
        ("", "defaults: [_self_, {hydra: default}]", {"out": "from_a_group"}),
        ("hydra/launcher=joblib hydra.launcher.n_jobs=2", None, {"jobs": "2"}),
        ("", "defaults: [{override hydra/launcher: joblib}]\nhydra: {launcher: {n_jobs: -1}}", {"jobs": None}),
        ("hydra/job_logging=none hydra.job.chdir=False hydra.verbose=true", None, {"study": "rank"}),
        ("study=tail", "defaults: [{study: '???'}]", {"study": "tail"}),
        ("", "defaults: [{study: tail}, _self_]\nN: ${n}", {"study": "tail", "N": "32", "n": None, "trials": None}),
        ("study=threshold vary=n 'N=2*${n}'", None, {"N": "2*n"}),
        (
            "study=solve 'value=choice(a)' 'figure.title=choice(b)'",
            None,
            {"value": "choice(a)", "figure.title": "choice(b)"},
        ),
        ("'figure.labels=${n}$,${\\rm a}$'", None, {"figure.labels": r"${n}$,${\rm a}$"}),
        ("n=4,6 'figure.y=2*${n}'", None, {"figure.y": "2*n"}),
        ("study=threshold n=4,6 'between=${n},4*${n}'", None, {"between": "n,4*n"}),
        ("study=threshold", "ends: [1, 9]\nbetween: ${ends}", {"between": ["1", "9"]}),
        ("c=-3 'p=1e${c}*2'", None, {"p": "1e-3*2"}),
        ("p=1/4 'N=1/${p}'", "day: 2026-12-30\ndir: a/${day}\nout: ${dir}/${p}", {"out": "a/2026-12-30/1/4"}),
        ("study=measure 'of=P(not ${event})'", "event: a or b", {"of": "P(not (a or b))"}),
        ("", "e: [1, 2]\nN: 8/${e}", {"e": ["1", "2"], "N": "8/e"}),
        ("study=measure", "c: [1, 2]\nof: P(${c}==rank)", {"c": ["1", "2"]}),
        ("", "name: a\ndir: name/${name}\nout: ${dir}", {"out": "name/a", "name": None}),
        ("n=4,6", "name: a-b\nc: {a-b: 2}\nN: ${n}*${c.${name}}", {"N": "n*2"}),
        ("own.n=5", "n: ${own.n}", {"n": "5"}),
        ("+size=3", None, {"size": "3"}),
        (
            "study=optimize",
            "defaults: [{objective: karate}]",
            {"objective": [{"kind": "coverage", "network": "karate_club_graph"}]},
        ),
        ("p=0.25", "k: 2\nN: 8*${k}", {"k": None, "N": "8*k"}),
        ("", "n: [4, 6]\nN: ${n[1]}", {"N": "6"}),
        ("", "all: [R, F3]\nfield: ${all}", {"field": ["R", "F3"], "all": None}),
        ("", "c: [1, 2]\nN: n*${c}", {"c": ["1", "2"], "N": "n*c"}),
        ("", "c: 2\nn: ${c}\nN: c*n", {"c": "2"}),
        ("", "d: 2\nn: ${d}\ndesign: own.py:rows", {"d": "2"}),
        ("", "n: 010\np: 1e-400\nout: 1.10\ncauses: no\nk:\nN: ${n}", {"p": "1e-400", "out": "1.10", "N": "010"}),
        ("+size=large p=1e-400 ε=010", None, {"n": "12", "p": "1e-400", "ε": "010"}),
    ],
)
def test_what_a_habit_gives(keys, tmp_path, line, text, expected):
    found = keys(line, text)
    expected = {key: f"{tmp_path}/a" if value == "{cwd}/a" else value for key, value in expected.items()}
    assert {key: found.get(key) for key in expected} == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-cn interpolated n=4,6", "out interpolates n, which is swept"),
        ("n=4,6 'hydra.run.dir=n${n}'", "out interpolates n"),
        ("study=optimize optimizer=ridge,nnls 'baseline=${optimizer}'", "interpolates optimizer"),
        ("study=measure 'of=P(full_rank, field=${field})'", "interpolates field"),
        ("c=1,2 'p=1e-${c}'", "p interpolates c"),
        ("c=1,2 'N=${c}0'", "N interpolates c"),
        ("study=measure n=5,6 'of=P(rank < ${n}, n=4)'", "of interpolates n"),
        ("-cn mandatory", "give n="),
        ("-cn config size=small,large", "one option of the group size"),
        ("-cn config hydra.sweeper.params.size=small,large", "one option of the group size"),
        ("-cn config +experiment=b", "experiment/b"),
        ("-cn config +shape=tall", "@package _global_"),
        ("-cn nested shape.m=4", "did you mean shape.n"),
        ("-cn nested shape.row=4", "did you mean shape.rows"),
        ("-cn config ~sead", "cannot delete sead"),
        ("-cn config ~seed=4", "cannot delete seed"),
        ("'N=${n'", "broken interpolation"),
        ("'N=${n}' 'n=${N}'", "N: "),
        ("hydra/launcher=submitit_slurm", "shard="),
        ("hydra.launcher.partition=long", "hydra.launcher.partition"),
        ("hydra/sweeper=optuna", "give lists"),
        ("hydra.job.chdir=true", "hydra.job.chdir"),
        ("hydra.sweep.subdir=a", "one folder"),
        ("+hydra.job.env_set.A=1", "shell"),
        ("out=a hydra.run.dir=b", "give one of them"),
        ("--resolve", "--cfg"),
        ("--cfg hydra", "nothing to show"),
    ],
)
def test_what_cannot_be_followed_is_refused_by_name(cli, conf, line, cause):
    code, _, error = cli(f"--config-dir conf {line}")
    assert (code, error.count("\n")) == (2, 1)
    assert cause in error


@pytest.mark.parametrize(
    "text",
    [
        "hydra: {callbacks: {mine: {_target_: a.B}}}",
        "defaults: [{override hydra/launcher: submitit_slurm}]",
        "defaults: [config, _self_]\nhydra: {job: {chdir: true}}",
    ],
)
def test_a_file_drops_no_setting_in_silence(cli, conf, text):
    conf("mine", text)
    assert "cannot follow hydra" in cli("-cd conf -cn mine")[2]


def test_only_config_path_reads_config_yaml_unasked_and_says_so(cli, conf):
    _, printed, said = cli("--config-path conf --cfg=all --resolve")
    assert (yaml.safe_load(printed)["N"], said) == ("4", "learnopt: reading conf/config.yaml\n")
    assert cli("--config-dir conf --cfg") == cli("--config-path conf study=rank --cfg") == cli("--cfg")


@pytest.mark.usefixtures("undrawn")
def test_the_written_config_repeats_a_composed_run(cli, conf):
    assert cli(r"-cp conf +experiment=a n=4,6 field=F2 'figure.title=${n}$ \${a}$' hydra.run.dir=a jobs=1")[0] == 0
    assert cli("--config-name a/config.yaml out=b")[0] == 0
    first, second = (Path(name, "tables", "rank.csv") for name in "ab")
    assert first.read_bytes() == second.read_bytes()
    assert pd.read_csv(first)[["n", "N", "seed"]].to_numpy().tolist() == [[4, 4, 7], [6, 6, 7]]
    assert yaml.safe_load(Path("b/config.yaml").read_text())["figure.title"] == r"${n}$ \${a}$"


@pytest.mark.parametrize("name", ["run.yaml", "run.yml", "RUN.YAML"])
def test_included_files_are_read_as_typed_from_above_or_through_a_link(keys, tmp_path, name):
    (tmp_path / "base.yaml").write_text("out: 1.10\n")
    (tmp_path / "other.yaml").write_text("p: 1e-400\n")
    (tmp_path / "conf" / "link.yaml").symlink_to(tmp_path / "other.yaml")
    (tmp_path / "conf" / name).write_text("defaults: [../base@_here_, link, _self_]\n")
    assert keys(f"--config-name {name}") == {"study": "rank", "out": "1.10", "p": "1e-400"}


@pytest.mark.parametrize("defaults", ["[config, {override study: tail}, _self_]", "[{study: tail}, _self_]"])
def test_a_defaults_list_chooses_the_study(cli, tmp_path, defaults):
    (tmp_path / "run.yaml").write_text(f"defaults: {defaults}\nn: 6\n")
    assert yaml.safe_load(cli("--cfg --config-name run")[1]) == {"study": "tail", "n": "6"}


def test_threads_compose_at_once_inside_an_application_of_hydras(conf, tmp_path):
    with hydra.initialize_config_dir(str(tmp_path / "conf"), version_base="1.3"), ThreadPoolExecutor(4) as pool:
        theirs, ours = GlobalHydra.instance().hydra, pool.map(study_config.__wrapped__, STUDIES[:8])
        assert [config["about"] for config in ours] == [study_config(study)["about"] for study in STUDIES[:8]]
        assert GlobalHydra.instance().hydra is theirs
        assert hydra.compose("config").N == 4
