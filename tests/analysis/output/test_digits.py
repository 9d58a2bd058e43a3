"""A number reads the same in the terminal, the report, LaTeX and numbers.tex, and what is printed stays true."""

import decimal
import re
import shutil
import subprocess
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pylatexenc.latexencode import get_builtin_uni2latex_dict

from learnopt.analysis import run
from learnopt.analysis.config.layout import TableKeys
from learnopt.analysis.output.tables import latex
from learnopt.analysis.output.tables.columns import REMARK, Column, Role, Schema, estimate
from learnopt.analysis.output.tables.digits import readable_column, rounded
from learnopt.analysis.output.tables.printed import as_latex
from learnopt.analysis.output.tables.rows import Row
from learnopt.analysis.output.tables.table import Table
from learnopt.analysis.output.tables.text import as_terminal

pytestmark = pytest.mark.usefixtures("undrawn")
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
BOUNDS = [Column("least", Role.LOWER_BOUND), Column("most", Role.UPPER_BOUND)]
SCHEMA = Schema([estimate("mean", "ci"), *BOUNDS], [REMARK])


@pytest.fixture
def tex(tmp_path):
    """Run a study, and return the lines of one table's body and those below it."""

    def lines(study, name=None, **keys):
        run(study, **keys, out=tmp_path, jobs=1)
        text = (tmp_path / "tables" / f"{name or study}.tex").read_text()
        return [
            part.strip().splitlines() for part in re.split(r"\\(?:top|mid|bottom)rule|\\end\{tabular\}\n", text)[1:4]
        ]

    return lines


def compiled(body, folder, preamble=""):
    start = r"\documentclass{article}\usepackage{booktabs}\usepackage{graphicx}"
    (folder / "t.tex").write_text(f"{start}{preamble}\\begin{{document}}\n{body}\n\\end{{document}}")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t.tex"], cwd=folder, capture_output=True)
    log = (folder / "t.log").read_text(errors="replace")
    assert done.returncode == 0, re.findall(r"(?m)^(?:!|l\.\d).*", log)
    return log


def test_every_form_has_the_digits_of_the_interval(tmp_path):
    numbers = ", ".join(
        f"{name}: {{column: {column}}}"
        for name, column in {"A": "estimate", "B": "ci_low", "C": "ci_high", "D": "exact"}.items()
    )
    entry = f"a: {{study: measure, of: E(rows_needed), n: 1000, field: F2, trials: 100, numbers: {{{numbers}}}}}"
    (tmp_path / "mine.yaml").write_text(entry)
    result = run("paper", file=tmp_path / "mine.yaml", out=tmp_path, jobs=1)
    [row] = result.tables["a"].itertuples()
    value, low, high, exact = as_terminal("a", result.declared["a"]).split()[-4:]
    assert float(low) <= row.ci_low < float(value) < row.ci_high <= float(high) < float(low) + 2
    assert exact == f"{1000 + sum(1 / (2**i - 1) for i in range(1, 60)):.{len(value.partition('.')[2]) + 1}f}"
    assert rf"${value}\;[{low}, {high}]$ & ${exact}$" in (tmp_path / "tables" / "a.tex").read_text()
    assert f"{value} <small>[{low}, {high}]</small></td><td>{exact}<" in (tmp_path / "report.html").read_text()
    assert re.findall(r"\}\{(.*?)\}", (tmp_path / "numbers.tex").read_text()) == [value, low, high, exact]


@given(st.floats(allow_nan=False, min_value=-1e300, max_value=1e300), st.sampled_from([None, 0.6, 0.50001]))
def test_bounds_and_open_intervals_are_rounded_outward(x, high):
    rows = [{"mean": 0.5, "ci_low": 0.5, "ci_high": high}, {"mean": None, "ci_low": x, "ci_high": None}]
    table = Table.of(SCHEMA, (Row(row | {"least": x, "most": x}) for row in rows))
    [_, low], least, most = (list(map(float, readable_column(table, name))) for name in ("ci_low", "least", "most"))
    assert max(low, *least) <= x <= min(most)
    assert [low, *least, *most] == pytest.approx([x] * 5, rel=1.1e-3)


def test_a_better_bound_never_looks_worse():
    table = Table.of(SCHEMA, (Row({"least": 1 - 10.0**-power}) for power in range(1, 17)))
    assert readable_column(table, "least") == ["0." + "9" * power for power in range(1, 17)]


def test_a_number_alone_has_its_own_power_of_ten():
    assert rounded(3.3e-5, 8e-7, 1.86e-4).texts == ["3e-05", "0", "1.9e-04"]


def test_no_digit_depends_on_the_users_decimal_context():
    with decimal.localcontext(prec=2):
        assert rounded(1001.6, 1001.561, 1001.639).texts == ["1001.60", "1001.56", "1001.64"]
        assert rounded(1.2345e-9, 1.23412e-9, 1.23488e-9).texts == ["1.2345e-09", "1.2341e-09", "1.2349e-09"]


def test_a_key_reads_as_it_was_typed_and_no_fraction_looks_whole(tmp_path):
    keys = {"t": "1000.5,2000.25,1e4/3", "u": 6563.25, "p": 0.123456, "n": 2, "trials": 20}
    table = run("measure", of="E(zero_rows + t + u)", **keys, out=tmp_path, jobs=1).declared["measure"]
    assert readable_column(table, "t") == ["1000.5", "2000.25", "3333.3"]
    assert "p=0.123456 u=6563.25" in as_terminal("measure", table)
    assert "p=0.123456, u=6563.25" in (tmp_path / "tables" / "measure.tex").read_text()
    assert "p = 0.123456, u = 6563.25" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("of", ["2*zero_rows + 1000.5", "zero_rows/7 + 100"])
def test_a_printed_bin_holds_the_values_that_it_counts(tmp_path, of):
    result = run("measure", of=of, n=1, N=400, trials=500, out=tmp_path, jobs=1)
    table, values = result.declared["distribution"], result.trials("measure")[of]
    lows, highs = (map(float, readable_column(table, name)) for name in ("low", "high"))
    shares = [values.between(low, high, inclusive="left").mean() for low, high in zip(lows, highs, strict=True)]
    assert shares == table["share"].tolist()


def test_the_studies_give_each_bound_its_direction(tmp_path):
    def check(study, keys, lower, upper):
        table = run(study, **keys, out=tmp_path, jobs=1).declared[study]
        for name in lower + upper:
            pairs = [(text, x) for text, x in zip(readable_column(table, name), table[name], strict=True) if text]
            errors = [Fraction(text) - Fraction(repr(x)) for text, x in pairs]
            assert any(errors), name
            assert name not in lower or all(float(text) < 1 for text, _ in pairs)
            assert all(error <= 0 if name in lower else error >= 0 for error in errors), name

    keys = {"n": 7, "p": [0.3, 0.5], "N": [8, 12, 20, 25, 300], "field": "R", "trials": 50}
    check("rank", keys, ["euler_bound", "lower_bound", "union_bound", "ci_low"], ["upper_bound", "ci_high"])
    check("tail", keys | {"N": [20, 25, 30]}, ["log10_low"], ["log10_euler", "log10_bound", "log10_high"])
    seventh = Table.of(SCHEMA, [Row({"least": 1 / 7, "most": 1 / 3})])
    assert [readable_column(seventh, name) for name in ("least", "most")] == [["0.1428"], ["0.3334"]]


def test_a_least_constant_stays_beside_its_interval(cli):
    _, printed, _ = cli("study=claims 'check=P(rank >= n - C) >= 0.5' smallest=C n=4 N=4 field=F2 trials=200 jobs=1")
    assert "smallest    smallest_low    smallest_high" in printed


@pytest.mark.parametrize(
    ("keys", "pivot", "rows"),
    [
        ({"design": "fixed_size,bernoulli", "k": 3, "n": [16, 32], "field": "R"}, "design", 2),
        ({"design": "fixed_size,bernoulli", "k": [3, 4], "n": 16, "field": "R"}, "design", 2),
        ({"design": "fixed_size,bernoulli", "p": 0.25, "n": [16, 32], "field": "R"}, "design", 2),
        ({"design": "symmetric,bernoulli", "n": [4, 6], "field": "R"}, "design", 2),
        ({"entries": "binary,uniform", "n": [4, 6], "field": "F3"}, "entries", 2),
    ],
)
def test_a_pivot_has_full_rows(tex, keys, pivot, rows):
    head, body, _ = tex("measure", of="P(full_rank)", trials=20, table={"pivot": pivot}, **keys)
    assert [line.count("[") for line in body] == [2] * rows
    assert ("uniform, $p = 1 - 1/q$" in head[-1]) == (pivot == "entries")


def test_a_dagger_marks_only_the_doubtful_number_and_its_reason_is_below(tex, tmp_path):
    keys = {"design": "fixed_size", "n": 32, "k": 4, "N": 32, "noise": 0.2, "optimizer": "ridge,inversion"}
    keys |= {"baseline": "inversion", "trials": 100}
    _, body, below = tex("optimize", **keys, table={"columns": "optimizer,ratio,difference"})
    assert "the interval of max_error is doubtful" in (tmp_path / "tables" / "optimize.csv").read_text()
    assert ("dagger" in "".join(body), below) == (False, [])
    _, body, below = tex("optimize", **keys, table={"columns": "optimizer,ratio,max_error"})
    assert {place for line in body for place, cell in enumerate(line.split("&")) if "dagger" in cell} == {2}
    assert re.search(r"dagger\$ the interval of max\S+error is doubtful", below[0])


def test_an_exact_value_that_reads_1_but_is_not_has_a_mark_of_its_own(tex):
    _, [line], below = tex("measure", of="P(full_rank)", n=8, N=64, field="F2", trials=1000)
    assert r"& $1{}^\ddagger$" in line
    assert f"exact is 1 - {255 / 2**64:.4g}" in below[1]


def test_each_reason_has_a_mark_of_its_own_while_they_last():
    table = Table.of(SCHEMA, (Row({"mean": 1, "ci_low": 0, "ci_high": 2, "remark": f"{n}%"}) for n in range(6)))
    text, _ = as_latex("t", table, TableKeys())
    assert re.findall(r"\]\{\}\^\\(\w+)", text) == ["dagger", "ddagger", "S", "P", "P", "P"]
    reasons = re.findall(r"footnotesize .*?\$ (.*?)(?:\\strut)?\}", text)
    assert reasons == [r"0\%", r"1\%", r"2\%", "see the remark in t.csv"]


@needs_latex
def test_tables_fit_the_width_that_is_asked_for_in_an_article_of_any_size(tmp_path):
    needed = run("rank", n=[16, 256], k=[3, 4], N="n", field="R", trials=200, out=tmp_path, jobs=1).declared[
        "rows_needed"
    ]
    tiny = Table.of(SCHEMA, [Row({"mean": 3.14e-9, "ci_low": 3.1e-9, "ci_high": 3.2e-9, "remark": "a reason " * 20})])
    asked = [
        (needed, TableKeys(width=3.3)),
        (needed, TableKeys(width=3.3, columns=("n", "p", "mean", "N95"))),
        (needed, TableKeys(width=3.3, columns=("n", "p", "mean", "N50", "N95"))),
        (needed, TableKeys(width=3.3, columns=("mean", "N50"), pivot="k")),
        (tiny, TableKeys(width=1.5, columns=("mean",))),
    ]
    made = [as_latex("t", table, keys) for table, keys in asked]
    assert [notes for _, notes in made] == [[]] * len(asked)
    assert all(text.count("[") >= 2 * len(needed) for text, _ in made[1:4])
    boxes = (rf"\parbox{{{keys.width}in}}{{{text}}}" for (text, _), (_, keys) in zip(made, asked, strict=True))
    assert "Overfull" not in compiled("\\large " + "\n\n".join(boxes), tmp_path)
    assert "table.width allows 108" in as_latex("t", needed, TableKeys(width=1.5, columns=("mean", "N50", "N95")))[1][0]


def test_an_interval_below_its_estimate_leaves_each_its_power_of_ten():
    lines = re.findall(r"\$(.*?)\$", latex.on_two_lines(r"$3.1\;[3.0, 3.2] \times 10^{-9}{}^\dagger$"))
    assert lines == [r"3.1 \times 10^{-9}{}^\dagger", r"[3.0, 3.2] \times 10^{-9}"]


@needs_latex
def test_every_character_compiles_and_every_listed_command_exists(tmp_path):
    letters = [*map(chr, get_builtin_uni2latex_dict()), *latex.SYMBOLS]
    checks = "".join(
        f"\\ifdefined\\{name}\\else\\errmessage{{{name}}}\\fi\n"
        for name in latex.COMMANDS
        if not name.startswith("if") and name not in ("bye", "outer")
    )
    compiled("\n\n".join(latex.text(f"a{letter}b") for letter in letters), tmp_path, checks)
    assert "U+" not in latex.text("∅ ⅓ ≲ é α ≤")
