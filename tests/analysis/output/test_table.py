"""What a table knows of its columns comes from their declaration, and never from their names or their order."""

import pytest

from learnopt.analysis import run
from learnopt.analysis.config.layout import TableKeys
from learnopt.analysis.output.tables.columns import Column, Role, Schema, estimate, grid_keys, results
from learnopt.analysis.output.tables.formulas import column_of, numbers_in
from learnopt.analysis.output.tables.printed import as_latex
from learnopt.analysis.output.tables.rows import Row
from learnopt.analysis.output.tables.table import Table, joined

pytestmark = pytest.mark.usefixtures("undrawn")
SCHEMA = Schema([*grid_keys("n"), estimate("mean", "ci")], results("count", "x", "x_low", "x_high"))


def test_a_study_whose_rows_have_an_undeclared_column_fails(tables, monkeypatch):
    monkeypatch.setattr("learnopt.analysis.studies.spectrum.LEVELS", {"q25": 0.25})
    with pytest.raises(LookupError, match="does not declare q25"):
        tables("spectrum", n=2, N=2, trials=2)


def test_keys_and_intervals_are_those_that_are_declared():
    values = {"ci_high": 0.6, "mean": 0.5, "x": 2.0, "x_low": 1.0, "x_high": 3.0, "ci_low": 0.4, "n": 4}
    table = Table.of(SCHEMA, [Row(values)])
    text, _ = as_latex("name", table, TableKeys(columns=("mean", "x")))
    assert r"$0.50\;[0.40, 0.60]$ & $2$ \\" in text
    assert table.keys == ["n"]


@pytest.mark.parametrize("name", ["at", "x_low", "_x", "lower", "remark", "reliable"])
def test_a_variable_is_harmless_whatever_it_is_called(name, tmp_path):
    keys = {"n": 3, "N": f"n + {name}", name: [0, 1, 2], "field": "F2", "trials": 20}
    result = run("rank", **keys, figure={"x": name}, out=tmp_path, jobs=1)
    table = result.tables["rank"]
    assert table[[name, "N"]].to_numpy().tolist() == [[0, 3], [1, 4], [2, 5]]
    [drawn] = result.plots[0].draw.args[1].panels[()].values()
    assert drawn["place on the axis"].tolist() == [0, 1, 2]
    assert "dagger" not in (tmp_path / "tables" / "rank.tex").read_text()


def test_a_variable_gives_way_to_a_column_of_its_name_and_formulas_still_read_it():
    table = Table.of(SCHEMA, [Row({"n": 4, "mean": 0.5}, variables={"mean": 7, "bound": 8})])
    assert list(table) == ["n", "variable_mean", "bound", "mean"]
    drawn = table.assign({"bound": 0.1, "line": 0.2})
    assert [column_of(name, drawn)[0] for name in ("mean", "bound")] == [7, 8]
    assert drawn["bound"][0] == 0.1
    assert drawn.with_role(Role.DRAWN) == ["bound", "line"]
    assert "line" not in numbers_in(drawn)


def test_rows_keep_their_typed_keys_and_counts_stay_integers_when_tables_are_joined():
    first = Table.of(SCHEMA, [Row({"n": n, "count": 1}, {"n": f"2**{n // 2}"}) for n in (2, 4)])
    second = Table.of(SCHEMA.with_details([Column("other")]), [Row({"n": 5, "other": 0.5}, {"n": "5"})])
    table = joined([first, second]).take([2, 1])
    assert table.typed == [{"n": "5"}, {"n": "2**2"}]
    assert table.frame.to_csv(index=False).split() == ["n,other,count", "5,0.5,", "4,,1"]


def test_the_public_tables_are_plain_frames_of_their_own(tmp_path):
    result = run("rank", n=3, N=[3, 4], field="F2", trials=20, out=tmp_path, jobs=1)
    assert result.tables["rank"].attrs == {}
    del result.tables["rank"]["estimate"]
    assert "estimate" in result.declared["rank"]


def test_a_number_that_picks_no_row_is_refused_whichever_of_its_values_is_wrong(cli, tmp_path):
    number = "{column: mean, N: 5, quantity: deviation}"
    (tmp_path / "mine.yaml").write_text(f"a: {{study: spectrum, n: 4, N: [4, 8], numbers: {{A: {number}}}}}")
    code, _, error = cli("study=paper file=mine.yaml")
    assert (code, error) == (2, "learnopt: error: entry a: number A: no row has N=5, quantity=deviation\n")
