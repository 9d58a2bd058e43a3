"""What figures draw, read back from their artists and compared with the tables and with closed forms."""

import itertools
import math
import re

import numpy as np
import pytest
from matplotlib.text import Text

from learnopt.analysis import run

pytestmark = pytest.mark.usefixtures("undrawn")
SPARSE = {"design": "fixed_size", "field": "R", "trials": 300}
COLLAPSE = {"x": "k*N/n - log(n)", "series": "n", "overlay": "exp(-exp(-x))", "bounds": False, "width": 3.3}


@pytest.fixture
def ran(tmp_path):
    return lambda study, **keys: run(study, out=tmp_path, jobs=1, **keys)


def drawn(axes, kind):
    return [line.get_xydata() for line in axes.lines if line.get_gid() == kind]


def band_at(axes, x):
    [band] = [each for each in axes.collections if each.get_gid() == "band"]
    heights = [y for path in band.get_paths() for place, y in path.vertices if place == x]
    return min(heights), max(heights)


def legend(figure):
    return [text.get_text() for each in figure.legends for text in each.get_texts()]


def test_points_bands_and_theory_are_the_tables_and_failure_is_their_complement(ran):
    result = ran("rank", n=6, N=range(6, 10), field="F2", trials=400)
    table = result.tables["rank"]
    exact = [math.prod(1 - 2.0 ** (i - N) for i in range(6)) for N in table["N"]]
    for name, turned in ("full_rank", lambda x: np.array(x)), ("failure", lambda x: 1 - np.array(x)):
        [axes] = result.figure(name).axes
        np.testing.assert_allclose(drawn(axes, "points")[0], np.c_[table["N"], turned(table["estimate"])])
        np.testing.assert_allclose(drawn(axes, "exact")[0][:, 1], turned(exact))
        for row in table.itertuples():
            assert band_at(axes, row.N) == pytest.approx(sorted(turned([row.ci_low, row.ci_high])))
        assert not axes.yaxis_inverted()


def test_bounds_lie_on_their_own_sides_and_eulers_only_where_it_is_proved(ran):
    result = ran("rank", n=12, p=[0.2, 0.5], N=range(12, 30), field="R", trials=4000)
    for name in "full_rank", "failure":
        [axes] = ran("rank", n=12, p=0.2, N=range(12, 30), field="R", trials=4000).figure(name).axes
        [lower], [upper] = drawn(axes, "lower bound"), drawn(axes, "upper bound")
        assert not (lower[:, 1] > upper[:, 1]).any()
        assert drawn(axes, "Euler bound") == []
    assert len(drawn(result.figure("full_rank").axes[0], "Euler bound")) == 1


def test_rows_needed_draws_the_quantile_that_its_axis_names(ran):
    result = ran("rank", k=3, n=[8, 16, 32], N="n", **SPARSE)
    [axes] = result.figure("rows_needed_n").axes
    assert "95%" in axes.get_ylabel()
    assert drawn(axes, "points")[0][:, 1].tolist() == result.tables["rows_needed"]["N95"].tolist()


def test_a_claim_has_bars_and_says_what_it_measures(ran):
    result = ran("claims", check="P(sigma_min >= t) >= 0.9", t=[0.1, 0.5, 3], n=4, N=12, trials=500)
    [axes] = result.figure().axes
    [bars] = [each.get_segments() for each in axes.collections if each.get_gid() == "bars"]
    points = result.tables["points"]
    assert re.sub(r"[\s$]", "", axes.get_ylabel()) == r"Pr[\sigma_{\min}(A)<t]"
    assert [bar[1, 1] for bar in bars] == pytest.approx((1 - points["ci_low"]).tolist())


def test_the_collapse(ran):
    result = ran("rank", k=3, n=[32, 64], figure=COLLAPSE, **SPARSE)
    figure, table = result.figure(), result.tables["rank"]
    [axes], [line] = figure.axes, drawn(figure.axes[0], "overlay")
    np.testing.assert_allclose(
        np.concatenate(drawn(axes, "points"))[:, 0], 3 * table["N"] / table["n"] - np.log(table["n"].astype(float))
    )
    np.testing.assert_allclose(line[:, 1], np.exp(-np.exp(-line[:, 0])))
    assert len(line) >= 200
    assert legend(figure) == ["$n = 32$", "$n = 64$", r"$\exp(-\exp(-x))$"]


@pytest.mark.parametrize(
    ("keys", "x", "overlay", "truth"),
    [
        ({"n": [4, 32], "k": 2}, "n", "p*n**2", lambda x: 2 * x),
        ({"n": [4, 32], "N": "n+2"}, "n", "1 - 2**(n-N)", lambda x: 0.75 + 0 * x),
        ({"n": [4, 32], "N": "n+ceil(log(n))"}, "n", "N - n", lambda x: np.ceil(np.log(x))),
        ({"n": [4, 8], "x": 3, "N": "n*x"}, "N", "x", lambda x: 3 + 0 * x),
        ({"n": [4, 8, 32], "N": "n+3"}, "log(n)", "N", lambda x: np.exp(x) + 3),
        (
            {"n": 4, "N": [4, 9]},
            "N",
            "prod(1 - q**(i-N) for i in range(n))",
            lambda x: math.prod(1 - 2 ** (i - x) for i in range(4)),
        ),
        ({"n": [2, 3, 5]}, "n", "sum(i for i in range(n))", lambda x: x * (x - 1) / 2),
    ],
)
def test_an_overlay_is_its_formula_between_the_points_too(ran, keys, x, overlay, truth):
    result = ran("measure", of="P(full_rank)", field="F2", trials=10, figure={"x": x, "overlay": overlay}, **keys)
    [line] = drawn(result.figure().axes[0], "overlay")
    np.testing.assert_allclose(line[:, 1], truth(line[:, 0]))


def test_an_overlay_does_not_look_like_the_exact_line_and_is_not_dropped_in_silence(ran):
    keys = {"of": "P(full_rank)", "trials": 10, "figure": {"overlay": "0.3", "log": "x"}}
    lines = ran("measure", n=[4, 5], field="F2", **keys).figure().axes[0].lines
    assert len({line.get_linestyle() for line in lines if line.get_gid() in ("exact", "overlay")}) == 2
    assert "takes no overlay" in ran("measure", n=4, field=["R", "F2"], **keys).notes[-1]


def test_a_short_log_axis_has_ticks_to_read_it_by(ran):
    [axes] = ran("measure", of="E(rank)", n=[12, 14, 18], field="R", trials=10, figure={"log": "y"}).figure().axes
    low, high = axes.get_ylim()
    assert sum(low <= tick <= high for tick in axes.get_yticks()) >= 3


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("study", "keys", "log"),
    [
        ("threshold", {"check": "P(full_rank) >= 0.9", "between": "1,3"}, {"log": "xy"}),
        ("measure", {"of": "E(0*rank)"}, {"log": "y"}),
        ("measure", {"of": "E(-rank)"}, {"log": "y"}),
        ("measure", {"of": "E(rank)"}, {"log": "x", "x": "-n"}),
    ],
)
def test_a_log_axis_with_nothing_to_show_says_so(ran, study, keys, log):
    figure = ran(study, n=[8, 16], field="R", trials=20, figure=log, **keys).figure()
    assert figure.as_bytes("png").startswith(b"\x89PNG")
    assert [text.get_text() for text in figure.axes[0].texts] == ["no value above 0"]


def test_negative_points_are_missed_on_a_log_axis(ran):
    result = ran("measure", of="E(rank - 6)", n=[4, 16], field="R", trials=20, figure={"log": "y"})
    assert "1 of 2 points lie at y < 0" in result.plots[0].note
    assert not result.figure().axes[0].texts


def test_an_overlay_on_a_histogram(ran):
    result = ran("measure", of="sigma_min", n=4, trials=500, figure={"of": "distribution", "overlay": "n*exp(-x)"})
    [line] = drawn(result.figure("distribution").axes[0], "overlay")
    np.testing.assert_allclose(line[:, 1], 4 * np.exp(-line[:, 0]))


@pytest.mark.parametrize("k", ["2,5,ceil(log(n))", "ceil(log(n)),2,5"])
def test_a_value_that_a_list_gives_twice_is_in_both_series(ran, k):
    result = ran("rank", n=[16, 64], k=k, N="n", **SPARSE)
    assert [len(points) for points in drawn(result.figure("rows_needed_n").axes[0], "points")] == [2, 2, 2]
    assert len(result.tables["rows_needed"]) == 5
    fitted = ran("measure", of="E(rows_needed)", n=[16, 32, 64], k=k, fit="a*n", **SPARSE)
    assert [line[[0, -1], 0].tolist() for line in drawn(fitted.figure().axes[0], "overlay")] == [[16, 64]] * 3


def test_a_key_that_only_one_colour_has_makes_no_panel(ran):
    keys = {"of": "E(sigma_max)", "entries": "gaussian,student", "n": [2, 3], "trials": 20}
    figure = ran("measure", **keys, figure={"series": "entries"}).figure()
    assert [len(drawn(axes, "points")) for axes in figure.axes] == [2]
    assert ["3" in text.get_text() for text in figure.legends[0].texts] == [False, True]
    assert len(ran("measure", **keys, df=[3, 5], figure={"series": "entries"}).figure().axes) == 3


def test_a_curve_that_another_covers_has_larger_markers(ran):
    result = ran("optimize", n=8, N=[40, 80, 160], optimizer=["inversion", "nnls"], trials=10)
    below, above = (
        line.get_markersize() for line in result.figure("learned").axes[0].lines if line.get_gid() == "points"
    )
    assert below > above + 1.5


def texts_of(figure):
    figure.draw_without_rendering()
    hidden = set()
    for axes in figure.axes:
        for axis, ends in (axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim()):
            ticks = [*axis.majorTicks, *axis.minorTicks]
            shown = [
                tick
                for tick in (*axis.get_major_ticks(), *axis.get_minor_ticks())
                if min(ends) <= tick.get_loc() <= max(ends)
            ]
            hidden |= {tick.label1 for tick in ticks if tick not in shown}
    return [text for text in figure.findobj(Text) if text.get_visible() and text.get_text() and text not in hidden]


@pytest.mark.parametrize(
    ("study", "keys", "panels"),
    [
        ("rank", {"n": [100, 200, 300, 400], "k": [3, 5, 7, 9], "design": "fixed_size", "trials": 20}, 16),
        ("rank", {"n": [8, 16], "k": [2, 3], "figure": {"width": 3.3, "title": "a long title " * 12}}, 4),
        ("optimize", {"n": 8, "trials": 5, "figure": {"width": 2.2, "style": "ggplot"}}, 1),
        (
            "measure",
            {
                "of": "E(ratio)",
                "n": 6,
                "optimizer": "average_weight,mean_difference,inversion_squared,random",
                "trials": 5,
                "figure": {"width": 2.5},
            },
            1,
        ),
        ("inspect", {"n": 6, "figure": {"width": 3.3}}, 4),
    ],
)
@pytest.mark.slow
def test_every_text_is_legible_on_the_page_and_clear_of_the_others(ran, study, keys, panels):
    figure = ran(study, **keys).figure()
    width = keys.get("figure", {}).get("width", 7)
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", figure.as_bytes("pdf"))[1]) == pytest.approx(72 * width)
    assert len(figure.axes) == panels
    texts = texts_of(figure)
    assert min(text.get_fontsize() for text in texts) >= 7
    boxes = {text: text.get_window_extent().padded(-0.5) for text in texts}
    assert [
        text for text, box in boxes.items() if not figure.bbox.contains(*box.min) or not figure.bbox.contains(*box.max)
    ] == []
    level = [text for text in texts if text.get_rotation() % 90 == 0]
    assert [pair for pair in itertools.combinations(level, 2) if boxes[pair[0]].overlaps(boxes[pair[1]])] == []
    assert not any(each.get_window_extent().overlaps(axes.bbox) for each in figure.legends for axes in figure.axes)


def test_panels_that_are_left_out_are_told(cli):
    assert "Only the first 24 of 30 panels" in cli("n=range(5,11) k=range(1,6) trials=5 jobs=1")[1]


def test_the_keys_reach_the_figure_and_cause_no_trial(ran, tmp_path):
    grid = {"n": [4, 6], "p": [0.3, 0.5], "N": range(6, 12), "trials": 50}
    ran("rank", **grid)
    parts = set(tmp_path.rglob("*.parquet"))
    keys = {"of": "failure", "panels": "field", "xlim": [5, "none"], "ylim": "0,0.9", "log": "x", "height": 4}
    figure = ran("rank", **grid, figure=keys | {"xlabel": "$m$", "ylabel": "50% of $1", "title": "T"}).figure("failure")
    axes = figure.axes[0]
    assert set(tmp_path.rglob("*.parquet")) == parts
    assert (len(figure.axes), len(drawn(axes, "points")), figure.get_figheight()) == (2, 4, 4)
    assert (axes.get_xlim()[0], axes.get_ylim(), axes.get_xscale(), axes.get_yscale()) == (5, (0, 0.9), "log", "linear")
    assert (axes.get_xlabel(), axes.get_ylabel(), figure.get_suptitle()) == ("$m$", "50% of $1", "T")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("figure.widht=3", "did you mean figure.width"),
        ("figure.width=84", "inches"),
        ("figure.of=fail", "choose from full_rank, failure"),
        ("figure.of=phase", "no figure called 'phase'"),
        ("figure.x=m/n", "unknown name 'm'"),
        ("figure.overlay=exp(x,1)", "wrong number"),
        ("figure.series=feld", "did you mean field"),
        ("figure.series=n figure.panels=n", "in both"),
        ("study=measure of=E(rank) n=range(2,27) N=3,4 field=F2 figure.series=n", "25 colours"),
        ("study=measure of=E(rank),E(corank) n=range(2,15) N=3,4 figure.series=of,n", "26 colours"),
        ("n=range(2,27) N=range(30,60) figure.panels=field", "25 colours"),
        ("study=claims check=E(rank)>=1 n=range(2,27) N=3,4 figure.series=n", "25 colours"),
        ("n=4,5 figure.x=log(-n)", "no value at any point"),
        ("p=0.2,0.3,0.4 figure.of=phase", "no figure called 'phase'"),
        ("figure.y=M", "unknown name 'M'"),
        ("figure.y=N figure.series=field", "use figure.panels"),
        ("figure.y=N figure.x=N", "figure.x or figure.panels too"),
        ("study=inspect figure.y=n", "does not take figure.y"),
        ("figure.xlim=1", "two different ends"),
        ("figure.log=y figure.ylim=0,1", "must be positive"),
        ("'figure.title=$\\frac$'", "figure.title cannot be drawn"),
        ("'figure.labels=a,$\\frac$'", "figure.labels cannot be drawn"),
        ("table.width=240", "inches"),
        ("figure.style=absent.mplstyle", "unknown style"),
        ("study=inspect figure.overlay=x", "does not take figure.overlay"),
        ("table.of=causes", "no table called"),
        ("table.columns=n,mean", "unknown column"),
        ("table.pivot=estimate", "unknown key"),
    ],
)
def test_a_mistake_gets_one_line_before_any_trial(cli, tmp_path, line, cause):
    code, _, error = cli(line)
    assert (code, error.count("\n"), cause in error) == (2, 1, True), error
    assert not list(tmp_path.iterdir())


def test_a_band_that_is_not_a_confidence_interval_is_named_in_the_legend(ran):
    spectrum = ran("spectrum", n=4, N=[8, 16, 32], trials=40)
    figure, table = spectrum.figure("sigma_min"), spectrum.tables["spectrum"].query("quantity == 'sigma_min'")
    assert "middle 90% of trials" in legend(figure)
    for row in table.itertuples():
        assert band_at(figure.axes[0], row.N) == pytest.approx((row.q05, row.q95))
    fits = ran("rnnsvd", n=4, N=[4, 8], trials=3)
    assert "middle 90% of trials" in legend(fits.figure("error"))
    assert "middle 90% of trials" not in legend(fits.figure("exact_fits"))
