"""A figure's letters, styles, axes and bins."""

import math
import shutil

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_rgb

from learnopt.analysis import run
from learnopt.analysis.estimation.histogram import Histogram
from learnopt.analysis.output.figures import lettering, style
from learnopt.analysis.studies.measure.distribution import _finite_rows

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def figure(tmp_path):
    def drawn(**keys):
        return run(
            "measure", of="P(full_rank)", n=[3, 4], field="F2", trials=20, figure=keys, out=tmp_path, jobs=1
        ).figure()

    return drawn


def test_letters_that_the_font_lacks_get_one_warning(figure):
    with pytest.warns(UserWarning, match="boxes for 满秩的概率,") as caught:
        figure(title="满秩的概率, σ ≤ é")
    assert len(caught) == 1


def test_a_figure_with_no_room_for_its_panel_says_so(figure):
    with pytest.warns(UserWarning, match="too small"):
        figure(height=1.5, title="a\n" * 12)


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_usual_commands_of_latex_are_drawn(figure):
    every = " ".join(f"\\{name}{{a}}{{b}}" for name in lettering.SYNONYMS)
    [axes] = figure(ylabel=r"$\sigma \le t$ \le", xlabel=r"$\left(\leq\right)$").axes
    assert (axes.get_ylabel(), axes.get_xlabel()) == (r"$\sigma \leq t$ \le", r"$\left(\leq\right)$")
    matplotlib.mathtext.MathTextParser("path").parse(lettering.in_mathtext(f"${every}$"))


@pytest.mark.parametrize(
    ("keys", "legend"),
    [
        ({"labels": r"$F(a, b)$,P(1, 2),$\le 1$"}, ["$F(a, b)$", "P(1, 2)", "exact", r"$\leq 1$"]),
        ({"labels": ["a, b", "", "c", "d"]}, ["a, b", "d", "c"]),
        ({"labels": "[a]"}, ["a", r"over $\mathbb{R}$", "exact", "$0.3$"]),
        ({"labels": "a,b,c", "of": "distribution"}, ["exact", "c", "a", "b"]),
    ],
)
def test_labels_go_to_the_series_and_then_to_the_overlays(keys, legend, tmp_path):
    sizes = {"n": 3} if "of" in keys else {"n": [3, 4, 5], "p": 0.5}
    result = run("measure", of="rank", **sizes, field="F2,R", trials=9, figure=keys | {"overlay": 0.3}, out=tmp_path)
    assert [text.get_text() for text in result.figure(keys.get("of")).legends[0].get_texts()] == legend


def test_a_label_too_many_is_told(figure):
    with pytest.warns(UserWarning, match="has 3 texts, and the legend of measure only 2"):
        figure(labels="a,b,c")


def test_a_built_in_style_brings_no_type_3_font_and_hides_no_line(figure):
    assert b"/Type3" not in figure(style="classic").as_bytes("pdf")
    [axes] = figure(style="dark_background", overlay="0.3").axes
    assert all(min(to_rgb(line.get_color())) > 0.7 for line in axes.lines if line.get_gid() in ("overlay", "exact"))


def test_a_style_that_needs_latex_names_that_cause_and_gets_escaped_labels(cli, tmp_path, monkeypatch):
    with matplotlib.rc_context({"text.usetex": True}):
        assert lettering.for_latex(r"95% of $x_1 \leq 2$, \$3") == r"95\% of $x_1 \leq 2$, \$3"
    (tmp_path / "tex.mplstyle").write_text("text.usetex: True\ntext.latex.preamble: \\usepackage{absent}\n")
    code, _, error = cli("figure.style=tex.mplstyle")
    assert (code, error.count("\n")) == (2, 1)
    assert "text.usetex" in error
    assert "Error: " in error or "could not be found" in error


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_a_figure_is_saved_as_pgf_by_the_users_own_tex(figure, tmp_path):
    with matplotlib.rc_context({"pgf.texsystem": "pdflatex", "pgf.preamble": r"\def\mine{}"}):
        figure().savefig(tmp_path / "a.pgf")
    assert r"\def\mine{}" in (tmp_path / "a.pgf").read_text()


@pytest.mark.parametrize(
    ("study", "keys"),
    [
        ("claims", {"check": "P(full_rank) >= 1 - exp(-3*n)", "n": [1, 20], "N": "n", "field": "F2"}),
        ("claims", {"check": "P(zero_columns > 0) <= 40*exp(-n)", "n": [2, 3, 30], "N": "n"}),
        ("claims", {"check": "P(zero_columns > 0) <= 8/n", "n": [2, 3, 30], "N": 2}),
        ("measure", {"of": "P(not full_rank)", "n": 4, "N": [2, 200], "field": "F2"}),
    ],
)
def test_no_axis_of_a_probability_has_a_tick_above_1(study, keys, tmp_path):
    [axes] = run(study, **keys, trials=100, out=tmp_path, jobs=1).figure().axes
    assert axes.get_ylim()[1] <= 1.5
    assert [tick for tick in axes.get_yticks() if 1 + 1e-9 < tick <= axes.get_ylim()[1]] == []


def test_names_are_printed_as_a_paper_would():
    typed = {"optimizer": "balcan_harvey", "objective": "pareto", "solver": "lbfgs", "design": "bernoulli"}
    assert style.describe(typed) == "Balcan–Harvey, Pareto weights, L-BFGS solver, Bernoulli"


def test_a_label_is_not_cut_inside_an_exponent(tmp_path):
    [axes] = run("measure", of="E(2**(rank > 1))", n=3, field="R", trials=9, out=tmp_path, jobs=1).figure().axes
    assert axes.get_ylabel() == r"E[$2^{\mathrm{rank}(A) > 1}$]"


def test_colours_that_only_the_trials_could_count_are_cut_with_a_note(tmp_path):
    result = run("rank", n=[8, 40], field="F2", trials=3000, figure={"series": "N,n"}, out=tmp_path, jobs=1)
    assert "Only the first 24 of" in result.plots[0].note


@pytest.mark.parametrize(
    ("function", "inverse"),
    [
        (lambda x: (x - 400) / 7.3, lambda y: 7.3 * y + 400),
        (lambda x: x / 10, lambda y: 10 * y),
        (lambda x: 3 * x + 0.5, lambda y: (y - 0.5) / 3),
        (np.log, np.exp),
        (lambda x: (x / 100) ** 5, lambda y: 100 * y**0.2),
    ],
)
@pytest.mark.parametrize("deviation", [7, 40])
def test_the_bins_of_values_on_a_lattice_have_the_share_of_the_smooth_law(function, inverse, deviation):
    """The counts are those of a normal law, rounded to whole numbers, so nothing here is random."""

    def below(x):
        return math.erfc((400 - x) / deviation / math.sqrt(2)) / 2

    whole = np.arange(400 - 4 * deviation, 401 + 4 * deviation)
    repeats = np.array([round(1e6 * (below(x + 0.5) - below(x - 0.5))) for x in whole])
    rows = _finite_rows(Histogram(function(whole.astype(float)), repeats, 0, 0, 0, math.inf))
    assert sum(count for _, _, count in rows) == repeats.sum()
    for low, high, count in rows[1:-1]:
        assert count == pytest.approx(1e6 * (below(inverse(high)) - below(inverse(low))), rel=0.01, abs=3)
