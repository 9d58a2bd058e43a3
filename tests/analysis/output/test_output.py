import csv
import io
import os
import re
import shutil
import subprocess
from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from learnopt.analysis import run
from learnopt.analysis.config.layout import TableKeys
from learnopt.analysis.output.mathtext import mathtext
from learnopt.analysis.output.tables import latex, printed
from learnopt.analysis.output.tables.columns import Role, Schema, logarithm, results
from learnopt.analysis.output.tables.digits import readable, rounded
from learnopt.analysis.output.tables.rows import Row
from learnopt.analysis.output.tables.table import Table
from learnopt.analysis.output.tables.text import as_csv
from learnopt.simulate.formulas.formula import parse

NAMES = [
    "p_hat",
    "95%",
    "$x",
    "$a$",
    "<b>",
    "=1+1",
    "a&b#c{d}~^\\",
    "[1]",
    "*",
    "-3",
    "@x",
    "Zoé",
    "α ≥ 日本 Ж ą",
    "a--b",
]


def make_table(rows):
    schema = Schema([*results("name", "a_name", "count", "x"), logarithm("failure", Role.RESULT)])
    return Table.of(schema, map(Row, rows))


def as_latex(table):
    return printed.as_latex("name", table, TableKeys(columns=tuple(table)))[0]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture(scope="module")
def claims(tmp_path_factory):
    """A run whose claims have awkward names and texts."""
    folder = tmp_path_factory.mktemp("claims")
    entry = "'{0}':\n  says: '{0} <script>document.title = 1</script>'\n"
    entry += "  over: {{n: 3, N: [3, 30]}}\n  check: P(full_rank) >= 0.5\n"
    (folder / "claims.yaml").write_text("".join(map(entry.format, NAMES[:6])))
    run("claims", file=folder / "claims.yaml", out=folder, trials=100, jobs=1)
    return folder


def test_csv_keeps_text_from_running_and_counts_as_integers():
    table = make_table([{"name": name, "count": place or None, "x": -0.5} for place, name in enumerate(NAMES)])
    _, *rows = csv.reader(io.StringIO(as_csv(table)))
    assert [row[0] for row in rows] == [f"'{name}" if name[0] in "=-@" else name for name in NAMES]
    assert [row[1:] for row in rows[:2]] == [["", "-0.5"], ["1", "-0.5"]]


def test_small_numbers_and_those_near_one_keep_their_digits():
    assert [readable(x) for x in (3e-8, 1 - 3e-8, 0.28878, 12345.6)] == ["3e-08", "0.99999997", "0.2888", "12346"]
    assert r"$3 \times 10^{-8}$" in as_latex(make_table([{"x": 3e-8}]))
    assert "$-9623.331$" in as_latex(make_table([{"log10_failure": -9623.3312}]))


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((0.28878, 0.2799, 0.2977), r"0.289\;[0.279, 0.298]"),
        ((523.66, 522.41, 524.9), r"523.7\;[522.4, 524.9]"),
        ((12177, 11500, 12900), r"12200\;[11500, 12900]"),
        ((17, 17, 18), r"17\;[17, 18]"),
        ((-3.14e-9, -3.52e-9, -2.71e-9), r"-3.1\;[-3.6, -2.7] \times 10^{-9}"),
        ((0.0, 0.0, 0.0369), r"0.00\;[0.00, 0.04]"),
        ((None, 0.41, 0.83), r"[0.41, 0.83]"),
        ((140, 120, None), r"\geq 120"),
        ((140.0, 120.06, None), r"\geq 120"),
        ((17.0, 17.0, 18.0), r"17\;[17, 18]"),
        ((2.0, 2 - 4e-16, 2 + 4e-16), r"2\;[1.999, 2.001]"),
        ((64, 64, 64), "64"),
        ((0.0, 0.0, 5e-324), r"0\;[0, 5] \times 10^{-324}"),
    ],
)
def test_an_estimate_has_the_digits_that_its_interval_supports(numbers, text):
    assert latex.with_interval(rounded(*numbers)) == text


@given(st.floats(-1, 1), st.floats(1e-9, 1), st.floats(1e-9, 1), st.integers(-40, 40))
def test_rounding_never_narrows_an_interval(middle, below, above, exponent):
    value, low, high = (x * 10.0**exponent for x in (middle, middle - below, middle + above))
    shown, least, most = map(float, rounded(value, low, high).texts)
    assert least <= low < high <= most
    assert least <= shown <= most
    assert most - least <= 2 * (high - low)


def test_scripts_are_mathematics():
    assert latex.text("AᵀA ≤ 10⁻⁶·x₁²").startswith(r"$A^{T}$A \ensuremath{\leq} 10$^{-6}$")
    assert latex.text("x₁²") == "$x_{1}^{2}$"


@pytest.mark.usefixtures("undrawn")
def test_a_pivot_puts_each_value_under_its_key(tmp_path):
    run("rank", n=[2, 3], N="n,2*n", field="F2", table={"pivot": "N", "columns": "exact"}, trials=5, out=tmp_path)
    rows = (tmp_path / "tables" / "rank.tex").read_text().splitlines()
    assert r"$n$ & $N = n$ & $N = 2\,n$ \\" in rows
    assert rf"$2$ & ${3 / 8}$ & ${210 / 256:.4f}$ \\" in rows


@pytest.mark.usefixtures("undrawn")
def test_a_pivot_puts_measurements_side_by_side(tmp_path):
    table = {"pivot": "of", "columns": "exact"}
    run("measure", of="P(full_rank),P(not full_rank)", n=[1, 2], field="F2", table=table, trials=5, out=tmp_path)
    assert rf"$2$ & ${3 / 8}$ & ${5 / 8}$ \\" in (tmp_path / "tables" / "measure.tex").read_text().splitlines()


@pytest.mark.usefixtures("undrawn")
def test_labels_for_a_list_that_is_not_ascending_get_a_warning(tmp_path):
    keys = {"n": 3, "field": "F2", "trials": 5, "figure": {"labels": "dense,sparse"}, "out": tmp_path}
    with pytest.warns(UserWarning, match="values of p in ascending order"):
        run("rank", p=[0.5, 0.1], **keys)


@pytest.mark.usefixtures("undrawn")
def test_a_table_hides_no_key_that_varies(tmp_path):
    def tex(**keys):
        run("measure", trials=5, out=tmp_path, **keys)
        return (tmp_path / "tables" / "measure.tex").read_text()

    assert r"\mathrm{zero\ rows}" in tex(of="P(full_rank),E(zero_rows)", n=[3, 4], table={"pivot": "field"})
    near = ["2.99999", "3.00001"]
    assert re.findall(r"(?m)^\$([\d.]+)\$", tex(of="P(rank >= t)", t=near, n=4, field="R")) == near


@pytest.mark.usefixtures("undrawn")
def test_a_table_with_no_result_is_printed_as_its_keys(tmp_path):
    run("rank", design="fixed_column", n=6, N=8, field="F2", trials=5, out=tmp_path)
    assert "fixed column" in (tmp_path / "tables" / "rows_needed.tex").read_text()


@given(
    st.recursive(
        st.sampled_from("abc2"),
        lambda parts: st.builds("({}){}({})".format, parts, st.sampled_from("+-*/"), parts) | parts.map("-({})".format),
        max_leaves=6,
    )
)
def test_a_typeset_formula_reads_as_the_typed_one(typed):
    typeset = mathtext(parse(typed)).replace(r"\,", "*").replace(r" \cdot ", "*")
    assert not re.search(r"[-+*/] ?-|/\w\*", typeset)  # a reader would take `a -b` and `a/b c` otherwise
    values = {"a": Fraction(3, 7), "b": Fraction(-11, 5), "c": Fraction(13, 3), "two": Fraction(2)}
    with suppress(ZeroDivisionError):
        assert eval(typeset.replace("2", "two"), values) == eval(typed.replace("2", "two"), values)


@pytest.mark.parametrize(
    ("typed", "typeset"),
    [
        ("(a>1)+(b>1)", "(a > 1) + (b > 1)"),
        ("(a>1) == (b>1)", "(a > 1) = (b > 1)"),
        ("(-a>1) - b", "(-a > 1) - b"),
        ("(0 < a <= b) + 1", r"(0 < a \leq b) + 1"),
        ("full + 1", "(r = n) + 1"),
        ("max(a>1, b) + 2**(a<b)", r"\max(a > 1, b) + 2^{a < b}"),
    ],
)
def test_a_comparison_keeps_its_brackets(typed, typeset):
    assert mathtext(parse(typed), {"full": "r = n"}) == typeset


@pytest.mark.usefixtures("undrawn")
def test_a_bracket_of_a_model_is_typeset(tmp_path):
    result = run("measure", of="E(mean(not prediction <= truth <= 2))", n=4, N=[4, 8], trials=2, out=tmp_path, jobs=1)
    label = " ".join(result.figure().axes[0].get_ylabel().replace("$", "").split())
    assert label == r"E[\mathrm{mean}(\mathrm{not}\ \hat{f} \leq f \leq 2)]"


@needs("pdflatex")
@pytest.mark.usefixtures("undrawn")
@pytest.mark.slow
def test_latex_compiles_and_fits_the_page(claims, tmp_path):
    runs = {
        "rank": {"design": "bernoulli,fixed_size", "n": [8, 128], "k": [3, 4], "trials": 50},
        "optimize": {"objective": "uniform,karate", "design": "bernoulli,fixed_size", "noise": [0, 0.5], "trials": 3},
        "measure": {
            "of": "sigma_min*sqrt(n),P(full_rank and zero_rows == 0)",
            "n": [4, 5, 6],
            "fit": "C*n**a",
            "trials": 50,
        },
        "tail": {"n": [6, 8], "N": [50, 900], "trials": 50},
        "spectrum": {"n": [4, 8], "p": [1 / 3, 0.5], "trials": 20},
    }
    for study, keys in runs.items():
        run(study, **keys, out=tmp_path / study, jobs=1)
    awkward = make_table(
        {"a_name": name, "x": [3e-8, float("-inf"), None][place % 3]} for place, name in enumerate([*NAMES, "Aᵀ ∖ ℝ √"])
    )
    paths = [*claims.glob("tables/*.tex"), *tmp_path.glob("*/tables/*.tex")]
    tables = [as_latex(awkward), *(path.read_text() for path in paths)]
    body = "".join(f"\\noindent\n{table}\\clearpage\n" for table in tables)
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, input=b"")
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-600:]
    assert re.findall("Overfull.*", log) == []
    assert all(text in tables[0] for text in (r"p\_hat", r"95\%", r"\$x", "=1+1", "$A^{T}$"))


@needs("chromium")
@pytest.mark.slow
def test_the_report_works_alone_in_a_browser(claims, tmp_path):
    page = (claims / "report.html").read_text()
    assert not re.search(r"""(src|href)="(?!data:|#)|url\(|@import""", page)
    loaded = "[...document.images].filter(image => image.naturalWidth).length"
    dead = "[...document.links].filter(link => !document.getElementById(link.getAttribute('href').slice(1))).length"
    wide = "[...document.querySelectorAll('.scroll')].filter(box => box.scrollWidth > box.clientWidth).length"
    probe = f"<script>onload = () => document.title += ' ' + [{loaded}, {dead}, {wide}]</script>"
    (tmp_path / "report.html").write_text(page + probe)
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    as_root = ["--no-sandbox"] * (os.geteuid() == 0)
    command = [
        "chromium",
        *flags.split(),
        *as_root,
        f"--user-data-dir={tmp_path}/profile",
        "--window-size=1280,800",
        "--dump-dom",
    ]
    dom = subprocess.run(
        [*command, (tmp_path / "report.html").as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    assert "<title>learnopt: claims 6,0,0</title>" in dom
    assert '<td><a href="#figure-claim__b_">&lt;b&gt;</a></td>' in dom
    assert re.findall("<h2.*>(.*)</h2>", dom) == ["Verdicts", "Contents", "Notes", "Figures", "Tables", "Command"]


@pytest.mark.usefixtures("undrawn")
def test_a_zero_count_on_a_log_axis_is_an_upper_limit(tmp_path):
    result = run("rank", n=4, N=[4, 60], field="F2", trials=10, out=tmp_path)
    figure = Figure()
    next(plot for plot in result.plots if plot.name == "failure").draw(figure)
    [limit] = [line for line in figure.axes[0].lines if line.get_marker() == "v" and len(line.get_xdata())]
    assert figure.axes[0].get_yscale() == "log"
    assert limit.get_xydata().tolist() == [[60, pytest.approx(0.3085, abs=1e-4)]]
