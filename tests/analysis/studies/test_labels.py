"""What a row says of n, N, p, k and the entries is what its trials used."""

import random
import re

import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("undrawn")

KEYS = ["design", "n", "p", "k", "entries", "N"]
RUNS = [
    {"design": "bernoulli"},
    {"design": "bernoulli", "p": [0.1, 0.15]},
    {"design": "bernoulli", "k": 2},
    {"design": "fixed_size", "p": [0.1, 0.15]},
    {"design": "fixed_size", "k": [1, 3]},
    {"design": "at_most_k", "k": 2},
]
OVERRIDES = [
    *("design=bernoulli", "design=fixed_size", "n=6", "n=2*n", "N=N+1", "n=5, N=n", "p=0.4", "p=1/n", "k=2"),
    *("entries=signs", "entries=uniform", "design=fixed_size, k=3", "design=bernoulli, n=n+1", "field=F5"),
]


def cells(frame):
    """The distinct cells. A store leaves out the entries where they are zeros and ones."""
    known = frame.reindex(columns=KEYS).astype({"entries": object}).fillna({"entries": "binary", "k": 0})
    return {(design, n, round(p, 9), k, entries, N) for design, n, p, k, entries, N in known.itertuples(index=False)}


def stored_cells(out):
    return set().union(*(cells(pd.read_parquet(part)) for part in out.glob("trials/ranks/*.parquet")))


@pytest.mark.parametrize("seed", range(40))
def test_rows_are_labelled_as_the_stored_cells_are(tables, tmp_path, seed):
    rng = random.Random(seed)
    forms = "E(rank + 0*N, {})", "E(rank({}) + 0*N)", "Var(rank + 0*N, {})"
    of = [rng.choice(forms).format(override) for override in rng.sample(OVERRIDES, 2)]
    of += rng.choice([[], ["E(corank)"], ["E(rank + 0*weight)"]]) if "entries" not in str(of) else []
    objective = {"objective": rng.choice(["uniform", "hidden_prize"])} if "weight" in of[-1] else {}
    keys = rng.choice(RUNS) | {"n": rng.choice([16, [8, 16]]), "N": rng.choice(["n", "n+2", [9, 10]]), "field": "F3"}
    of = [text.replace("weight", "ratio") for text in of]
    table = tables("measure", of=of, trials=2, **keys, **objective)["measure"]
    assert cells(table) == stored_cells(tmp_path / "out")


@pytest.mark.parametrize(
    ("run", "override", "expected"),
    [
        ({"entries": "gaussian"}, "entries=student", ("bernoulli", 1, "student", 3)),
        ({"entries": "student", "df": 5}, "entries=gaussian", ("bernoulli", 1, "gaussian", 0)),
        ({"entries": "student", "df": 5}, "df=df+1, p=1/4", ("bernoulli", 0.25, "student", 6)),
        ({"entries": "gaussian", "df": 5}, "entries=student", ("bernoulli", 1, "student", 5)),
        ({"entries": "gaussian"}, "entries=signs", ("bernoulli", 0.5, "signs", 0)),
        ({"entries": "student"}, "design=sphere", ("sphere", 0, 0, 0)),
        ({"design": "sphere"}, "design=symmetric, entries=gaussian", ("symmetric", 1, "gaussian", 0)),
        ({"p": 0.3}, "entries=student, df=4", ("bernoulli", 0.3, "student", 4)),
    ],
)
def test_rows_of_real_entries_are_labelled_as_the_stored_cells_are(tables, tmp_path, run, override, expected):
    table = tables("measure", of=f"E(sigma_max, {override})", n=4, trials=2, **run)["measure"]
    for frame in table, pd.read_parquet(tmp_path / "out/trials/sigma_max"):
        first = frame.reindex(columns=["design", "p", "entries", "df"]).iloc[0]
        assert tuple(0 if pd.isna(value) else value for value in first) == expected


@pytest.mark.parametrize(("study", "keys"), [("measure", {"of": "E(deviation)"}), ("spectrum", {})])
def test_a_list_of_df_or_entries_multiplies_only_the_designs_that_take_it(tables, study, keys):
    lists = {"design": ["bernoulli", "sphere"], "entries": ["gaussian", "student"], "df": [3, 8]}
    table = tables(study, n=2, N=4, trials=2, **lists, **keys)[study]
    rows = table[table["quantity"] == "deviation"] if study == "spectrum" else table
    assert list(zip(rows["entries"].fillna(""), rows["df"].fillna(0), strict=True)) == [
        *(("gaussian", 0), ("student", 3), ("student", 8), ("", 0))
    ]


def test_one_command_has_the_objectives_n_and_density(tables):
    of = "P(full_rank),P(full_rank and ratio>=0)"
    keys = {"objective": "hidden_prize", "design": "fixed_size", "N": 25, "field": "R", "trials": 50}
    table = tables("measure", of=of, k=10, **keys)["measure"]
    assert table["n"].tolist() == [20, 20]
    assert table["estimate"].tolist() == pytest.approx([1, 1], abs=0.001)
    assert tables("measure", of=of, **keys)["measure"]["k"].tolist() == [5, 5]


def test_an_override_shows_the_density_that_it_used(tables, cli):
    keys = {"design": "fixed_size", "p": [0.1, 0.15], "n": 16, "N": 24, "field": "R", "trials": 10}
    assert tables("measure", of="P(full_rank, design=bernoulli)", **keys)["measure"]["p"].tolist() == [0.1, 0.15]
    assert tables("claims", check="P(full_rank, design=bernoulli) < 1", **keys)["points"]["p"].tolist() == [0.1, 0.15]
    assert "p=0.125" in tables("claims", check="P(full_rank) < 1", **keys)["points"]["point"][0]
    _, printed, _ = cli("study=measure 'of=P(full_rank, entries=uniform)' n=4 field=F3 trials=10 jobs=1")
    assert "p=0.6667 entries=uniform" in printed
    assert "so p=1-1/q" in printed


def test_a_key_in_which_the_trials_differ_is_empty(tables):
    of = "P(full_rank, n=3, N=3) - P(full_rank, n=4, N=4)"
    assert tables("measure", of=of, field="F2", trials=10)["measure"]["n"].isna().all()


@pytest.mark.parametrize("override", ["n=4, N=n", "n=4"])
def test_a_matrix_that_may_be_taken_for_square_has_a_note(cli, override):
    _, printed, _ = cli(f"study=measure 'of=P(full_rank, {override})' n=8 field=F2 trials=10 jobs=1")
    assert "the matrix is 8 × 4" in printed
    assert "n=4" in printed.splitlines()[0]
    assert "N=8" in printed.splitlines()[0]


@pytest.mark.parametrize(
    ("question", "note"),
    [
        ("study=measure 'of=E(rank, N=2*N)/N'", "In E(rank, N=2*N)/N, N is the run's own 3, and not the trials' 6."),
        ("study=measure 'of=P(rank(n=2) == n)'", "In rank(n=2) == n, n is the run's own 4, and not the trials' 2."),
        ("study=claims 'check=E(rank, N=2*N) >= N'", "In N, N is the run's own 3, and not the trials' 6."),
        ("study=measure 'of=E(rank/N, N=2*N)'", None),
        ("study=measure 'of=E(rank(N=2*N) - rank)/N'", None),
    ],
)
def test_a_formula_that_reads_another_value_than_its_row_shows_has_a_note(cli, question, note):
    code, printed, _ = cli(f"{question} n=4 N=3 field=F2 trials=10 jobs=1")
    assert (code, re.findall(r"In .*run's own.*", printed)) == (0, [note] if note else [])


def test_a_fit_reads_the_keys_that_were_used(tables):
    fit = tables("measure", of="E(zero_columns, n=2*n)", n=[4, 8, 16], N=1, fit="a*n", trials=2000)["fit"]
    assert fit["estimate"][0] == pytest.approx(0.5, abs=0.02)


def test_a_grid_past_the_limit_is_refused_before_it_is_laid_out(tables, monkeypatch):
    monkeypatch.setattr("learnopt.analysis.estimation.language.question.expand", None)
    with pytest.raises(ValueError, match="number of measurements"):
        tables("measure", of="E(rank),E(corank)", n=range(1, 400), N=range(1, 400), field="R")


def test_a_row_shows_the_variable_that_its_formula_read(tables):
    of = ["E(rank + t)", "E(rank + t, t=2*t)", "E(sum(A > t, t=0) + t)"]
    assert tables("measure", of=of, t=5, n=2, field="R", trials=2)["measure"]["t"].tolist() == [5, 10, 5]
