"""Paper files, and what Python users take from a result."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from learnopt.analysis import run
from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.plan import study_plan
from learnopt.simulate import rank, sample

ENTRY = "first:\n  study: rank\n  n: [4, 6]\n  N: [n, 2*n]\n  trials: 200\n"
RUNS = {
    "rank": {"n": [4, 5], "p": [0.2, 0.3, 0.4, 0.5], "N": "n + c", "c": [0, 2], "causes": True, "trials": 40},
    "tail": {"n": 4, "N": 40, "trials": 50},
    "spectrum": {"n": 4, "N": 8, "trials": 20},
    "optimize": {"objective": "staircase", "N": 8, "baseline": "inversion", "trials": 20},
    "rnnsvd": {"n": 4, "trials": 3},
    "measure": {"of": "corank", "n": [4, 5, 6], "fit": "a*n", "trials": 50},
    "claims": {"check": "P(rank >= C) <= 1/C", "smallest": None, "C": 2, "n": 4, "N": 4, "trials": 50},
    "threshold": {"check": "P(zero_columns == 0) >= 0.5", "n": [4, 8], "fit": "a*n", "trials": 64},
    "worst_case": {"n": 5, "k": 2},
    "inspect": {"n": 4, "N": 3},
    "solve": {"file": Path(__file__).parents[3] / "examples" / "observations.csv"},
}


@pytest.fixture
def paper(tmp_path):
    def made(text, **keys):
        (tmp_path / "mine.yaml").write_text(text)
        return run("paper", file=tmp_path / "mine.yaml", out=tmp_path / "out", jobs=1, **keys)

    return made


def commands(result):
    return dict(
        re.findall(r"(?m)^\\newcommand\{\\(\w+)\}\{(.*?)\}(?:  %.*)?$", (result.folder / "numbers.tex").read_text())
    )


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize("study", RUNS)
def test_an_outline_foretells_the_result_and_every_study_takes_the_keys(study, tmp_path):
    outline = study_plan(make_settings({"study": study} | RUNS[study])).outline
    result = run(study, **RUNS[study], figure={"width": 3.1}, out=tmp_path, jobs=1)
    assert list(result.tables) == list(outline.tables)
    for name, table in result.tables.items():
        assert set(table) <= set(outline.blank(name)), name
    assert {plot.name for plot in result.plots} <= set(outline.figures)
    assert result.plots[0].name == next(iter(outline.figures))
    assert result.figure().get_figwidth() == 3.1
    for name in result.sources:
        assert result.trials(name)["trial"].min() == 0


@pytest.mark.usefixtures("undrawn")
def test_entries_give_their_files_and_tables_of_one_name_are_joined(paper):
    result = paper(
        f"{ENTRY}  quick: {{trials: 20}}\n"
        "second: {study: rank, n: 3, N: 3, figures: {failure: , up: {of: full_rank}}, tables: {both: {of: rank}}}\n"
        "third: {study: rank, n: 2, N: 2, field: R, seed: 1, figures: {}, tables: {both: , rows_needed: }}\n",
        preset="quick",
        seed=7,
    )
    written = {path.name for path in result.folder.glob("[ft]*es/*")}
    assert written == {f"{name}.{kind}" for name in ("first", "failure", "up") for kind in ("png", "pdf")} | {
        f"{name}.{kind}" for name in ("first", "both", "rows_needed") for kind in ("csv", "tex")
    }
    assert result.tables["both"][["n", "seed"]].to_numpy().tolist() == [[3, 7], [3, 7], [2, 7]]
    assert set(result.tables["first"]["trials"]) == {20}
    assert "N95" in result.tables["rows_needed"]


@pytest.mark.usefixtures("undrawn")
def test_numbers_are_cells_of_the_table_and_what_is_unknown_does_not_read_as_one(paper):
    result = paper(
        f"""{ENTRY}  says: It is \\Exact <b>.
  numbers:
    Exact: {{column: exact, n: 4, N: n, field: f2}}
    Share: {{column: estimate, n: 6, N: 6, field: R}}
    Low: {{column: ci_low, n: 6, N: 6, field: R}}
    Empty: {{column: exact, n: 6, N: 6, field: R}}
    Far: {{table: rows_needed, column: N99, n: 6, field: R}}
"""
    )
    found, [row] = commands(result), result.tables["first"].query("n == N == 6 and field == 'R'").itertuples()
    assert (found["Exact"], found["Empty"]) == (f"{315 / 1024:.4f}", "??")
    assert (float(found["Share"]), len(found["Share"])) == (pytest.approx(row.estimate, abs=0.0051), 4)
    assert row.ci_low - 0.01 < float(found["Low"]) <= row.ci_low
    assert found["Far"].startswith(r"\ensuremath{\geq ")
    assert [note.split(":")[1] for note in result.notes] == [r" \Empty", r" \Far"]
    assert "It is 0.3076 &lt;b&gt;." in (result.folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("trails: 5", "did you mean trials"),
        ("figure: {overlay: exp(-y)}", "unknown name 'y'"),
        ("figure: wide", "key: value"),
        ("figures: {a: {of: absent}}", "no figure called"),
        ("figures: {../a: }", "name of a file"),
        ("figures: {Zeroth: }", "in entry zeroth too"),
        ("table: {columns: [men], of: rows_needed}", "did you mean mean"),
        ("quick: {figure: {wide: 3}}", "quick: unknown key"),
        ("tables: {zeroth: {of: rows_needed}}", "differs in kind"),
        ("tables: {Zeroth: }", "differs in the case"),
        ("tables: {zeroth: }\n  confidence: 0.5", "differs in confidence"),
        ("out: there", "whole paper"),
        ("numbers: {N95: {column: exact}}", "letters alone"),
        *((f"numbers: {{{name}: {{column: exact}}}}", f"has a command \\{name}") for name in ("Pr", "max", "Big")),
        ("numbers: {A: {column: exat}}", "number A: unknown column"),
        ("numbers: {A: {column: exact, n: 5}}", "no row has n=5"),
        ("numbers: {A: {column: exact, n: 4, N: 4}}", "2 rows fit, and one must: give field"),
        ("says: It is \\A", "unknown number"),
    ],
)
def test_a_mistake_names_its_entry_before_any_trial(cli, tmp_path, lines, cause):
    (tmp_path / "mine.yaml").write_text(f"zeroth: {{n: 3}}\n{ENTRY}  {lines}\n")
    code, _, error = cli("study=paper file=mine.yaml")
    assert (code, error.count("\n"), "entry first: " in error, cause in error) == (2, 1, True, True), error
    assert not (tmp_path / "outputs").exists()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_example_article_is_built_by_one_command(root, tmp_path):
    for name in "Makefile", "paper.yaml", "article.tex":
        shutil.copy(root / "examples" / "paper" / name, tmp_path)
    learnopt = Path(sys.executable).with_name("learnopt")
    subprocess.run(["make", f"LEARNOPT={learnopt}"], cwd=tmp_path, check=True, capture_output=True)
    log = (tmp_path / "article.log").read_text(errors="replace")
    assert not re.search("Overfull|undefined", log)
    table = (tmp_path / "results" / "tables" / "collapse.tex").read_text()
    assert [line.count("[") for line in table.splitlines() if line.startswith("$256$")] == [2]
    widths = [float(width) for width in re.findall(r"Requested size: ([\d.]+)pt", log)]
    assert widths == pytest.approx([3.3 * 72.27] * 2, abs=0.01)


@pytest.mark.usefixtures("undrawn")
def test_trials_are_those_of_the_table_and_of_sample(tmp_path):
    run("rank", n=9, trials=90, out=tmp_path, jobs=1)  # the store then has other cells, and more trials
    curve = run("rank", n=9, N=[9, 10], field="F2", trials=30, out=tmp_path, jobs=1)
    trials = curve.trials("rank")
    assert trials["trial"].tolist() == list(range(30))
    assert [(trials["rows_needed"] <= N).sum() for N in (9, 10)] == curve.tables["rank"]["successes"].tolist()

    trials = run("rank", n=9, field="F2", max_rows=9, trials=30, out=tmp_path).trials()
    assert 30 - trials["censored"].sum() == curve.tables["rank"]["successes"][0]

    trials = run("measure", of="E(corank),P(rank > t)", n=5, t=[3, 4], field="R", trials=20, out=tmp_path).trials()
    ranks = [rank(sample("bernoulli", 5, 5, trial=trial)) for trial in range(20)]
    assert trials.query("t == 4")["rank"].tolist() == ranks
    assert trials["corank"].dropna().tolist() == [5 - each for each in ranks]

    result = run("optimize", n=8, N=4, trials=25, out=tmp_path, jobs=1)
    means = result.trials("optimize").groupby("optimizer", sort=False)["ratio"].mean()
    assert means.tolist() == pytest.approx(result.tables["optimize"]["ratio"].tolist())
    with pytest.raises(ValueError, match="choose from optimize"):
        result.trials("absent")


@pytest.mark.usefixtures("undrawn")
def test_a_result_shows_in_a_notebook(tmp_path):
    result = run("rank", n=4, trials=20, out=tmp_path / "<i>", jobs=1)
    page = result._repr_html_()
    assert (page.count("<table>"), page.count("data:image/png"), "<i>" in page) == (2, 2, False)
    assert repr(result).endswith("tables: rank, rows_needed; figures: full_rank, failure>")
